# Fills the current folder with seeds/TARGET/ and with the files that the targets open. Recordings
# are of our own workloads; where the kernel or perf is not to be had, their seeds are left out.

# put FILE TEXT: TEXT may have printf's escapes.
put() {
	mkdir -p "${1%/*}" && printf '%b' "$2" >"$1"
}

# le BYTES NUMBER...: prints little-endian integers.
le() {
	local number i
	for number in "${@:2}"; do
		for ((i = 0; i < $1; i++)); do
			printf '%b' "$(printf '\\x%02x' $((number >> 8 * i & 255)))"
		done
	done
}

seed_objects() {
	local source=$ROOT/tests/workloads/three_jobs.c
	cc -O1 -g "$source" -o workload || return
	mkdir -p "symfs$PWD" && cp workload "symfs$PWD"
	cc -O1 -Wl,-z,noseparate-code "$ROOT/tests/workloads/inlined_spin.c" -D_GNU_SOURCE -o seeds/elf/program
	cc -O2 -g -s -fno-asynchronous-unwind-tables -Wl,-z,noseparate-code -shared -fPIC "$source" -o seeds/elf/library
	clang --target=aarch64-linux-gnu -ffreestanding -O1 -nostdlib -shared -fPIC -fuse-ld=lld \
		"$source" -o seeds/elf/arm64 2>/dev/null
	# A prologue; the PLT's expression; a realigned stack; a signal frame; a loop.
	put seeds/cfi/prologue '\x10\x41\x0e\x10\x86\x02\x43\x0d\x06\x0a\x41\x0c\x07\x08\x0b'
	put seeds/cfi/plt '\x00\x0f\x0b\x77\x08\x80\x00\x3f\x1a\x3b\x2a\x33\x24\x22'
	put seeds/cfi/realigned '\x00\x0f\x03\x76\x78\x06\x10\x06\x02\x76\x00'
	put seeds/cfi/signal '\x02\x0f\x03\x77\x00\x06\x10\x10\x02\x77\x08\x16\x07\x02\x77\x20'
	put seeds/cfi/loop '\x01\x2d\x0f\x09\x35\x31\x1c\x12\x28\xfa\xff\x8f\x10'
}

seed_recordings() {
	local record=("$BIN/flamerec-record" -q) file
	# These programs are static, or else each run would spend its time inflating libc's debug info.
	cc -O1 -g -static "$ROOT/tests/workloads/three_jobs.c" -o static_jobs
	cc -O1 -g -static -pthread -D_GNU_SOURCE -I"$ROOT" "$ROOT/tests/workloads/timed_waits.c" -o static_waits
	cp static_jobs static_waits "symfs$PWD"
	"${record[@]}" -F 200 -o seeds/frec/samples -- ./static_jobs
	"${record[@]}" -F 50 --count task-clock,page-faults -I 20 -o seeds/frec/counters -- ./static_jobs
	"${record[@]}" -F 200 --wakers -o seeds/frec/wakers -- ./static_waits lock
	cp "$ROOT/tests/data/format-1-additions/argv.frec" seeds/frec/argv
	cp "$ROOT/tests/data/format-1-additions/fds.frec" seeds/frec/fds
	cp "$ROOT/tests/data/format-1-additions/source.frec" seeds/frec/source
	cp "$ROOT/tests/data/format-1-additions/python.frec" seeds/frec/python
	for file in seeds/frec/*; do
		FUZZ_TARGET=columns FUZZ_SEED_FROM=$file "$FUZZER" >"seeds/columns/${file##*/}"
	done
	gzip -k seeds/frec/samples
	FUZZ_TARGET=ring FUZZ_SEED_FROM=workload "$FUZZER" >seeds/ring/life
}

# perf mounts tracefs unasked wherever it may, so it then gets a mount namespace of its own.
private_perf() {
	if unshare --mount true 2>/dev/null; then
		unshare --mount perf "$@"
	else
		perf "$@"
	fi
}

