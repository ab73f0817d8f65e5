# shellcheck shell=bash
# Sourced after tools.sh. Starts and stops a private Docker engine, and builds
# the base image from this machine's own programs.

engine_dir=
as_root=()
engine_litter=()

# engine_start sets DOCKER_HOST. The engine has its own network and mount
# namespaces, so the machine's network, /run and any other engine are untouched.
engine_start() {
	if [ "$(uname -s)" != Linux ]; then
		say "a private Docker engine needs Linux"
		return 1
	fi
	if [ "$(id -u)" != 0 ]; then
		if ! sudo -n true 2>/dev/null; then
			say "a private Docker engine needs root: run 'sudo -v' first"
			return 1
		fi
		as_root=(sudo -n)
	fi
	need_dockerd && need_busybox || return

	# Under /tmp, since a socket's path must be short.
	engine_dir=$(mktemp -d /tmp/fr-engine.XXXXXX)
	chmod 755 "$engine_dir"
	# containerd makes these wherever its own files are.
	[ -e /opt/containerd ] || engine_litter=(/opt/containerd/bin /opt/containerd/lib /opt/containerd)
	say "starting a private Docker engine in $engine_dir"
	if dockerd --version | grep -q 'version 20\.'; then
		printf '{"deprecated-key-path": "%s/key.json"}\n' "$engine_dir"
	else
		echo '{}'
	fi >"$engine_dir/daemon.json"
	engine_launch
}

# engine_launch starts the engine of $engine_dir, for the first time or after engine_halt.
engine_launch() {
	# The address pool has room for the networks of many compose stacks at once.
	# shellcheck disable=SC2016
	"${as_root[@]}" env PATH="$PATH" LD_LIBRARY_PATH="${engine_libraries-}" ${XTABLES_LIBDIR:+"XTABLES_LIBDIR=$XTABLES_LIBDIR"} \
		setsid unshare --net --mount sh -ec '
			mount -t tmpfs tmpfs /run
			busybox ip link set lo up
			exec dockerd --config-file "$0/daemon.json" --data-root "$0/data" --exec-root "$0/exec" \
				--pidfile "$0/pid" -H "unix://$0/sock" --group "$1" --iptables=false --ip-masq=false \
				--default-address-pool base=172.24.0.0/16,size=24' \
		"$engine_dir" "$(id -gn)" >"$engine_dir/log" 2>&1 </dev/null &
	local starter=$! _
	export DOCKER_HOST=unix://$engine_dir/sock
	unset DOCKER_CONTEXT DOCKER_TLS_VERIFY DOCKER_CERT_PATH
	for _ in $(seq 300); do
		docker version >/dev/null 2>&1 && return
		[ -d "/proc/$starter" ] || break
		sleep 0.2
	done
	say "the engine did not start; its log ends:"
	tail -n 20 "$engine_dir/log" >&2
	engine_stop
	return 1
}

engine_halt() {
	local pid _
	pid=$("${as_root[@]}" cat "$engine_dir/pid" 2>/dev/null) || return 0
	"${as_root[@]}" kill "$pid" 2>/dev/null || true
	for _ in $(seq 300); do
		[ -e "$engine_dir/pid" ] && [ -d "/proc/$pid" ] || break
		sleep 0.1
	done
}

engine_stop() {
	[ -n "$engine_dir" ] || return 0
	docker -H "unix://$engine_dir/sock" ps -aq 2>/dev/null |
		xargs -r docker -H "unix://$engine_dir/sock" rm -f >/dev/null 2>&1 || true
	engine_halt
	"${as_root[@]}" rm -rf "$engine_dir"
	"${as_root[@]}" rmdir "${engine_litter[@]}" 2>/dev/null || true
	engine_dir=
	unset DOCKER_HOST
}

# git_helpers ROOT GIT adds what `git submodule` and a local clone run, where ROOT's copy of GIT looks for it.
git_helpers() {
	local from to name
	from=$("$2" --exec-path)
	to=$("$1/bin/git" --exec-path)
	to=$1${to#"$1"} # some builds look beside themselves, and others at a fixed path
	# Git warns without a folder of templates, and does not make the one for its system config.
	mkdir -p "$to" "$to/../../share/git-core/templates" "$to/../../etc"
	cp -L "$from"/git-{submodule,sh-setup,sh-i18n} "$to/"
	# This one is a program, which finds git's libraries only from beside git.
	[ ! -e "$from/git-sh-i18n--envsubst" ] || cp -L "$from/git-sh-i18n--envsubst" "$1/bin/"
	for name in git git-upload-pack git-receive-pack; do ln -s /bin/git "$to/$name"; done
}

base_settings=('ENV PATH=/usr/local/bin:/usr/bin:/bin' 'CMD ["sh"]')

# base_image TAG [PROGRAM...] imports the result of base_archive.
base_image() {
	local archive status=0
	archive=$(mktemp)
	base_archive "$archive" "${@:2}" && docker import "${base_settings[@]/#/--change=}" "$archive" "$1" >/dev/null || status=1
	rm -f "$archive"
	return "$status"
}

# base_archive FILE [PROGRAM...] packs busybox, dash, bash, git and those programs,
# which may replace them, with a user named dev.
base_archive() {
	need_busybox || return
	local root program git library copy applet status=0
	root=$(mktemp -d)
	chmod 755 "$root"
	mkdir -p "$root"/{bin,etc/profile.d,root,home/dev,tmp,var,usr/bin,usr/local/bin}
	chmod 1777 "$root/tmp"
	for program in busybox bash dash git "${@:2}"; do
		program=$(command -v "$program") || continue
		cp -fL "$program" "$root/bin/"
		case $program in */git) git=$program ;; esac
		for library in $(ldd "$program" 2>/dev/null | grep -o '/[^ ]*'); do
			# A program that looks for its libraries beside its folder finds them in /lib.
			copy=$root${library#"$(dirname "$program")/.."}
			case $library in "$tools"/debian/*) copy=$root/lib/${library##*/} ;; esac
			mkdir -p "$(dirname "$copy")"
			cp -fL "$library" "$copy"
		done
	done
	git_helpers "$root" "$git"
	if [ -e "$root/bin/dash" ]; then ln -s dash "$root/bin/sh"; fi
	for applet in $(busybox --list); do
		[ -e "$root/bin/$applet" ] || ln -s busybox "$root/bin/$applet"
	done
	ln -s /bin/env "$root/usr/bin/env"
	printf '%s\n' root:x:0:0::/root:/bin/bash dev:x:1000:1000::/home/dev:/bin/bash >"$root/etc/passwd"
	printf '%s\n' root:x:0: dev:x:1000: >"$root/etc/group"
	printf '%s\n' ID=fr-test VERSION_ID=1 >"$root/etc/os-release"
	# shellcheck disable=SC2016
	echo 'for script in /etc/profile.d/*.sh; do [ -r "$script" ] && . "$script"; done' >"$root/etc/profile"
	tar -C "$root" --owner=0 --group=0 --exclude=./home/dev -cf "$1" . &&
		tar -C "$root" --owner=1000 --group=1000 -rf "$1" ./home/dev || status=1
	rm -rf "$root"
	return "$status"
}

# quiet_devcontainer DIR keeps the devcontainer CLI, run with TMPDIR=DIR, from
# looking up its control manifest online: a cached one dated ahead stays fresh.
quiet_devcontainer() {
	local cache
	cache=$1/devcontainercli-$(id -un)
	mkdir -p "$cache"
	echo '{"disallowedFeatures":[],"featureAdvisories":[]}' >"$cache/control-manifest.json"
	touch -t 209901010000 "$cache/control-manifest.json"
}
