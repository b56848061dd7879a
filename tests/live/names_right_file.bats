#!/usr/bin/env bats
# Names come from the very file that was mapped, wherever it is and whatever took its place.

load helpers
load names

setup() {
	common_setup
	require_perf
}

# attach_to_replaced RUNNER FLAG...: attaches to a program whose file is now another build.
attach_to_replaced() {
	rm -f work go flamerec.frec
	build_workload names/work "${@:2}"
	"$1" sh -c 'echo "pid $$" && exec ./work 100 go' >measured 3>&- &
	wait_until grep -q pid measured
	wait_until grep -qx work "/proc/$(measured_total pid)/comm"
	rm work
	build_decoy work "${@:2}"
	"$1" flamerec-record -q --no-sched -p "$(measured_total pid)" 3>&- &
	wait_until test -s flamerec.frec
	touch go
	wait
	fold
	assert_work_named
	refute_matches "$(<folded)" decoy
}

teardown() {
	touch go
	common_teardown
}

@test "a program that was replaced before the recorder attached keeps its names" {
	attach_to_replaced env
	assert_matches "$(<warnings)" '/work is not from the build that was recorded'
}

@test "the same with no build id" {
	attach_to_replaced env -Wl,--build-id=none
}

@test "the same for an ordinary user" {
	require_nobody
	attach_to_replaced as_nobody
}

@test "a program that is overwritten between two runs has the names of each" {
	local flag
	for flag in -Wl,--build-id -Wl,--build-id=none; do
		build_workload names/work "$flag"
		build_decoy decoy "$flag"
		record_work sh -c './work && cat decoy >work && ./work >decoy.measured'
		fold
		assert_work_named
		mv decoy.measured measured
		assert_time heavy ';heavy_decoy;outer_step;inner_decoy(;|$)'
	done
}

# assert_loaded_named RUNNER MODE
assert_loaded_named() {
	build_workload names/loader
	build_workload -o work.so names/work -shared -fPIC
	"$1" flamerec-record -q --no-sched -- ./loader "$2" work.so >measured
	fold
	assert_work_named
}

@test "a library in a memfd and a deleted library are named" {
	assert_loaded_named env memfd
	assert_loaded_named env unlink
}

@test "the same without privileges, while the process holds them open" {
	require_nobody
	assert_loaded_named as_nobody memfd
	assert_loaded_named as_nobody unlink
}

@test "a container's program is not taken for the host's at the same path" {
	require_containers
	build_workload names/work
	mkdir app
	build_decoy app/work
	in_container 'mount -t tmpfs none app && cp work app/ && app/work'
	fold
	assert_work_named
	refute_matches "$(<folded)" decoy
}

@test "a program in another root is named from that root's debug files" {
	require_containers
	build_workload names/work -static
	split_debug work
	mkdir root
	file_by_build_id work.debug root/usr/lib/debug
	mv work root/
	record_work chroot root /work
	mv root image
	fold
	assert_work_named
	fold --symfs image
	assert_work_inlined
}

@test "a container's processes that live for milliseconds are named, with few descriptors" {
	require_containers
	# Lazy binding runs the PLT's first entry, which has no name in any file.
	build_workload names/work -Wl,-z,now
	mkdir app
	# Each copy is a module of its own, and there are more of them than descriptors.
	ulimit -n 256
	# shellcheck disable=SC2016 # For the container's shell.
	in_container 'mount -t tmpfs none app
		for n in $(seq 300); do cp work app/$n && app/$n 1; done'
	fold
	assert_time heavy ';run_work;heavy_work(;|$)' 25
	refute_matches "$(<folded)" ';[0-9]+\+0x'
}

@test "a container's program is named when the container has ended before the recorder looks" {
	require_containers
	build_workload names/work
	build_decoy first
	mkdir app
	mkfifo gate
	flamerec-record -q --no-sched -- unshare --mount --pid --fork sh -ec 'mount -t tmpfs none app
		cp work app/ && ./first 5 >/dev/null && read -r _ <gate && app/work 30' >measured 3>&- &
	local recorder=$! container
	wait_until has_recorded first
	container=$(pgrep -P $recorder)
	kill -STOP $recorder
	echo >gate
	wait_until grep -q '^State:.*zombie' "/proc/$container/status" || true
	kill -CONT $recorder
	wait $recorder
	fold
	assert_work_named
}

@test "a FIFO in place of a program or its debug file blocks neither recorder nor reader" {
	build_workload names/work
	split_debug work
	objcopy --add-gnu-debuglink=work.debug work
	rm work.debug
	mkfifo work.debug
	timeout 60 flamerec-record -q --no-sched -- ./work >measured
	fold
	assert_work_unnamed
	rm work
	mkfifo work
	fold
	assert_time heavy '^work;' 70
}

@test "a huge program and a huge debug file are not read whole" {
	build_workload names/work -Wl,--build-id=none
	cp work work.debug
	objcopy --strip-debug --add-gnu-debuglink=work.debug work
	truncate -s 1T work work.debug || skip "needs sparse files"
	timeout 60 flamerec-record -q --no-sched -- ./work >measured
	fold
	assert_work_named
}
