# Sends signal $1 to a tree of processes, and prints them. A process is written as PID:START. The tree has the session that
# $2 leads, the processes that started with the NAME=value entry $3, those in the other arguments, and the descendants of
# all these. $2 and $3 may be empty. Signal 0 only lists them.
signal=$1 leader=${2%:*} began=${2#*:} mark=$3
shift 3
known=" $* " found=" " all= before=

# read drops the null bytes between the entries, at which some versions of grep stop.
has_mark() {
	while read -r entries || [ -n "$entries" ]; do
		case $entries in *"$mark"*) return 0 ;; esac
	done
	return 1
}

describe() {
	read -r line 2>/dev/null <"$1" || return
	set -f
	set -- ${line##*) }
	set +f
	state=$1 parent=$2 session=$4 start=${20} process=${line%% *}:${20}
}

# Ids are used again, and a restarted container counts from 1. The session is then someone else's.
if [ -n "$leader" ]; then
	describe /proc/1/stat && [ "$start" -gt "$began" ] && leader=
	describe "/proc/${leader:-none}/stat" && [ "$start" != "$began" ] && leader=
fi
for stat in /proc/[0-9]*/stat; do
	describe "$stat" || continue
	[ "$state" != Z ] || continue
	case $known in *" $process "*) session=$leader ;; esac
	if [ "$session" = "$leader" ] || { [ -n "$mark" ] && has_mark 2>/dev/null <"${stat%stat}environ"; }; then
		found="$found$process "
	fi
	all="$all $parent/$process"
done
while [ "$before" != "$found" ]; do
	before=$found
	for entry in $all; do
		case $found in
		*" ${entry#*/} "*) ;;
		*" ${entry%/*}:"*) found="$found${entry#*/} " ;;
		esac
	done
done
# A parent comes first: a shell that saw its child end would go on to its next command, or exit without running its trap.
waiting=$found before=
while [ "$signal" != 0 ] && [ "$before" != "$waiting" ]; do
	before=$waiting waiting=" "
	for entry in $all; do
		process=${entry#*/}
		case $before in *" $process "*) ;; *) continue ;; esac
		case $before in
		*" ${entry%/*}:"*) waiting="$waiting$process " ;;
		*) kill "-$signal" "${process%:*}" 2>/dev/null ;;
		esac
	done
done
echo $found
