# The Debian package, the tarball and bash completion.

load helpers

# completions WORD...: what completion offers for the last word.
completions() {
	# shellcheck source=scripts/packaging/completion.bash
	source "$ROOT/scripts/packaging/completion.bash"
	COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
	_flamerec "$1" "${@: -1}" "${@: -2:1}"
	printf '%s\n' "${COMPREPLY[@]}"
}

@test "completion offers every flag that --help lists" {
	for command in record report collapse; do
		listed=$(flamerec $command --help | grep -E '^ {2,6}-' | cut -c 1-26 |
			grep -oE -e '--[a-z][a-z-]*' | sort -u)
		assert_matches "$listed" '^--output$'
		assert_equal "$(comm -13 <(completions flamerec $command -- | sort -u) - <<<"$listed")" ''
		assert_equal "$(completions "flamerec-$command" --outp)" --output
	done
}

@test "completion offers commands and values, and leaves the recorded command's flags alone" {
	assert_equal "$(completions flamerec co)" collapse
	assert_equal "$(completions flamerec report --view sc)" sched
	assert_equal "$(completions flamerec report --format ht)" html
	assert_equal "$(completions flamerec record --call-graph f)" fp
	assert_matches "$(completions flamerec record -- slee)" '^sleep$'
	assert_equal "$(completions flamerec record -- ls --o)" ''
}

@test "the Debian package is hardened and complete, and its programs record" {
	require_perf
	require_tool dpkg-shlibdeps scdoc readelf
	# The lowest level at which the hardening works; it builds in half the time.
	deb=$(cd "$ROOT" && realpath "$(DEB_CFLAGS_APPEND=-Og make -s deb)")
	assert_matches "$(dpkg-deb --field "$deb" Depends)" 'libdw1.*libzstd1'
	dpkg-deb -x "$deb" root
	for name in flamerec flamerec-{record,report,collapse}; do
		elf=$(readelf -dsW "root/usr/bin/$name")
		assert_matches "$elf" 'Flags: NOW PIE'
		assert_matches "$elf" __stack_chk_fail
		assert_matches "$elf" 'printf_chk'
		[[ -s root/usr/share/man/man1/$name.1.gz ]]
		[[ -s root/usr/share/bash-completion/completions/$name ]]
	done

	build_workload marked_stack
	MARKER=x root/usr/bin/flamerec record -q -- ./marked_stack
	root/usr/bin/flamerec collapse >folded
	assert_share ';main;hold_marker' folded 80
}

@test "the tarball holds every committed file under one folder" {
	[[ -e $ROOT/.git ]] || skip "needs a git checkout"
	tarball=$(cd "$ROOT" && realpath "$(make -s dist)")
	version=$(flamerec --version)
	diff <(tar -tzf "$tarball" | grep -v '/$' | sort) \
		<(git -C "$ROOT" ls-tree -r --name-only HEAD | sed "s|^|${version/ /-}/|" | sort)
}
