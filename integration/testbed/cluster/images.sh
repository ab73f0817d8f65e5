# shellcheck shell=bash disable=SC2154
# Sourced by run-cluster. Gets images from the engine to the nodes: the bed's own in an archive, and any other through the registry.

busybox_image=fr-test-busybox:1
sandbox_image=fr-test-sandbox:1

# images_serve starts the registry. The engine uses plain HTTP only on its own loopback, so it gets a second server of the same files.
images_serve() {
	registry_serve registry ":${registry#*:}"
	registry_serve engine-registry "127.0.0.1:${registry#*:}" nsenter --net=/proc/self/fd/9
}

# images_pack writes $bed/images.tar. It adds an image that has only busybox, and the one that holds a pod's namespaces.
images_pack() {
	local root=$bed/busybox program library applet
	program=$(command -v busybox)
	install -D "$program" "$root/bin/busybox"
	for library in $(ldd "$program" 2>/dev/null | grep -o '/[^ ]*'); do install -D "$library" "$root$library"; done
	for applet in $(busybox --list); do [ -e "$root/bin/$applet" ] || ln -s busybox "$root/bin/$applet"; done
	install -d -m 1777 "$root/tmp"
	tar -C "$root" -cf "$root.tar" .
	docker import "${base_settings[@]/#/--change=}" "$root.tar" "$busybox_image" >/dev/null
	docker import --change 'CMD ["/bin/sleep", "2147483647"]' "$root.tar" "$sandbox_image" >/dev/null
	docker save -o "$bed/images.tar" "$sandbox_image" "$busybox_image" fr-test-base:1 \
		${FR_TEST_CURRENT_IMAGE:+"$FR_TEST_CURRENT_IMAGE"} ${FR_TEST_OLD_IMAGE:+"$FR_TEST_OLD_IMAGE"} \
		${FR_TEST_TOOLS_IMAGE:+"$FR_TEST_TOOLS_IMAGE"}
}
