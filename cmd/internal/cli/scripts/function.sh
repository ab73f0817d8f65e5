# fr as a shell function, so that it can change the shell's folder.
fr() {
	local fr_dir fr_status
	case " $* " in
	*" --help "* | *" -h "*) command fr "$@" ;;
	" cd "*)
		shift
		fr_dir=$(command fr cd --print "$@") && cd -- "$fr_dir"
		;;
	" down "* | " gc "* | " isolation down "* | " isolation gc "*)
		fr_dir=$(command fr cd --print 2>/dev/null) || fr_dir=
		command fr "$@" && fr_status=0 || fr_status=$?
		if [ ! -d "$PWD" ] && [ -n "$fr_dir" ]; then cd -- "$fr_dir"; fi
		return "$fr_status"
		;;
	*) command fr "$@" ;;
	esac
}
