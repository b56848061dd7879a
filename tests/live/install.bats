# The Makefile's targets and variables.

load helpers
load checkout

@test "installed under a prefix, with the checkout gone, it records and draws" {
	require_perf
	require_tool scdoc
	copy_checkout checkout
	install -D "$BIN/flamerec" "the prefix/bin/flamerec"
	run -127 "the prefix/bin/flamerec" record
	assert_matches "$output" "'make install' puts it beside flamerec"
	make -s -C checkout install PREFIX="$PWD/the prefix"
	rm -r checkout
	build_workload marked_stack

	PATH="$PWD/the prefix/bin:/usr/bin:/bin"
	MARKER=x flamerec record -q -- ./marked_stack
	flamerec report -o flame.svg
	grep -q '</svg>' flame.svg
	grep -q hold_marker flame.svg
	flamerec collapse >folded
	assert_share ';main;hold_marker' folded 80
}

@test "DESTDIR stages the programs and their man pages, and uninstall removes only those" {
	require_tool scdoc
	copy_checkout checkout
	make -s -C checkout install PREFIX=/usr DESTDIR="$PWD/stage"
	for name in flamerec flamerec-{record,report,collapse}; do
		[[ -x stage/usr/bin/$name ]]
		grep -q '^\.TH' "stage/usr/share/man/man1/$name.1"
	done

	touch stage/usr/bin/another
	make -s -C checkout uninstall PREFIX=/usr DESTDIR="$PWD/stage"
	assert_equal "$(find stage -type f)" stage/usr/bin/another
}

@test "a change of CFLAGS rebuilds, and nothing else does" {
	copy_checkout checkout
	make -s -C checkout build/bin/flamerec CFLAGS=-O1
	run -0 make -C checkout build/bin/flamerec CFLAGS=-O1
	refute_matches "$output" 'main\.o'
	run -0 make -C checkout build/bin/flamerec CFLAGS="-O1 -DQUOTED='\"a b\"'"
	assert_matches "$output" 'QUOTED.* -c scripts/front/main\.c'
}

@test "the static recorder works alone in an empty root" {
	require_kernel_perf
	require_mount_namespace
	copy_checkout checkout
	make -s -C checkout STATIC=1 build/static/flamerec-record
	mkdir -p root/{proc,sys}
	cp checkout/build/static/flamerec-record root
	build_workload -o root/marked_stack marked_stack -static

	MARKER=x unshare --mount sh -ec '
		mount --bind root root
		mount --rbind /proc root/proc
		mount --rbind /sys root/sys
		chroot root /flamerec-record -- /marked_stack'
	flamerec collapse root/flamerec.frec >running
	assert_share ';main;hold_marker' running 80
	flamerec collapse --off-cpu root/flamerec.frec >waiting
	assert_at_least "$(weight ';main;hold_marker;.*\[sleeping\]$' waiting)" 90000
}
