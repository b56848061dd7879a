# Shared by the tests in which the recorder's first read of a program's CFI takes very long.

# record_from_slow_disk [RUNNER]: the read lasts until the program has given several rings' worth of
# samples. Leaves flamerec.frec, and the program's own figures in `measured`.
record_from_slow_disk() {
	require_tool readelf
	cc -O1 -D_GNU_SOURCE -shared -fPIC "$ROOT/tests/live/hostile/slow_disk.c" -o slow_disk.so
	build_workload -o slow names/turns
	local offset
	offset=$(readelf -lW slow | awk '$1 == "GNU_EH_FRAME" { print $2 }')
	"$@" env LD_PRELOAD="$PWD/slow_disk.so" SLOW_OFFSET="$offset" \
		flamerec-record -q --no-sched -m 512K -- ./slow 80 >measured
}
