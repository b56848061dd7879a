# A real recording, cut at every byte and with bits flipped, through the loader of the readers.

load helpers

# It has three chunks, and is small enough to be read once for each of its bytes.
RECORDING=$ROOT/tests/data/format-1/x86_64-jit.frec

setup_file() {
	make -s -C "$ROOT" BUILD="${BUILD:-build}" "${BUILD:-build}/tests/damage"
}

@test "a cut at any byte gives every whole chunk before it, and a warning" {
	"$BUILD_DIR/tests/damage" cut "$RECORDING" >said || fail "$(cat said)"
	sed 's/^/# /' said >&3
}

@test "a flipped bit is always reported, and costs one chunk" {
	"$BUILD_DIR/tests/damage" flip "$RECORDING" >said || fail "$(cat said)"
	sed 's/^/# /' said >&3
}

@test "the warning about damage says what was lost, and --strict fails" {
	cp "$RECORDING" flamerec.frec
	local first_size
	first_size=$(od -An -tu4 -j32 -N4 flamerec.frec)
	printf XXXX | dd of=flamerec.frec bs=1 seek=$((24 + 24 + first_size + 24)) conv=notrunc status=none
	run --separate-stderr flamerec collapse --wall
	assert_status 0
	# shellcheck disable=SC2154 # `run` sets it.
	assert_matches "$stderr" 'damaged'
	echo "# $stderr" >&3
	run flamerec report --strict
	assert_status 1
}

@test "a path inside a recording that has become a FIFO or a device is not opened" {
	require_perf
	require_tool strace
	build_workload three_jobs
	flamerec record -q -- ./three_jobs
	local make_special
	for make_special in mkfifo 'ln -s /dev/zero' mkdir; do
		rm -r three_jobs
		$make_special three_jobs
		timeout 20 strace -f -o calls -e trace=openat flamerec collapse --lines >folded
		assert_share ';main' folded 50
		assert_matches "$(<calls)" 'three_jobs", [A-Z_|]*O_PATH'
		refute_matches "$(grep -v O_PATH calls)" 'three_jobs"'
	done
}
