# Sends signal $1 to a tree of processes, and prints their ids. The tree has the session that $2 leads, the processes that
# started with the NAME=value entry $3, those that the other arguments name as PID:START, and the descendants of all these.
# $2 and $3 may be empty. Signal 0 only lists them.
signal=$1 leader=$2 mark=$3
shift 3
known=" $* " marked= all=
[ -z "$mark" ] || marked=$(grep -lF -- "$mark" /proc/[0-9]*/environ 2>/dev/null)
for stat in /proc/[0-9]*/stat; do
	read -r line 2>/dev/null <"$stat" || continue
	set -f
	set -- ${line##*) }
	[ "$1" = Z ] || all="$all ${line%% *}:${20}:$2:$4"
done
found=" " grew=yes
while [ -n "$grew" ]; do
	grew=
	for process in $all; do
		IFS=:
		set -- $process # the id, the start, the parent and the session
		unset IFS
		case $found in *" $1:"*) continue ;; esac
		member=
		[ "$4" != "$leader" ] || member=yes
		case $known in *" $1:$2 "*) member=yes ;; esac
		case $marked in *"/proc/$1/"*) member=yes ;; esac
		case $found in *" $3:"*) member=yes ;; esac
		[ -z "$member" ] || found="$found$1:$2 " grew=yes
	done
done
for process in $found; do
	[ "$signal" = 0 ] || kill "-$signal" "${process%:*}" 2>/dev/null
done
echo $found
