# Sends signal $1 to the command whose process is $2, and to its children. If $2
# is empty, the process id comes from a file that the launcher wrote, which has the
# token $3 in its name or its content. Exit code 3 means that there is no such file yet.
# Signal 0 only asks whether the command is still there, and exit code 4 means no.
signal=$1 leader=$2
if [ -z "$leader" ]; then
	for note in /dev/shm/"$3"-* /tmp/"$3"-*; do
		[ -e "$note" ] && leader=${note##*-}
	done
	for note in /dev/shm/fr-exec.*; do
		[ -f "$note" ] && read -r token pid <"$note" && [ "$token" = "$3" ] && leader=$pid
	done
	[ -n "$leader" ] || exit 3
fi
if [ "$signal" = 0 ]; then
	read -r line 2>/dev/null <"/proc/$leader/stat" || exit 4
	set -f
	set -- ${line##*) }
	[ "$4" = "$leader" ] || exit 4 # a process that has got the id since is unlikely to lead a session
	exit 0
fi
kill "-$signal" "-$leader" 2>/dev/null || kill "-$signal" "$leader" 2>/dev/null
# The command leads a session, which also holds children that made a process
# group of their own. Each group gets the signal as one, so that no parent sees its child end first.
groups=" $leader "
for stat in /proc/[0-9]*/stat; do
	read -r line 2>/dev/null <"$stat" || continue
	set -f
	set -- ${line##*) }
	[ "$4" = "$leader" ] || continue
	case $groups in *" $3 "*) continue ;; esac
	groups="$groups$3 "
	kill "-$signal" "-$3" 2>/dev/null
done
exit 0