# seed_from_perf NAME FLAG...
seed_from_perf() {
	private_perf record -q -N --no-bpf-event -B -o - "${@:2}" -- ./workload >"seeds/perf_data/$1.pipe"
	private_perf script --show-switch-events --header -i - <"seeds/perf_data/$1.pipe" | head -n 100 >"seeds/text/$1"
}

seed_perf() {
	command -v perf || return
	seed_from_perf dwarf -e cpu-clock -F 30 --call-graph dwarf,256 &
	seed_from_perf two -e '{cpu-clock,page-faults}:S' -F 30 -g --switch-events &
	private_perf record -q -N --no-bpf-event -z -e cpu-clock -F 50 -g -o seeds/perf_data/packed -- ./workload &
	private_perf record -q -N --no-bpf-event -e cpu-clock -F 30 -g --switch-events -o seeds/perf_data/file -- ./workload &
	# shellcheck disable=SC2016 # For the inner shell.
	unshare -m sh -c 'mount -t tracefs nodev /sys/kernel/tracing
		perf record -q -N --no-bpf-event -e sched:sched_switch,sched:sched_waking -g \
			--switch-events -o "$0" -- sh -c "sleep 0.01 | cat"
		perf script --show-switch-events -i "$0" >"$1"' seeds/perf_data/sched seeds/text/sched
	wait
}

seed_text() {
	put seeds/text/folded 'app;main;a b_[k] 12\napp;main 1.5\r\napp;main;[sleeping] 3\n# note\n'
	put seeds/text/two_weights '\xef\xbb\xbfapp;main;f 12 7\napp;g 0 3\n'
	put seeds/text/switch 'app 10 [000] 1.000100: sched:sched_switch: app:10 [120] S ==> b:11 [120]
\tffffffff81000010 schedule+0x1 ([kernel.kallsyms])\n\t1100 f<int(*)()>(int)+0x4 (/app)\n
b 11 [000] 1.000900: sched:sched_switch: b:11 [120] R+ ==> app:10 [120]\n'
	put seeds/text/source_lines '\e[1mapp\e[0m 10 U 1.5: 9 cycles:\n\t10 _RNvC1a1f (inlined)\n  a.rs:3
\t10 g+0x4 (/a (b))\n  b.c:7 (discriminator 2)\n\tffffffffffffffff [unknown] ([unknown])\n insn: 89 d0\n'
	iconv -t UTF-16 seeds/text/switch >seeds/text/utf16
	gzip -k seeds/text/folded
	zstd -qk seeds/text/switch
}

seed_summed() {
	put seeds/summed/bpftrace 'Attaching 2 probes...\n@a[\n    vfs_read+5\n    entry_SYSCALL_64+9\n,
    [inlined] f+1@a.c:3\n    _Z1gv+7@a.c:9\n    0x7f12\n    <unwind failure>\n, app, 7, 8, x]: 12
@b[app, \n\t7f12 f+4 (/app)\n]: 3\n@c[\n    f+1\n]:\n[0]  1 |@@|\n'
	put seeds/summed/profile 'Sampling at 49 Hertz of all threads by user + kernel stack.
    vfs_read+0x5 [kernel]\n    --\n    #1 0x7f12 f+0x4 (/app+0x12)\n    [Missed User Stack]\n    -   app (7)\n        3\n'
	put seeds/summed/offwaketime 'Tracing blocked time (us) by user + kernel off-CPU and waker stack
    waker:  db 8\n    wake\n    --   --\n    ffffffff81000010 schedule\n    target:  app 7\n        30\n'
	put seeds/summed/memleak '[11:16:33] Top 10 stacks with outstanding allocations:
\t80 bytes in 5 allocations from stack\n\t\t0x7f12\tf+0x6d [app]\n\t1 [<00007f20>] main+0x4 a.c:3\n'
	# shellcheck disable=SC2016 # DTrace puts a backquote after the module.
	put seeds/summed/dtrace 'CPU ID FUNCTION:NAME\n  0  7  :tick-1s\n\n  app  7\n              unix`read+0x4\n
              app`main+0x8\n              0x7f12\n               12\n              app`f\n  key   3\n'
}

