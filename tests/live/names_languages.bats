#!/usr/bin/env bats
# The names of compiled languages other than C.

load helpers
load names

setup() {
	common_setup
	require_perf
}

@test "C++ names keep template arguments, and drop parameters and return types" {
	require_tool c++
	build_workload names/templates
	record_work ./templates
	fold
	assert_time heavy ';main;shapes::Grid<float, 3>::fill;shapes::Grid<float, 3>::touch(;|$)'
	assert_time light ';main;shapes::call<void \(int\)>(;|$)'
	fold --no-demangle
	assert_time heavy ';main;_ZNK6shapes4GridIfLi3EE4fill'
}

# record_rust MANGLING
record_rust() {
	require_tool rustc
	# Which of the two is the default, and so needs no unstable option, depends on the release.
	RUSTC_BOOTSTRAP=1 rustc --edition 2021 -O -g -Z unstable-options \
		-C "symbol-mangling-version=$1" "$WORKLOADS/names/work.rs"
	record_work ./work
	fold
	assert_time light ';work::main;<u8 as work::Shape>::draw;work::spin(;|$)'
}

@test "Rust's legacy names lose their hash" {
	record_rust legacy
	assert_time heavy ';work::main;work::Grid<T>::fill;work::spin(;|$)'
}

@test "Rust's v0 names keep their type arguments" {
	record_rust v0
	assert_time heavy ';work::main;<work::Grid<f32>>::fill;work::spin(;|$)'
}

# record_go FLAG...
record_go() {
	require_tool go
	GOPATH=$PWD/path GOPROXY=off GOFLAGS='' go build -o work "$@" "$WORKLOADS/names/work.go"
	record_work ./work
	fold
	assert_time heavy ';runtime\.main;main\.main;main\.\(\*grid\)\.fill(;|$)'
	assert_time light ';runtime\.main;main\.main;main\.draw(;|$)'
}

@test "Go has names and inline frames" {
	record_go
	assert_time heavy ';main\.\(\*grid\)\.fill;main\.\(\*grid\)\.touch(;|$)' 35
}

@test "stripped Go is named from the runtime's own table" {
	record_go -ldflags '-s -w'
	record_go -ldflags '-s -w' -buildmode pie
}
