# Runs as root. Makes each path before the argument -- a link to the worktree at $1, and tries to write to each path after it.
# Prints "unlinked PATH" or "unprotected PATH" for what is wrong.
root=$1
shift

# A new folder gets the owner of the one around it, since that may be a user's home.
make_folder() {
	[ ! -d "$1" ] || return 0
	make_folder "$(dirname "$1")" && mkdir "$1" && set -- "$1" $(ls -dnL "$(dirname "$1")") && { chown "$4:$5" "$1" || true; }
}

while [ "$1" != -- ]; do
	if [ ! -e "$1" ]; then
		{ make_folder "$(dirname "$1")" && ln -s "$root" "$1"; } 2>/dev/null || echo "unlinked $1"
	fi
	shift
done
shift
for path; do
	if [ ! -e "$path" ] || touch -c "$path" 2>/dev/null; then echo "unprotected $path"; fi
done
