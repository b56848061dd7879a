# shellcheck shell=dash
# guests: arm64
# The call-chain tests on arm64. tests/live/unwind.bats runs them on the host's own CPU type.

on_host() {
	cp "$ROOT/tests/support/call_chains.sh" .
	build_workload -o gcc-pie call_chains -DWITH_DLOPEN -Wl,-z,lazy
	build_workload -o gcc-static call_chains -static -fomit-frame-pointer
	build_workload -o gcc-signed call_chains -no-pie -mbranch-protection=standard
	CC="clang --target=$GUEST_TRIPLE" build_workload -o clang-lld call_chains -fuse-ld=lld
	build_workload fibers
	build_workload -o first.so call_chains_plugin -shared -fPIC
	build_workload -o second.so call_chains_plugin -shared -fPIC -DENTRY=second_plugin \
		-DFRAME_SIZE=900
}

# fold COMMAND...: leaves the stacks in ./folded.
fold() {
	flamerec record -q -- "$@"
	flamerec collapse --no-inline >folded
}

load_checks() {
	# shellcheck source=tests/support/call_chains.sh
	. ./call_chains.sh
}

check_program() {
	load_checks
	# shellcheck disable=SC2086 # A list of words.
	fold "./$1" spin 10 $COMMON_ROUTES
	assert_common_routes folded
}

test_gcc_as_a_pie() {
	check_program gcc-pie
}

test_gcc_static_without_frame_pointers() {
	check_program gcc-static
}

test_gcc_with_branch_protection() {
	check_program gcc-signed
}

test_clang_with_lld() {
	check_program clang-lld
}

test_lazy_binding() {
	load_checks
	fold env LD_BIND_NOT=1 ./gcc-pie spin 100 binding
	assert_binding_route folded
}

test_two_libraries_at_one_address() {
	load_checks
	fold ./gcc-pie spin 10 reload >addresses
	assert_equal "$(sort -u addresses | wc -l)" 1
	assert_reloaded_routes folded
}

test_frame_pointers_lead_on_from_the_end_of_the_copy() {
	load_checks
	fold ./gcc-pie spin 10 huge wide bottomless alternate
	assert_routes_beyond_the_copy folded
}

test_a_fiber() {
	load_checks
	fold ./fibers
	assert_fiber folded
}

test_snapshots() {
	load_checks
	set_sysctl kernel.perf_event_paranoid 2
	# shellcheck disable=SC2086 # A list of words.
	as_nobody flamerec record -q -- ./gcc-pie sleep 150 $WAITING_ROUTES raw
	flamerec collapse --no-inline --off-cpu >folded
	assert_snapshot_routes folded
}
