# Usage: record.bash OLD_PROGRAMS NEW_PROGRAMS
#
# Records each workload with both builds, and with perf, into ./files. The workloads are built in
# ./work and must stay there, since the readers take names from them. The last thing written is
# ./left-out, which says what this machine could not make.
set -euo pipefail

FILES=$PWD/files
WORKLOAD_CACHE=$PWD/work
BENCH=$ROOT/tests/bench/workloads
NOBODY=65534
# shellcheck source=tests/support/workloads.bash
source "$ROOT/tests/support/workloads.bash"
unset DEBUGINFOD_URLS

left_out=()

# have PROGRAM: notes the lack of one.
have() {
	command -v "$1" >/dev/null && return
	left_out+=("the inputs that need $1")
	return 1
}

build_workloads() {
	local name
	for name in churn counted inlined_spin ledger marked_stack service three_jobs wait_scenes \
		names/{compiler,loader,templates,work} ../bench/workloads/{inlined,storm}; do
		build_workload "$name"
	done
	build_workload call_chains -DWITH_DLOPEN -ldl
	build_workload call_chains_bare -O0 -nostdlib -static -fno-stack-protector -fno-omit-frame-pointer
	build_workload -o first.so call_chains_plugin -shared -fPIC
	build_workload -o second.so call_chains_plugin -shared -fPIC -DENTRY=second_plugin -DFRAME_SIZE=900
	build_workload hostile -fPIE -pie -fuse-ld=bfd
	build_workload names/stubs -fno-builtin
	build_workload -o work.so names/work -shared -fPIC
	build_workload -o stripped names/work -s
	build_workload shifts -O1
	build_workload stack_gap -O1 -fomit-frame-pointer -fno-stack-clash-protection
	build_workload timed_waits -fno-omit-frame-pointer
	build_workload waiter -O1 -fno-omit-frame-pointer
	if have /usr/lib32/ld-linux.so.2; then
		build_workload call_chains_i386 -m32 -fno-PIE -no-pie -nostdlib -fno-stack-protector \
			/usr/lib32/libc.so.6
	fi
	if have go; then
		GOCACHE=$PWD/go-cache go build -o work-go "$WORKLOADS/names/work.go"
		GOCACHE=$PWD/go-cache go build -o call_chains-go "$WORKLOADS/call_chains.go"
		rm -r go-cache
	fi
	! have rustc || rustc --edition 2021 -O -g -o work-rust "$WORKLOADS/names/work.rs"
	! have javac || javac -d . "$WORKLOADS/names/Work.java"
}

# record NAME ARGUMENT...: with the recorder of $build.
record() {
	"./$build/flamerec-record" -q -o "$FILES/$build-$1.frec" "${@:2}"
}

# record_if_there NAME PROGRAM ARGUMENT...
record_if_there() {
	! have "$2" || record "$1" -F 299 -- "${@:2}"
}

# record_jit NAME COMMAND...: also removes the perf map that COMMAND leaves in /tmp.
record_jit() {
	# shellcheck disable=SC2016 # The inner shell expands these.
	record "$1" -F 299 -- sh -c 'echo $$ >pid && exec "$@"' sh "${@:2}"
	rm -f "/tmp/perf-$(<pid).map"
}

record_attached() {
	rm -f ready
	./service pair &
	local service=$!
	until [[ -e ready ]]; do
		kill -0 $service
		sleep 0.01
	done
	record attached -p $service -- sh -c "kill -USR1 $service && sleep 0.5"
	wait $service
}

record_as_nobody() {
	if ((EUID != 0)); then
		left_out+=("what only root can record")
		return
	fi
	setpriv --reuid=$NOBODY --regid=$NOBODY --clear-groups "./$build/flamerec-record" -q -o - -- \
		sh -c './timed_waits lock >/dev/null' >"$FILES/$build-nobody.frec"
}

record_rotation() {
	"./$build/flamerec-record" -q --rotate 150ms -o "$build-part.frec" -- ./shifts 30
	local parts=("$build"-part-*.frec)
	cat "${parts[@]}" >"$FILES/$build-rotated.frec"
	cp "${parts[0]}" "$FILES/$build-rotated-first.frec"
	cp "${parts[1]}" "$FILES/$build-rotated-second.frec"
	record last --last 200ms -- ./shifts 30
}

