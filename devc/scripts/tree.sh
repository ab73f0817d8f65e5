# Sends signal $1 to a tree of processes, and prints their ids. The tree has the session that $2 leads, the processes that
# started with the NAME=value entry $3, those that the other arguments name as PID:START, and the descendants of all these.
# $2 and $3 may be empty. Signal 0 only lists them.
signal=$1 leader=$2 mark=$3
shift 3
known=" $* " found=" " others= before=

# read drops the null bytes between the entries, at which some versions of grep stop.
has_mark() {
	while read -r entries || [ -n "$entries" ]; do
		case $entries in *"$mark"*) return 0 ;; esac
	done
	return 1
}

for stat in /proc/[0-9]*/stat; do
	read -r line 2>/dev/null <"$stat" || continue
	set -f
	set -- ${line##*) }
	state=$1 parent=$2 session=$4 process=${line%% *}:${20}
	[ "$state" != Z ] || continue
	case $known in *" $process "*) session=$leader ;; esac
	if [ "$session" = "$leader" ] || { [ -n "$mark" ] && has_mark 2>/dev/null <"${stat%stat}environ"; }; then
		found="$found$process "
	else
		others="$others $parent/$process"
	fi
done
while [ "$before" != "$found" ]; do
	before=$found
	for entry in $others; do
		case $found in
		*" ${entry#*/} "*) ;;
		*" ${entry%/*}:"*) found="$found${entry#*/} " ;;
		esac
	done
done
for process in $found; do
	[ "$signal" = 0 ] || kill "-$signal" "${process%:*}" 2>/dev/null
done
echo $found
