# Each program's table of flags agrees with its --help, its man page and bash completion.

load helpers

# flags_of COMMAND: the long flags in its table.
flags_of() {
	flamerec "$1" --complete | cut -d ' ' -f 1
}

# mentions FLAG: whether standard input has that flag, and not only a longer one.
mentions() {
	grep -qE -e "$1([^a-z-]|\$)"
}

@test "every flag is in its program's --help and man page" {
	collapse_flags=$(flags_of collapse)
	for command in record report collapse; do
		flags=$(flags_of $command)
		assert_matches "$flags" '^--output$'
		help=$(flamerec $command --help)
		for flag in $flags; do
			# The flags that the two readers share are described once, on collapse's page.
			page=$command
			if [[ $command == report ]] && mentions "$flag" <<<"$collapse_flags"; then
				page=collapse
			fi
			mentions "$flag" <<<"$help" || missing+=" help:$command$flag"
			mentions "$flag" <"$ROOT/docs/man/flamerec-$page.1.scd" || missing+=" man:$page$flag"
		done
	done
	assert_equal "${missing-}" ''
}

@test "every flag completes" {
	# shellcheck source=scripts/packaging/completion.bash
	source "$ROOT/scripts/packaging/completion.bash"
	for command in record report collapse; do
		COMP_WORDS=(flamerec "$command" --) COMP_CWORD=2
		_flamerec flamerec -- "$command"
		assert_equal "$(printf '%s\n' "${COMPREPLY[@]}")" "$(flags_of "$command")"
		assert_matches "${COMPREPLY[*]}" '--output'
	done
}
