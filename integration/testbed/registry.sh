# shellcheck shell=bash disable=SC2154
# Sourced after engines.sh. Runs a registry on loopback, with images and the features of testdata/features.

registry=localhost:5000

need_registry_server() {
	from_debian registry docker-registry || missing "A registry" "It is unpacked from Debian's docker-registry package."
}

need_registry() {
	need_registry_server
	if [ "$engine" = "$debian_engine" ]; then need_debian_image; fi
}

# One engine gets a real Debian with git and PostgreSQL. Making it takes minutes, so its files are kept.
debian_engine=docker20
debian_archive=$tools/debian/image.tar

need_debian_image() {
	[ ! -e "$debian_archive" ] || return 0
	from_debian debootstrap debootstrap || missing "debootstrap" "It is unpacked from Debian's package."
	local files=$tools/debian/image
	say "making a Debian image"
	rm -rf "$files"
	# The namespaces end its mounts, and any server that a package starts.
	DEBOOTSTRAP_DIR=$tools/debian/debootstrap/usr/share/debootstrap unshare --mount --pid --fork --mount-proc \
		debootstrap --variant=minbase --include=git,postgresql bookworm "$files" "$(debian_mirror)" >"$files.log" 2>&1 || {
		tail "$files.log" >&2
		return 1
	}
	chroot "$files" useradd --create-home --shell /bin/bash dev
	tar -C "$files" --exclude=./var/cache/apt --exclude=./var/lib/apt --exclude=./usr/share/doc --exclude=./usr/share/locale \
		--exclude='./dev/*' -cf "$debian_archive.part" .
	mv "$debian_archive.part" "$debian_archive"
	rm -rf "$files" "$files.log"
}

registry_start() { registry_serve registry "127.0.0.1:${registry#*:}"; }

# registry_serve NAME ADDRESS [RUNNER...] starts a server of the images in $bed/registry.
registry_serve() {
	cat >"$bed/$1.yml" <<-END
		version: 0.1
		storage: {filesystem: {rootdirectory: $bed/registry}}
		http: {addr: "$2"}
	END
	"${@:3}" docker-registry serve "$bed/$1.yml" >"$bed/$1.log" 2>&1 &
	await "$1" "${@:3}" busybox wget -q -O- "http://$registry/v2/"
}

# registry_add NAME CHANGE... publishes the files of the archive on stdin as the image $registry/NAME. The engine keeps no copy, so
# the first scenario that uses the image pulls it.
registry_add() {
	local change changes=()
	for change in "${@:2}"; do changes+=(--change "$change"); done
	as_user "$client" import "${changes[@]}" - "$registry/$1" >/dev/null
	as_user "$client" push --quiet "$registry/$1" >/dev/null
	as_user "$client" rmi "$registry/$1" >/dev/null
}

registry_fill() {
	base_archive "$bed/base.tar"
	registry_add fr/base:1 "${base_settings[@]}" <"$bed/base.tar"
	if [ "$engine" = "$debian_engine" ]; then registry_add fr/debian:1 'ENV PATH=/usr/local/bin:/usr/bin:/bin' <"$debian_archive"; fi
	quiet_devcontainer "$bed"
	HOME=$bed TMPDIR=$bed devcontainer features publish "$project/integration/testdata/features" \
		--registry "$registry" --namespace fr/features >"$bed/features.log" 2>&1 || {
		cat "$bed/features.log" >&2
		return 1
	}
}
