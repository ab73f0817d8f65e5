# shellcheck shell=bash
# Sourced. Each need_* function puts one tool on PATH. It uses an installed
# copy where there is one, and otherwise unpacks a pinned one under .tools/.
# When it can do neither, it says how to get the tool and returns 1.

project=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
tools=$project/.tools
# Some scenarios run the tools as an ordinary user, who can't enter a checkout such as one in root's home.
if [ "$(uname -s) $(id -u)" = "Linux 0" ] && ! setpriv --reuid 65534 --regid 65534 --clear-groups test -x "$project"; then
	tools=/opt/fr-test-tools # not in /var, of which the heavy bed hides much
fi
tools=${FR_TEST_TOOLS:-$tools}

devcontainer_version=0.89.0 # later ones need Node 22
node_version=20
compose_version=5.5.1
git_version=2.56.0
old_git_version=2.37.3
zsh_version=5.9
fish_version=4.0.2
flask_version=3.1.3
pytest_version=8.4.2
golangci_version=2.12.2
apidiff_version=v0.0.0-20261009195045-ca0d7ba23607

say() { printf 'set-up: %s\n' "$*" >&2; }
have() { command -v "$1" >/dev/null 2>&1; }

# from_conda PACKAGE VERSION installs into a prefix of its own, and links only
# the named programs, so that a package's dependencies shadow nothing.
# With $beside, the prefix gets that package too.
from_conda() {
	local package=$1 version=$2 prefix=$tools/conda/$1-$2 program
	shift 2
	if [ ! -e "$prefix/.complete" ]; then
		have micromamba || return 1
		say "installing $package $version from conda-forge"
		rm -rf "$prefix"
		MAMBA_ROOT_PREFIX=$tools/conda/cache micromamba create --quiet --yes --prefix "$prefix" \
			--override-channels --channel conda-forge "$package=$version" ${beside:+"$beside"} >&2 || return 1
		touch "$prefix/.complete"
	fi
	mkdir -p "$prefix/linked"
	for program; do ln -sf "../bin/$program" "$prefix/linked/$program"; done
	PATH=$prefix/linked:$PATH
}

