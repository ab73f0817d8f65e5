# shellcheck shell=bash disable=SC2154
# Sourced by `on`, after engines.sh. Gives an engine that has bridges a stand-in for the internet: one more network namespace, joined to
# the bed's by a veth pair, in which integration/netbed serves. There is still no route to anything else.

hosts_image=fr-test-network:1
hosts_node=$tools/conda/nodejs-$newest_node_version
# netbed/dns.go has a name for each of these but the name server.
hosts_addresses=(203.0.113.7/32 203.0.113.53/32 169.254.7.7/32 10.77.0.7/32 100.64.7.7/32 2001:db8::7/128 fd77::7/128)

has_hosts() { [ "$engine" = docker20 ] || [ "$engine" = docker28 ]; }

need_hosts() {
	from_conda nodejs "$newest_node_version" || missing "Node.js $newest_node_version" "Install micromamba." || return
	have curl || missing curl "Install it (apt-get install curl)."
}

# hosts_start runs before the engine, which reads resolv.conf and gets IPv6 on its default bridge.
hosts_start() {
	CGO_ENABLED=0 go build -C "$project" -buildvcs=false -o "$bed/netbed" ./integration/netbed
	echo 0 >/proc/sys/net/ipv6/conf/default/accept_dad # or a new address would be unusable for a second
	touch /run/internet
	unshare --net=/run/internet sh -c 'echo 0 >/proc/sys/net/ipv6/conf/default/accept_dad'
	outside() { nsenter --net=/run/internet "$@"; }
	outside busybox ip link add uplink type veth # its peer is veth0
	outside busybox ip link set uplink netns $$
	hosts_link uplink 1 env
	hosts_link veth0 2 outside
	outside busybox ip link set lo up
	outside busybox ip route add default via 198.51.100.1
	outside busybox ip -6 route add default via 2001:db8:f::1
	local address
	for address in "${hosts_addresses[@]}"; do
		outside busybox ip address add "$address" dev veth0
		case $address in
		*:*) busybox ip -6 route add "$address" via 2001:db8:f::2 ;;
		*) busybox ip route add "$address" via 198.51.100.2 ;;
		esac
	done

	outside "$bed/netbed" hosts "$bed/ca.pem" 203.0.113.53 >>"$bed/hosts.log" 2>&1 &
	"$bed/netbed" machine >>"$bed/hosts.log" 2>&1 &
	# As on many machines, the first name server is on loopback. Docker asks that one on a container's behalf, past any network's rules.
	printf 'nameserver %s\n' 127.0.0.1 203.0.113.53 >/etc/resolv.conf
	"$bed/netbed" reach bed http://203.0.113.7 tcp:2001:db8::7 tcp:127.0.0.1 dns:127.0.0.1 dns:203.0.113.53 >/dev/null
	dockerd_network=(--ipv6 --fixed-cidr-v6 2001:db8:1::/64)
	export FR_TEST_HOSTS_LOG=$bed/hosts.log FR_TEST_NETBED=$bed/netbed FR_TEST_NODE=$hosts_node
}

# hosts_link DEVICE NUMBER RUNNER sets up one end of the veth pair.
hosts_link() {
	"$3" busybox ip address add "198.51.100.$2/24" dev "$1"
	"$3" busybox ip address add "2001:db8:f::$2/64" dev "$1"
	"$3" busybox ip link set "$1" up
}

# hosts_fill imports an image with the clients. It trusts only the test hosts, and can run $hosts_node if that is mounted at /opt/node.
hosts_fill() {
	local root=$bed/hosts-image library
	base_archive "$root.tar" "$bed/netbed" curl
	mkdir "$root"
	tar -C "$root" -xf "$root.tar"
	install -D -m 644 "$bed/ca.pem" "$root/etc/ssl/certs/ca-certificates.crt"
	for library in $(ldd "$hosts_node/bin/node" | grep -o '/[^ ]*' | grep -v "^$tools/"); do install -D "$library" "$root$library"; done
	tar -C "$root" -c . | as_user docker import --change 'ENV PATH=/usr/local/bin:/usr/bin:/bin:/opt/node/bin' \
		--change 'ENV NODE_EXTRA_CA_CERTS=/etc/ssl/certs/ca-certificates.crt' --change 'CMD ["netbed", "echo", "workspace", "9000"]' \
		- "$hosts_image" >/dev/null
}
