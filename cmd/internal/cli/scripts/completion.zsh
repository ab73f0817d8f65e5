#compdef fr
# Completion of fr for zsh. Where fr offers nothing, file names are offered.
_fr() {
	local -a candidates
	candidates=(${(f)"$(fr __complete "${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
	if (( $#candidates )); then compadd -a candidates; else _files; fi
}
if [[ $funcstack[1] == _fr ]]; then _fr "$@"; elif (( $+functions[compdef] )); then compdef _fr fr; fi
