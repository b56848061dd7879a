# Bash completion for flamerec and its three programs. Flags and choices come from the programs
# themselves, so that they cannot fall out of date.

_flamerec_offer() {
	mapfile -t COMPREPLY < <(compgen "$@" -- "$current")
}

# Prints the values that a flag's complaint about a wrong one lists.
_flamerec_choices() {
	"${program[@]}" "$1" '?' 2>&1 </dev/null | sed -n 's/.* is not one of //p' | tr -d ,
}

_flamerec_flags() {
	"${program[@]}" --help 2>/dev/null | sed -nE 's/^ +(-[a-zA-Z], )?(--[a-z][a-z-]*).*/\2/p'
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

	case $previous in
	--view | --format) _flamerec_offer -W "$(_flamerec_choices "$previous")" ;;
	--call-graph) _flamerec_offer -W 'dwarf fp none' ;;
	--user) _flamerec_offer -u ;;
	*) [[ $current != -* ]] || _flamerec_offer -W "$(_flamerec_flags)" ;;
	esac
}

complete -o default -F _flamerec flamerec flamerec-record flamerec-report flamerec-collapse
