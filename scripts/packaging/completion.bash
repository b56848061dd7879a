# Bash completion for flamerec and its three programs. Flags and choices come from the programs' own
# tables: `flamerec COMMAND --complete` prints a line for each flag, with its name and its choices.

_flamerec_offer() {
	mapfile -t COMPREPLY < <(compgen "$@" -- "$current")
}

# An empty COMPREPLY leaves it to bash, which completes file names.
_flamerec() {
	local current=$2 previous=$3 program=("$1") at
	COMPREPLY=()
	if [[ ${1##*/} == flamerec ]]; then
		if ((COMP_CWORD == 1)) || [[ ${COMP_WORDS[1]} == help ]]; then
			_flamerec_offer -W 'record report collapse help --help --version'
			return
		fi
		program+=("${COMP_WORDS[1]}")
	fi

	# What follows -- is the recorded command's, or file names.
	for ((at = 1; at < COMP_CWORD; at++)); do
		[[ ${COMP_WORDS[at]} == -- ]] || continue
		[[ $previous != -- || ${program[*]} != *record ]] || _flamerec_offer -c
		return
	done

	if [[ $previous == --user ]]; then
		_flamerec_offer -u
		return
	fi
	local flag choices flags=
	while read -r flag choices; do
		if [[ $flag == "$previous" && $choices ]]; then
			_flamerec_offer -W "$choices"
			return
		fi
		flags+=" $flag"
	done < <("${program[@]}" --complete 2>/dev/null </dev/null)
	[[ $current != -* ]] || _flamerec_offer -W "$flags"
}

complete -o default -F _flamerec flamerec flamerec-record flamerec-report flamerec-collapse
