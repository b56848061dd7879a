# `flamerec` runs the program that its first argument names.

load helpers

# Leaves a copy of the front in ./bin, with a shell in the place of flamerec-record.
front_with_shell() {
	mkdir bin
	cp "$BIN/flamerec" bin
	cp /bin/sh bin/flamerec-record
}

@test "--help and --version answer on standard output" {
	run -0 --separate-stderr flamerec --help
	assert_matches "$output" '^Examples:'
	run -0 --separate-stderr flamerec --version
	assert_matches "$output" '^flamerec [0-9]+\.[0-9]+\.[0-9]+$'
}

@test "every command has help with examples, and the front's version" {
	version=$(flamerec --version)
	for command in record report collapse; do
		assert_equal "$(flamerec help $command)" "$("flamerec-$command" --help)"
		assert_matches "$(flamerec $command --help)" '^Examples'
		assert_matches "$(flamerec $command --version)" " ${version#* }\$"
	done
}

@test "a missing or unknown command is a wrong call" {
	run -2 --separate-stderr flamerec
	assert_equal "$output" ''
	run -2 flamerec ../recorder
	assert_matches "$output" "'../recorder' is not a command; choose record"
}

@test "a failed write is an error" {
	run -1 sh -c 'flamerec --help >/dev/full'
	assert_matches "$output" 'cannot write'
}

@test "arguments and the exit status pass through, to the sibling rather than to PATH" {
	front_with_shell
	ln -s bin/flamerec link
	# shellcheck disable=SC2016 # The inner shell expands it.
	run -7 ./link record -c 'printf "<%s>" "$@"; exit 7' sh 'a b' '' --help
	assert_equal "$output" '<a b><><--help>'
}

@test "the environment passes through untouched" {
	front_with_shell
	# shellcheck disable=SC2016 # The inner shell expands it.
	run -0 env -i 'odd-name=1' B=2 bin/flamerec record -c '/usr/bin/tr "\0" " " </proc/$$/environ; :'
	assert_equal "$output" 'odd-name=1 B=2 '
}

@test "a reader is asked to use huge pages, unless the user has set glibc's tunables" {
	front_with_shell
	cp /bin/sh bin/flamerec-report
	run -0 env -i bin/flamerec report -c '/usr/bin/printenv GLIBC_TUNABLES'
	assert_matches "$output" '^glibc.malloc.hugetlb=1'
	run -0 env -i GLIBC_TUNABLES=glibc.malloc.perturb=1 bin/flamerec report -c '/usr/bin/printenv GLIBC_TUNABLES'
	assert_equal "$output" glibc.malloc.perturb=1
}

@test "a missing sibling is named" {
	front_with_shell
	run -127 bin/flamerec report
	assert_matches "$output" 'cannot run .*/bin/flamerec-report: No such file'
}
