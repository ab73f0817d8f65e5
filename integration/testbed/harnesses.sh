# shellcheck shell=bash
# Sourced after tools.sh. Installs the agent harnesses, and never uses a copy that the machine has.

claude_version=2.1.358
codex_version=0.177.3
opencode_version=1.19.5
gemini_version=0.72.0
copilot_version=1.0.102
socat_version=1.8

# harness_from_npm NAME PACKAGE VERSION PROGRAM exports FR_TEST_NAME, a folder with only that harness in it.
# No install script runs, so PROGRAM is the path in node_modules of one that works without them.
harness_from_npm() {
	local prefix=$tools/npm/$1-$3
	if [ ! -x "$prefix/node_modules/$4" ]; then
		say "installing $2 $3 from npm"
		npm install --silent --no-audit --no-fund --ignore-scripts --cache "$tools/npm/cache" --prefix "$prefix" "$2@$3" >&2 &&
			[ -x "$prefix/node_modules/$4" ] || missing "$1" "Check that npm can download $2." || return
	fi
	mkdir -p "$prefix/linked"
	[ "$(readlink "$prefix/linked/$1")" = "../node_modules/$4" ] || ln -sf "../node_modules/$4" "$prefix/linked/$1"
	export "FR_TEST_${1^^}=$prefix/linked"
}

# need_harnesses provides all five, the rg that OpenCode would download, and the programs of Claude's sandbox.
need_harnesses() {
	local platform opencode_build
	case $(uname -m) in
	x86_64) platform=linux-x64 opencode_build=linux-x64-baseline ;;
	aarch64) platform=linux-arm64 opencode_build=linux-arm64 ;;
	*) missing "A build of the harnesses for $(uname -m)" "Use x86_64 or aarch64." || return ;;
	esac
	have npm || from_conda nodejs "$node_version" node npm || missing "Node.js" "Install version $node_version or newer." || return
	have rg || from_debian ripgrep ripgrep || missing rg "Install it (Debian and Ubuntu: apt-get install ripgrep)." || return
	have bwrap || from_debian bubblewrap bubblewrap || missing bwrap "Install it (Debian and Ubuntu: apt-get install bubblewrap)." || return
	have socat || from_conda socat "$socat_version" socat || missing socat "Install it (Debian and Ubuntu: apt-get install socat)." || return
	harness_from_npm claude @anthropic-ai/claude-code "$claude_version" "@anthropic-ai/claude-code-$platform/claude" &&
		harness_from_npm codex @openai/codex "$codex_version" .bin/codex &&
		harness_from_npm opencode opencode-ai "$opencode_version" "opencode-$opencode_build/bin/opencode" &&
		harness_from_npm gemini @google/gemini-cli "$gemini_version" .bin/gemini &&
		harness_from_npm copilot @github/copilot "$copilot_version" "@github/copilot-$platform/copilot"
}

# harness_image TAG adds to the base image the libraries that the harnesses and rg load, but none of those programs.
harness_image() {
	local container
	container=$(docker create fr-test-base:1)
	ldd "$FR_TEST_CLAUDE/claude" "$FR_TEST_OPENCODE/opencode" "$(command -v rg)" | grep -o ' /[^ ]*' | cut -c3- | sort -u |
		tar -C / -ch -T - | docker cp - "$container:/"
	docker commit "$container" "$1" >/dev/null
	docker rm "$container" >/dev/null
}
