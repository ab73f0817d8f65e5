#!/usr/bin/env bash
# Walks a scratch repository through a workspace's life, and leaves nothing behind.
set -euo pipefail
fr_binary=$(cd "$(dirname "$1")" && pwd -P)/$(basename "$1")
here=$(dirname "${BASH_SOURCE[0]}")
# shellcheck source=testbed/tools.sh
. "$here/testbed/tools.sh"
# shellcheck source=testbed/engine.sh
. "$here/testbed/engine.sh"

scratch=$(cd "$(mktemp -d)" && pwd -P)
image=
own_image=

clean_up() {
	if [ -d "$scratch/shop" ]; then
		"$fr_binary" isolation down --repo "$scratch/shop" --all --force --no-preserve >/dev/null 2>&1 || true
	fi
	if [ -n "$own_image" ]; then docker rmi "$own_image" >/dev/null 2>&1 || true; fi
	engine_stop
	rm -rf "$scratch"
}
trap clean_up EXIT
trap 'exit 130' INT
trap 'exit 143' TERM HUP

# choose_image builds one from this machine's programs where that can run in a
# container. Elsewhere it takes a public one with git.
choose_image() {
	if [ "$(uname -s)" = Linux ] && base_image "fr-demo:$$"; then
		image=fr-demo:$$ own_image=fr-demo:$$
		return
	fi
	image=buildpack-deps:bookworm-scm
	docker image inspect "$image" >/dev/null 2>&1 && return
	say "pulling $image"
	docker pull --quiet "$image" >/dev/null && own_image=$image
}

find_engine() {
	if docker version >/dev/null 2>&1; then
		say "using the Docker engine that is running"
	else
		engine_start
	fi
}

show() {
	local word line=
	for word; do
		case $word in *[!A-Za-z0-9_./:=-]*) line="$line '$word'" ;; *) line="$line $word" ;; esac
	done
	printf '\n$%s\n' "$line"
	"$@"
}

unset FR_ISOLATION_TARGET CLAUDE_CODE_REMOTE CLAUDE_CODE_SESSION_ID FR_SESSIONS_DIR FR_SENTINEL_DIR XDG_CONFIG_HOME
if ! { find_engine && need_devcontainer && choose_image; }; then
	say "no container can be had, so this shows host mode (FR_ISOLATION_TARGET=worktree): a worktree without a container"
	image=
	export FR_ISOLATION_TARGET=worktree
fi

export DOCKER_CONFIG=${DOCKER_CONFIG:-$HOME/.docker}
export HOME=$scratch/home TMPDIR=$scratch/tmp FR_NO_AUTO_GC=1
PATH=$(dirname "$fr_binary"):$PATH
mkdir -p "$HOME" "$scratch/shop"
quiet_devcontainer "$TMPDIR"
git config --global user.name Demo
git config --global user.email demo@example.com
cd "$scratch/shop"
git init --quiet --initial-branch main
echo '# Shop' >README.md
git add README.md
git commit --quiet --message 'Start the shop'
git init --quiet --bare --initial-branch main ../origin.git
git remote add origin ../origin.git

if [ -n "$image" ]; then show fr init scaffold --profile dev --image "$image"; fi
git push --quiet origin main
show fr up feat/cart
show fr exec -- sh -c 'pwd; git branch --show-current; echo cart >cart.txt'
show fr ls
if show fr down; then
	say "down should have refused"
	exit 1
fi
show fr exec -- sh -c 'git add cart.txt && git commit --quiet --message "Add a cart"'
show git push --quiet origin feat/cart:main
show fr down
