#!/bin/sh
# install.sh FR PREFIX [NATIVE-FR] lays out a binary with its man page and
# completions. A binary for another system needs a native one to write those.
set -eu
binary=$1 prefix=$2 native=${3:-$1}
umask 022

put() {
	mkdir -p "$(dirname "$prefix/$1")"
	cat >"$prefix/$1"
}

mkdir -p "$prefix/bin"
install -m 755 "$binary" "$prefix/bin/fr"
"$native" manual man | put share/man/man1/fr.1
"$native" completion bash | put share/bash-completion/completions/fr
"$native" completion zsh | put share/zsh/site-functions/_fr
"$native" completion fish | put share/fish/vendor_completions.d/fr.fish
