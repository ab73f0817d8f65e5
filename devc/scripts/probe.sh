# Prints the environment of the user's shell between two copies of $1.
# $2 is the shell's flags.
shell=$SHELL
if [ -z "$shell" ]; then
	uid=$(id -u)
	entry=$(getent passwd "$uid" 2>/dev/null || grep "^[^:]*:[^:]*:$uid:" /etc/passwd | head -n 1)
	shell=${entry##*:}
fi
unset PWD
exec "${shell:-/bin/sh}" "$2" "printf %s $1; cat /proc/self/environ; printf %s $1"
