# shellcheck shell=dash
# guests: amd64 amd64-5.10 arm64
# Names that need a kernel of our own: its modules, BPF and hidden addresses; and other kernels'
# ways of describing a mapping.

on_host() {
	build_workload names/work -DCOUNT_STEPS
	build_workload names/filter
	build_workload names/compiler -DCOUNT_STEPS
	build_workload names/stubs -fno-builtin -DCOUNT_STEPS
	cp "$GUEST_MODULES/drivers/block/brd.ko" .
}

# On one CPU: the emulator runs the CPUs in long turns, and the other's would count as running time.
record_and_fold() {
	taskset 1 flamerec record -q --no-sched -- "$@" >measured
	flamerec collapse >folded
}

test_names_a_module_that_is_loaded_while_recording() {
	mkfifo gate
	# The first command gives kernel frames, so that the kernel's names are read before the load.
	record_and_fold sh -c 'head -c 2000000 /dev/urandom >/dev/null; read -r _ <gate
		insmod brd.ko rd_nr=1 rd_size=16384
		for round in 1 2 3 4 5 6; do
			dd if=/dev/zero of=/dev/ram0 bs=1M count=16 oflag=direct 2>/dev/null
		done' &
	wait_until has_stack ';vfs_read;'
	echo >gate
	wait $!
	rmmod brd
	grep '^dd;' folded >writing
	assert_share ';brd_submit_bio(;|$)' writing 15
	refute_matches "$(cat folded)" '\[(brd|kernel)\]\+0x'
}

test_names_a_bpf_program() {
	record_and_fold ./filter
	grep ';sk_filter_trim_cap' folded >filtering
	assert_share ';bpf_prog_[0-9a-f]+_busy_filter(;|$)' filtering 50
}

test_hides_kernel_names_under_kptr_restrict() {
	set_sysctl kernel.kptr_restrict 2
	flamerec record -q --no-sched -- dd if=/dev/urandom of=/dev/null bs=1M count=16 2>/dev/null
	flamerec collapse >folded 2>warnings
	assert_share ';\[kernel\]$' folded 70
	refute_matches "$(cat folded)" 'vfs_read|\[kernel\][;+]'
	assert_matches "$(cat warnings)" 'kernel\.kptr_restrict'
}

test_names_a_program_that_is_deleted_while_it_runs() {
	cp work doomed
	record_and_fold ./doomed 200 go &
	wait_until has_recorded doomed
	rm doomed
	touch go
	wait $!
	grep ';run_work;' folded >working
	assert_share ';run_work;heavy_work(;|$)' working 50
	assert_share ';run_work;light_work(;|$)' working 20
}

test_names_generated_code() {
	record_and_fold sh -c 'for round in 1 2; do ./compiler dump reuse; done'
	grep ' code' folded >generated
	assert_share ';heavy code(;|$)' generated 50
	assert_share ';light code(;|$)' generated 20
}

test_names_plt_stubs_and_the_vdso() {
	record_and_fold ./stubs
	assert_matches "$(cat folded)" ';main;strlen@plt;([^;]*;)?linger[; ]'
	assert_matches "$(cat folded)" ';clock_gettime;__(vdso|kernel)_clock_gettime[; ]'
	refute_matches "$(cat folded)" ';clock_gettime;\[vdso\]\+0x'
}