# from_debian NAME PACKAGE... unpacks the packages without installing them: no
# service starts and nothing outside .tools/ changes. The release pins them.
# With $suite, they come from that suite of the machine's own Debian mirror.
from_debian() {
	local prefix=$tools/debian/$1 apt=$tools/debian/apt deb
	if [ -n "${suite-}" ]; then prefix=$tools/debian-$suite/$1 apt=$tools/debian-$suite/apt; fi
	shift
	if [ ! -e "$prefix/.complete" ]; then
		have apt-get || return 1
		say "unpacking Debian's $*"
		mkdir -p "$apt/lists/partial" "$apt/cache/archives/partial"
		local options=(-qq -o "Dir::State::Lists=$apt/lists" -o "Dir::Cache=$apt/cache"
			-o Debug::NoLocking=1 -o "APT::Sandbox::User=$(id -un)")
		if [ -n "${suite-}" ]; then
			echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $(debian_mirror) $suite main" >"$apt/sources.list"
			options+=(-o "Dir::Etc::SourceList=$apt/sources.list" -o Dir::Etc::SourceParts=-)
		fi
		if [ ! -e "$apt/.complete" ]; then
			apt-get "${options[@]}" update >&2 || return 1
			touch "$apt/.complete"
		fi
		rm -rf "$prefix"
		mkdir -p "$prefix/debs"
		if ! (cd "$prefix/debs" && apt-get "${options[@]}" download "$@" >&2); then
			rm -f "$apt/.complete" # the lists may be stale
			return 1
		fi
		for deb in "$prefix"/debs/*.deb; do dpkg-deb -x "$deb" "$prefix" || return 1; done
		rm -rf "$prefix/debs"
		touch "$prefix/.complete"
	fi
	PATH=$PATH:$prefix/usr/sbin:$prefix/usr/bin:$prefix/bin
}

# debian_mirror prints the address from which this machine gets Debian's own packages.
debian_mirror() {
	# shellcheck disable=SC2016
	apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep -m 1 '/debian/$'
}

missing() {
	say "$1 is missing and could not be installed. $2"
	return 1
}

need_devcontainer() {
	have devcontainer || devcontainer_from_npm "$devcontainer_version"
}

# devcontainer_from_npm VERSION puts that version of the CLI first on PATH.
devcontainer_from_npm() {
	have npm || from_conda nodejs "$node_version" node npm ||
		missing "Node.js" "Install version $node_version or newer." || return
	local prefix=$tools/npm/devcontainer-$1
	if [ ! -x "$prefix/node_modules/.bin/devcontainer" ]; then
		say "installing @devcontainers/cli $1 from npm"
		npm install --silent --no-audit --no-fund --ignore-scripts --cache "$tools/npm/cache" \
			--prefix "$prefix" "@devcontainers/cli@$1" >&2 ||
			missing devcontainer "Run: npm install -g @devcontainers/cli" || return
	fi
	PATH=$prefix/node_modules/.bin:$PATH
}

need_dockerd() {
	PATH=$PATH:/usr/sbin:/sbin
	if ! have dockerd; then
		from_debian docker docker.io containerd runc tini libdevmapper1.02.1 libseccomp2 ||
			missing dockerd "Install Docker Engine (Debian and Ubuntu: apt-get install docker.io)." || return
	fi
	# Containers find each other by name through rules in their own namespaces.
	if ! have iptables; then
		from_debian iptables iptables libip4tc2 libip6tc2 libxtables12 libmnl0 libnetfilter-conntrack3 libnfnetlink0 libnftnl11 ||
			missing iptables "Install it (Debian and Ubuntu: apt-get install iptables)." || return
		local backend=nft name
		if [ -e /proc/net/ip_tables_names ]; then backend=legacy; fi
		for name in iptables ip6tables; do ln -sf "xtables-$backend-multi" "$tools/debian/iptables/usr/sbin/$name"; done
		XTABLES_LIBDIR=$(find "$tools/debian/iptables/usr/lib" -type d -name xtables)
	fi
	engine_libraries=$(find "$tools/debian" -name '*.so.*' -exec dirname {} + 2>/dev/null | sort -u | paste -sd: -) || true
}

need_busybox() {
	have busybox || from_debian busybox busybox-static ||
		missing busybox "Install it (Debian and Ubuntu: apt-get install busybox-static)."
}

need_compose() {
	have docker-compose || from_conda docker-compose "$compose_version" docker-compose ||
		docker compose version >/dev/null 2>&1 ||
		missing "Docker Compose" "Install the compose plugin, or micromamba."
}

need_lfs() {
	have git-lfs || from_debian git-lfs git-lfs || missing git-lfs "Install it (Debian and Ubuntu: apt-get install git-lfs)."
}

need_git_crypt() {
	have git-crypt || from_debian git-crypt git-crypt ||
		missing git-crypt "Install it (Debian and Ubuntu: apt-get install git-crypt)."
}

need_ssh_keygen() {
	have ssh-keygen || from_debian openssh openssh-client ||
		missing ssh-keygen "Install it (Debian and Ubuntu: apt-get install openssh-client)."
}

# need_shells provides those whose completion is tested.
need_shells() {
	have zsh || from_conda zsh "$zsh_version" zsh || missing zsh "Install it, or micromamba." || return
	have fish || from_conda fish "$fish_version" fish || missing fish "Install it, or micromamba."
}

# need_flask sets flask to the prefix of a Python that has Flask and pytest, and leaves PATH alone.
need_flask() {
	beside=pytest=$pytest_version from_conda flask "$flask_version" || missing Flask "Install micromamba." || return
	flask=$tools/conda/flask-$flask_version
}

# need_current_git sets current_git to a folder with a recent git, and leaves PATH alone.
need_current_git() {
	from_conda git "$git_version" || missing "git $git_version" "Install micromamba." || return
	current_git=$tools/conda/git-$git_version/bin
}

# need_old_git sets old_git in the same way.
need_old_git() {
	from_conda git "$old_git_version" || missing "git $old_git_version" "Install micromamba." || return
	old_git=$tools/conda/git-$old_git_version/bin
}

# need_git_libraries builds the programs of testdata/gitlibs, anew whenever their source changes.
# It sets git_programs to their folder, and libgit2_libraries to that of the libraries which they load.
need_git_libraries() {
	local source=$project/integration/testdata/gitlibs libgit2=$tools/debian/libgit2/usr
	from_debian libgit2 libgit2-1.5 libgit2-dev libhttp-parser2.9 libmbedcrypto7 libmbedtls14 libmbedx509-1 libssh2-1 ||
		missing "libgit2 1.5" "It is unpacked from the packages of Debian 12." || return
	libgit2_libraries=$(dirname "$libgit2"/lib/*/libgit2.so)
	git_programs=$tools/gitlibs/$(cat "$source"/*/* | cksum | cut -d' ' -f1)
	[ ! -e "$git_programs/.complete" ] || return 0
	say "building programs that use go-git and libgit2"
	mkdir -p "$git_programs"
	CGO_ENABLED=0 go build -C "$source/go-git" -buildvcs=false -ldflags '-s -w' -o "$git_programs/with-go-git" . ||
		missing go-git "Check that Go can download modules." || return
	cc -I "$libgit2/include" -o "$git_programs/with-libgit2" "$source/libgit2/main.c" \
		-L "$libgit2_libraries" -Wl,-rpath-link,"$libgit2_libraries" -lgit2 ||
		missing "A program that uses libgit2" "Install a C compiler." || return
	touch "$git_programs/.complete"
}

# need_casefs builds the file system of testdata/casefs, anew whenever its source changes, and sets casefs to the program.
need_casefs() {
	local source=$project/integration/testdata/casefs
	[ -w /dev/fuse ] || missing FUSE "Load the fuse module, and allow this user to write /dev/fuse." || return
	casefs=$tools/casefs/$(cat "$source"/* | cksum | cut -d' ' -f1)/casefs
	[ ! -x "$casefs" ] || return 0
	say "building a file system that ignores case"
	CGO_ENABLED=0 go build -C "$source" -buildvcs=false -o "$casefs" . || missing go-fuse "Check that Go can download modules."
}

need_golangci_lint() {
	golangci-lint version 2>/dev/null | grep -q "version $golangci_version" && return
	from_conda golangci-lint "$golangci_version" golangci-lint && return
	local prefix=$tools/go/golangci-lint-$golangci_version
	if [ ! -x "$prefix/golangci-lint" ]; then
		say "building golangci-lint $golangci_version"
		GOBIN=$prefix go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$golangci_version" ||
			missing golangci-lint "Install version $golangci_version." || return
	fi
	PATH=$prefix:$PATH
}

need_apidiff() {
	local prefix=$tools/go/apidiff-$apidiff_version
	if [ ! -x "$prefix/apidiff" ]; then
		say "building apidiff"
		GOBIN=$prefix go install "golang.org/x/exp/cmd/apidiff@$apidiff_version" ||
			missing apidiff "Check that Go can download modules." || return
	fi
	PATH=$prefix:$PATH
}
