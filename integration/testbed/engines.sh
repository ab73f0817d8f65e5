# shellcheck shell=bash disable=SC2154
# Sourced by `on`, after tools.sh. Each engine has a need_ function, which provides its programs, and a start_ function, which
# starts it in $bed. That one sets client, and engine_env to the variables with which the ordinary user reaches the engine.

engines=(docker20 docker28 docker_rootless podman podman_rootless)

podman_version=5.8.2
docker_cli_version=29.5.2
newest_devcontainer_version=0.92.0
newest_node_version=22

user=ada
user_id=1500 # not that of the images' own user
client=docker
engine_env=()
dockerd_network=()

as_user() { setpriv --reuid "$user_id" --regid "$user_id" --clear-groups env -C / HOME="$bed/home" "${engine_env[@]}" "$@"; }

# prepare_namespaces adds the ordinary user, and hides the folders in which the engines would leave files on the machine.
prepare_namespaces() {
	local file folder
	busybox ip link set lo up
	for folder in /run /var/lib /var/cache /var/tmp /dev/shm; do mount -t tmpfs tmpfs "$folder"; done
	# The machine may have neither of the last two files, so /etc as a whole gets a layer that can be written.
	mkdir "$bed/etc" "$bed/etc.work"
	mount -t overlay overlay -o "lowerdir=/etc,upperdir=$bed/etc,workdir=$bed/etc.work" /etc
	echo "$user:x:$user_id:$user_id::$bed/home:/bin/sh" >>/etc/passwd
	echo "$user:x:$user_id:" >>/etc/group
	for file in /etc/subuid /etc/subgid; do echo "$user:100000:65536" >"$file"; done
	echo 'nameserver 127.0.0.1' >/etc/resolv.conf
	printf '%s\n' '127.0.0.1 localhost' >/etc/hosts
	install -d -m 700 -o "$user_id" -g "$user_id" "$bed/home" "$bed/run"
}

# await NAME COMMAND... waits until a server that logs to $bed/NAME.log answers that command.
await() {
	local _
	for _ in $(seq 300); do
		"${@:2}" >/dev/null 2>&1 && return
		sleep 0.2
	done
	say "$1 did not start; its log ends:"
	tail -n 20 "$bed/$1.log" >&2
	return 1
}

need_newest_devcontainer() {
	from_conda nodejs "$newest_node_version" node npm || missing "Node.js $newest_node_version" "Install micromamba." || return
	devcontainer_from_npm "$newest_devcontainer_version"
}

need_id_maps() {
	from_debian rootless rootlesskit uidmap libsubid4 || missing "rootlesskit and uidmap" "They are unpacked from Debian's packages."
}

# need_debian_docker provides Debian 12's engine and its own client, whatever the machine has.
need_debian_docker() {
	from_debian docker docker.io containerd runc tini libdevmapper1.02.1 libseccomp2 ||
		missing "Docker 20.10" "It is unpacked from the packages of Debian 12." || return
	PATH=$tools/debian/docker/usr/sbin:$tools/debian/docker/usr/bin:$PATH
}

# with_libraries COMMAND... runs a program that was unpacked from Debian's packages.
with_libraries() { LD_LIBRARY_PATH=$engine_libraries XTABLES_LIBDIR=${XTABLES_LIBDIR-} "$@"; }

# dockerd_in FOLDER sets dockerd_args, which keep all of an engine's files in that folder.
dockerd_in() {
	dockerd_args=(--config-file "$bed/daemon.json" --data-root "$1/data" --exec-root "$1/exec" --pidfile "$1/pid" -H "unix://$1/sock"
		--iptables=false --ip-masq=false "${dockerd_network[@]}")
	engine_env+=("DOCKER_HOST=unix://$1/sock")
}

need_docker20() {
	need_debian_docker && need_compose && need_flask && devcontainer_from_npm "$devcontainer_version" && export FR_TEST_FLASK=$flask
}

start_docker20() {
	echo '{}' >"$bed/daemon.json"
	dockerd_in "$bed"
	with_libraries dockerd "${dockerd_args[@]}" --group "$user" >"$bed/dockerd.log" 2>&1 &
	await dockerd as_user docker version
}

need_docker28() {
	need_debian_docker || return # for runc, since the newer one needs a newer C library
	suite=sid from_debian docker docker.io containerd docker-buildx docker-compose ||
		missing "Docker 28" "It is unpacked from the packages of Debian sid." || return
	PATH=$tools/debian-sid/docker/usr/sbin:$tools/debian-sid/docker/usr/bin:$PATH
	from_conda docker-cli "$docker_cli_version" docker || missing "Docker CLI $docker_cli_version" "Install micromamba." || return
	need_newest_devcontainer
}

