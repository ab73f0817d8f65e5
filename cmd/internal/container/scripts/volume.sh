# Prints the word in the file $1 that names a pod's volume, and writes $2 there if it has none. The other arguments are the commands' user,
# the content of the worktree's .git file, the worktree, and the other folders on the volume.
name=$1 word=$2 user=$3 link=$4
shift 4
set -e
[ ! -e "$1/.git" ] || [ -w "$1/.git" ] || exit 77 # only root can hand the files to a new user
[ -s "$name" ] || printf %s "$word" >"$name"
[ -d "$1/.git" ] || printf '%s\n' "$link" >"$1/.git"
if [ "$(id -u)" = 0 ]; then
	# The user may have changed at a rebuild. The folders' group is the one by which the cluster shares the volume.
	uid=$(id -u "${user%%:*}" 2>/dev/null || echo "${user%%:*}")
	for folder; do
		[ "$(ls -dn "$folder" | { read -r _ _ owner _ && echo "$owner"; })" = "$uid" ] || chown -hR "$uid" "$folder"
	done
fi
cat "$name"
