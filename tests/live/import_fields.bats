#!/usr/bin/env bats
# What the real `perf script -F` prints gives the same stacks, whichever fields it has.

load helpers

setup() {
	common_setup
	require_kernel_perf
	require_perf_tool
	export HOME=$PWD
}

# record FLAG...: a few samples, with all that the fields need.
record() {
	mkdir 'my dir (old)'
	build_workload -o 'my dir (old)/my app (1)' three_jobs -O1 -g -static -fno-omit-frame-pointer \
		-DCOMPRESS_PERCENT=0 -DNO_CHECKSUM
	private_perf record -q --no-bpf-event -N -e cpu-clock:u -F 50 --sample-cpu -k mono -d -W \
		--phys-data --data-page-size --code-page-size --user-regs -I "$@" -- './my dir (old)/my app (1)'
}

# fold FIELDS: the stacks, without the thread, since some choices of fields have none.
fold() {
	private_perf script -F "${1:+$1,}ip,sym,dso" >text
	flamerec collapse --strict --unit samples text >folded
	if [[ $1 == *comm* ]]; then
		assert_equal "$(cut -d';' -f1 folded | sort -u)" 'my_app_(1)' >&2
	fi
	cut -d';' -f2- folded
}

assert_fields_change_nothing() {
	local fields
	fold comm,tid,time,event >expected
	assert_equal "$(total_weight expected)" "$(private_perf script -F event | wc -l)"
	for fields in '' comm tid time cpu period event addr data_src flags insn srccode \
		comm,event comm,period comm,misc,tod comm,pid,tid,cpu comm,tid,weight,srcline \
		comm,pid,tid,cpu,misc,tod,time,period,event,addr,data_src,weight,symoff,iregs,uregs,insnlen,insn,phys_addr,data_page_size,code_page_size; do
		echo "-F $fields"
		fold "$fields" >actual
		diff expected actual
	done
}

@test "any choice of fields, with call chains" {
	record -g
	assert_fields_change_nothing
}

@test "any choice of fields, without call chains" {
	record
	assert_fields_change_nothing
}

@test "cut stacks in the text lead to whole ones" {
	build_workload deep_buffers -O0
	private_perf record -q --no-bpf-event -N -e cpu-clock:u -F 100 --call-graph dwarf -- ./deep_buffers 4
	private_perf script --no-inline >text
	run flamerec collapse text
	assert_matches "$output" 'stacks are cut short.* with: perf record --call-graph dwarf,65528'
	private_perf record -q --no-bpf-event -N -e cpu-clock:u -F 100 -m 8M --call-graph dwarf,65528 -- ./deep_buffers 4
	private_perf script --no-inline | flamerec collapse - >folded
	assert_share ';main;.*;bottom' folded 80
}
