# shellcheck shell=dash
# guests: amd64 amd64-5.10 arm64
# Each guest is the machine that the other tests take it for.

on_host() {
	build_workload perf_probe
}

test_runs_the_expected_kernel() {
	case $GUEST in
	amd64) assert_equal "$(uname -m) $(nproc)" 'x86_64 2' ;;
	amd64-5.10) assert_matches "$(uname -rm)" '^5\.10\..* x86_64$' ;;
	arm64) assert_matches "$(ls /sys/bus/event_source/devices)" '^armv8_' ;;
	esac
}

test_lets_an_ordinary_user_sample_at_paranoid_2() {
	assert_equal "$(as_nobody id -u)" 65534
	set_sysctl kernel.perf_event_paranoid 2
	as_nobody ./perf_probe user
	run as_nobody ./perf_probe kernel
	assert_status 1
}

test_starts_each_test_with_debians_settings() {
	assert_equal "$(sysctl -n kernel.perf_event_paranoid)" 3
	run as_nobody ./perf_probe user
	assert_status 1
	./perf_probe kernel
}