record_workloads() {
	local wakers=(--wakers)
	((EUID == 0)) || wakers=()
	record wakers "${wakers[@]}" --count page-faults,context-switches -I 50ms -- ./ledger
	record group -e '{cpu-clock,page-faults},minor-faults' -- ./counted fork 2 300
	record counters --no-samples --count default -I 100ms -- ./counted churn 200
	record routes -- ./call_chains spin 15 plain recursion callback allocation realignment huge wide \
		bottomless signalled alternate vdso binding thread vforking framed frameless jit raw reload
	record bare --call-graph fp -- ./call_chains_bare
	record churn -- ./churn 30 1 /bin/true
	record inlined-spin --no-sched -- ./inlined_spin
	record marked-stack -- env MARKER=marker ./marked_stack
	record stack-gap -- ./stack_gap
	record three-jobs --call-graph none -F 299 -- ./three_jobs
	record lock -- ./timed_waits lock
	record pool -c 2000000 -- ./timed_waits pool
	record chain "${wakers[@]}" -- ./wait_scenes chain
	record causes -- ./wait_scenes causes
	record wake "${wakers[@]}" -- ./waiter wake
	record storm -- ./storm
	record templates -- ./templates
	record inlined -F 199 -- ./inlined 300
	cp work.so deleted.so
	record work -- sh -c './work 30; ./stripped 30; ./stubs; ./loader memfd ./deleted.so'
	record_jit jit-map ./compiler map
	record_jit jit-dump ./compiler dump reuse
	record_jit hostile ./hostile dump noise
	record_if_there i386 ./call_chains_i386
	record_if_there go ./work-go
	record_if_there go-routes ./call_chains-go
	record_if_there rust ./work-rust
	record_if_there python /usr/bin/python3 "$WORKLOADS/names/work.py"
	record_if_there interpret /usr/bin/python3 "$BENCH/interpret.py"
	record_if_there query sqlite3 :memory: -init /dev/null ".read \"$BENCH/query.sql\""
	record_if_there compile g++ -fsyntax-only "$BENCH/compile.cpp"
	! have node || record_jit node node --perf-basic-prof "$WORKLOADS/names/work.js"
	! have javac || record_jit java java -XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions \
		-XX:+DumpPerfMapAtExit Work
	record_attached
	record_as_nobody
	record_rotation
}

# perf mounts tracefs when it wants it, and would leave it mounted.
private_perf() {
	if ((EUID == 0)); then
		HOME=$PWD unshare --mount --propagation private perf "$@"
	else
		HOME=$PWD perf "$@"
	fi
}

# record_with_perf NAME ARGUMENT...: makes perf.data, and the text of perf script.
record_with_perf() {
	private_perf record -q -N --no-bpf-event -o "$FILES/perf-$1.data" "${@:2}"
	private_perf script --no-inline --show-switch-events -i "$FILES/perf-$1.data" >"$FILES/perf-$1.txt"
}

make_perf_inputs() {
	local switches=(-e sched:sched_switch)
	((EUID == 0)) || switches=()
	record_with_perf fp -e cpu-clock -F 499 -g -- ./timed_waits syscalls
	record_with_perf dwarf -e cpu-clock -F 199 --call-graph dwarf,4096 -- ./templates
	record_with_perf sched -e cpu-clock/freq=499/ "${switches[@]}" --switch-events --sample-cpu -g \
		-- ./timed_waits lock
	record_with_perf flat -z -e cpu-clock,page-faults -F 499 -- ./work 30
	private_perf record -q -N --no-bpf-event -e cpu-clock -F 499 -g -o - -- \
		sh -c './waiter nap >/dev/null; ./work 30 >/dev/null' >"$FILES/perf-pipe.data"
	gzip <"$FILES/perf-fp.data" >"$FILES/perf-fp.data.gz"
	iconv -t UTF-16 <"$FILES/perf-sched.txt" >"$FILES/perf-sched.utf16"
	spoil perf-fp.data
	spoil perf-fp.txt
}

make_folded_inputs() {
	old/flamerec-collapse --all "$FILES/old-wakers.frec" >"$FILES/cpu.folded"
	old/flamerec-collapse --wall "$FILES/old-wakers.frec" >"$FILES/wall.folded"
	old/flamerec-collapse --diff "$FILES"/{old,new}-routes.frec >"$FILES/two-weights.folded"
	printf '%s\n' 'main;größe;漢字 2.5' 'main;a <b> & "c" 0.25' 'no weight' 'main;😀 7' >"$FILES/odd.folded"
	{ printf '\xfe\xff' && iconv -f UTF-8 -t UTF-16BE "$FILES/odd.folded"; } >"$FILES/odd.utf16"
	gzip <"$FILES/wall.folded" >"$FILES/wall.folded.gz"
	! have zstd || zstd -q <"$FILES/cpu.folded" >"$FILES/cpu.folded.zst"
	spoil wall.folded.gz
}

# spoil NAME: makes one copy of an input that is cut short, and one with bytes overwritten.
spoil() {
	local size
	size=$(stat -c %s "$FILES/$1")
	head -c $((size * 2 / 3)) "$FILES/$1" >"$FILES/cut-$1"
	cp "$FILES/$1" "$FILES/damaged-$1"
	printf '\xff%.0s' {1..64} | dd of="$FILES/damaged-$1" bs=1 seek=$((size / 2)) conv=notrunc status=none
}

rm -rf files work
mkdir -m 755 files work
cd work
# An ordinary user may be unable to reach the programs where they were built.
cp -r "$1" old
cp -r "$2" new
# Only a failure shows what the workloads and the recorders print.
exec 3>&2 >log 2>&1
trap '(($? == 0)) || tail -n 20 log >&3' EXIT
set -x

build_workloads
for build in old new; do
	record_workloads
	spoil "$build-rotated.frec"
	spoil "$build-wakers.frec"
done
make_folded_inputs
! have perf || make_perf_inputs
for what in "${left_out[@]}"; do
	echo "LEFT OUT $what"
done | sort -u >../left-out