# They are unpacked, or else nearly every change would only break the gzip.
seed_pprof() {
	local file kept=$ROOT/tests/data/format-1
	for file in x86_64-wakers aarch64-jit text-folded; do
		"$BIN/flamerec-report" --format pprof "$kept/$file.frec" | gzip -d >"seeds/pprof/$file"
	done
	"$BIN/flamerec-report" --format pprof --lines seeds/text/source_lines | gzip -d >seeds/pprof/lines
	# Two types, a negative value, and a location that has only an address.
	put seeds/pprof/addresses '\x0a\x04\x08\x01\x10\x02\x0a\x04\x08\x02\x10\x01\x12\x10\x0a\x01\x01\x12\x0b\x05\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01\x1a\x06\x08\x01\x10\x10\x28\x03\x22\x06\x08\x01\x10\x01\x18\x20\x32\x00\x32\x03cpu\x32\x02ms\x32\x04/app'
}

seed_jit() {
	put seeds/jit/map '1000 20 first\n0x1010 0x40 JS:*second a.js:1\n1000 8 third\r\n'
	{
		le 4 0x4a695444 1 40 62 0 10 && le 8 1 0
		le 4 0 60 && le 8 100 0 0x1000 0x1000 2 1 && printf 'f\0\xc3\xc3'
		le 4 1 64 && le 8 200 0 0x2000 0x1000 0x2000 2 1
		le 4 3 16 && le 8 300
	} >seeds/jit/dump
}

# For each version: calls, samples that are read at once and late, and a write during a read.
seed_python() {
	local version
	for version in 0 1 2; do
		put "seeds/python/$version" "\x0$version"'\0\x01\0\x06\x03\0\x04\0\x02\x03\x03\0\x04\x10\x03\0\x04\x09\x03\0\x01\0\0\x03\x04\x22\x03\0\x06\x01\x04\0\x01\x11\0\x01\x01\x20\0'
	done
	printf '%s\n' 'char state[1024] __attribute__((section(".PyRuntime"))) = "xdebugpy\xf0\0\x0d\x03";
int _PyEval_EvalFrameDefault(int code) { return state[code]; }' |
		cc -O1 -Wl,-z,noseparate-code -shared -fPIC -x c - -o seeds/elf/python
}

seed_events() {
	local pmu type=4
	for pmu in cpu_core cpu_atom uncore_imc_0 uncore_imc_1; do
		put "sysfs/$pmu/type" $((type++))
		put "sysfs/$pmu/$([[ $pmu == cpu* ]] && echo cpus || echo cpumask)" $((type % 2))
		put "sysfs/$pmu/format/event" config:0-7,32-35
		put "sysfs/$pmu/format/ldlat" config1:0-15
		put "sysfs/$pmu/events/reads" event=0xcd,ldlat=3
		put "sysfs/$pmu/events/reads.scale" 6.1e-5
	done
	put tracefs/events/sched/sched_switch/id 7
	put seeds/events/names '{cycles,instructions}:u,L1-dcache-load-misses:kpp,r1a8,default'
	put seeds/events/terms 'cpu_core/event=0x3c,ldlat,name=x,period=9/u,imc/reads/,sched:sched_*'
	put seeds/events/config '{"core": {"events": ["cycles", ["instructions", "mine"]],
"custom_events": [{"type": 4, "config": ["0x53", "1"], "name": "mine"}]},
"uncore": {"events": ["uncore_imc/reads"], "custom_events": [{"config": ["0x4"], "name": "uncore_imc/x"}]}}'
}

make_seeds() {
	seed_objects || return
	seed_perf &
	seed_recordings
	seed_text
	seed_summed
	seed_pprof
	seed_jit
	seed_python
	seed_events
	wait
	find seeds -type f -empty -delete
}