start_docker28() {
	# The client looks for its plugins here, whatever a scenario's HOME is.
	mount -t tmpfs tmpfs /usr/libexec
	ln -s "$tools/debian-sid/docker/usr/libexec/docker" /usr/libexec/docker
	cat >"$bed/containerd.toml" <<-END
		version = 3
		root = "$bed/containerd"
		disabled_plugins = ["io.containerd.grpc.v1.cri", "io.containerd.cri.v1.images", "io.containerd.cri.v1.runtime"]
	END
	with_libraries containerd --config "$bed/containerd.toml" >"$bed/containerd.log" 2>&1 &
	await containerd ctr version
	echo '{"features": {"containerd-snapshotter": true}}' >"$bed/daemon.json"
	dockerd_in "$bed"
	with_libraries dockerd "${dockerd_args[@]}" --group "$user" --containerd /run/containerd/containerd.sock --ip6tables=false \
		>"$bed/dockerd.log" 2>&1 &
	await dockerd as_user docker version
}

need_docker_rootless() { need_docker20 && need_id_maps; }

# find_id_map_libraries is for newuidmap, which is setuid and so ignores LD_LIBRARY_PATH.
find_id_map_libraries() {
	dirname "$tools"/debian/rootless/usr/lib/*/libsubid.so.4 >/etc/ld.so.conf.d/fr-test.conf
	ldconfig -X
}

# A rootless engine's own network needs /dev/net/tun, which an ordinary user may not be allowed to open. So the rootless engines
# have no bridges, and their containers use the bed's network or none.
start_docker_rootless() {
	find_id_map_libraries
	echo '{}' >"$bed/daemon.json"
	dockerd_in "$bed/run"
	with_libraries as_user XDG_RUNTIME_DIR="$bed/run" rootlesskit --net=host --copy-up=/etc --copy-up=/run --propagation=rslave \
		dockerd "${dockerd_args[@]}" --bridge=none --ip-forward=false >"$bed/dockerd.log" 2>&1 &
	await dockerd as_user docker version
}

need_podman() {
	need_debian_docker && need_compose && need_newest_devcontainer || return
	from_conda podman "$podman_version" podman || missing "Podman $podman_version" "Install micromamba." || return
	from_debian aardvark-dns aardvark-dns || missing aardvark-dns "It is unpacked from Debian's packages."
}

# configure_podman FOLDER NETWORK writes Podman's settings, which keep its files in that folder.
configure_podman() {
	local prefix=$tools/conda/podman-$podman_version
	client=podman
	mkdir -p /etc/containers
	echo '{"default": [{"type": "insecureAcceptAnything"}]}' >/etc/containers/policy.json
	printf '[[registry]]\nlocation = "%s"\ninsecure = true\n' "$registry" >/etc/containers/registries.conf
	printf '[storage]\ndriver = "overlay"\ngraphroot = "%s/data"\nrunroot = "%s/exec"\n' "$1" "$1" >"$bed/storage.conf"
	cat >"$bed/containers.conf" <<-END
		[containers]
		netns = "$2"
		log_driver = "k8s-file"
		default_ulimits = ["nofile=$(ulimit -Hn):$(ulimit -Hn)", "nproc=$(ulimit -Hu):$(ulimit -Hu)"]
		[network]
		network_backend = "netavark"
		firewall_driver = "iptables"
		[engine]
		cgroup_manager = "cgroupfs"
		events_logger = "file"
		runtime = "runc"
		conmon_path = ["$prefix/bin/conmon"]
		helper_binaries_dir = ["$prefix/lib/podman", "$prefix/libexec/podman", "$tools/debian/aardvark-dns/usr/lib/podman"]
		[engine.runtimes]
		runc = ["$(command -v runc)"]
	END
	engine_env+=("CONTAINERS_CONF=$bed/containers.conf" PODMAN_IGNORE_CGROUPSV1_WARNING=1)
}

# The ordinary user reaches the rootful Podman through its socket. Docker runs beside it, for the scenarios that need both.
start_podman() {
	start_docker20
	local socket=$bed/podman.sock
	configure_podman "$bed/podman" bridge
	with_libraries env "${engine_env[@]}" CONTAINERS_STORAGE_CONF="$bed/storage.conf" \
		podman system service --time 0 "unix://$socket" >"$bed/podman.log" 2>&1 &
	await podman test -S "$socket"
	chown "root:$user" "$socket"
	chmod 660 "$socket"
	engine_env+=("CONTAINER_HOST=unix://$socket" "XDG_RUNTIME_DIR=$bed/run")
	await podman as_user podman version
}

need_podman_rootless() { need_podman && need_id_maps; }

# Only Compose uses the socket of the rootless Podman.
start_podman_rootless() {
	find_id_map_libraries
	configure_podman "$bed/run" host
	engine_env+=("CONTAINERS_STORAGE_CONF=$bed/storage.conf" "XDG_RUNTIME_DIR=$bed/run")
	as_user mkdir "$bed/run/podman"
	as_user podman system service --time 0 >"$bed/podman.log" 2>&1 &
	await podman as_user podman --remote version
}
