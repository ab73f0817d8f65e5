# Runs as the container's user, and prints what it finds of the worktree at $1.
[ -e "$1/.git" ] || echo "absent $1"
[ -w "$1" ] && touch -c "$1" 2>/dev/null || echo unwritable $(id -u) $(cat /proc/self/uid_map)
command -v git >/dev/null || exit 0
if head=$(git -C "$1" rev-parse --verify 'HEAD^{commit}' 2>/dev/null); then
	echo "head $head"
else
	echo "git-failed $(git -C "$1" rev-parse --verify 'HEAD^{commit}' 2>&1 | tr '\n' ' ')"
fi
