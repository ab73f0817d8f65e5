# Completion of fr for bash. Where fr offers nothing, file names are offered.
_fr() {
	local line=${COMP_LINE:0:COMP_POINT} words candidate
	# COMP_WORDS would have --branch=x split at the equals sign.
	read -ra words <<<"$line"
	[[ $line == *[[:space:]] ]] && words+=("")
	local partial=${words[${#words[@]} - 1]}
	local kept=${partial%"${partial##*[=:]}"}
	COMPREPLY=()
	while IFS= read -r candidate; do
		printf -v candidate %q "${candidate#"$kept"}"
		COMPREPLY+=("$candidate")
	done < <(fr __complete "${words[@]:1}" 2>/dev/null)
}
complete -o default -F _fr fr
