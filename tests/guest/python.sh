# shellcheck shell=dash
# guests: arm64
# Python's frames on arm64, and in a recording of the whole machine.

on_host() {
	local packages version
	# shellcheck source=scripts/lib/prelude.bash
	. "$ROOT/scripts/lib/prelude.bash"
	# shellcheck source=scripts/lib/debian.bash
	. "$ROOT/scripts/lib/debian.bash"
	case $(debian_release) in
	bookworm) version=3.11 ;;
	trixie) version=3.13 ;;
	*) skip "does not know which Python Debian $(debian_release) has" ;;
	esac
	packages=$(debian_unpack "$(debian_release)" "$GUEST_ARCH" "python$version-minimal" \
		"libpython$version-minimal" libexpat1 zlib1g) || skip "$packages"
	mkdir -p bin lib
	cp "$packages/usr/bin/python$version" bin/python3
	cp -r "$packages/usr/lib/python$version" lib
	find "$packages" \( -name libz.so.1 -o -name libexpat.so.1 \) -exec cp -L {} lib \;
	cp "$ROOT"/tests/workloads/python/*.py .
	# The host compiles the modules that they import far sooner than the guest would.
	[ ! -x "/usr/bin/python$version" ] ||
		PYTHONHOME=$PWD "/usr/bin/python$version" -S -c 'import call_graph, waits'
}

use_python() {
	export LD_LIBRARY_PATH="$PWD/lib" PYTHONHOME="$PWD"
}

test_record_python_with_the_whole_machine() {
	use_python
	flamerec record -q -a -o /out/python-machine.frec -- bin/python3 -S call_graph.py 10
}

test_record_python_as_an_ordinary_user() {
	use_python
	set_sysctl kernel.perf_event_paranoid 2
	as_nobody flamerec record -q -- sh -c \
		'bin/python3 -S call_graph.py 4; bin/python3 -S waits.py sleep' >/out/python-user.measured
	cp flamerec.frec /out/python-user.frec
}

# examine NAME: makes that recording the one that the checks read.
examine() {
	# shellcheck source=tests/support/python_checks.sh
	. "$ROOT/tests/support/python_checks.sh"
	mkdir "$1"
	cd "$1" || return
	cp "../$1.frec" flamerec.frec
}

host_test_a_recording_of_the_whole_machine_has_the_call_graph() {
	examine python-machine
	assert_call_graph 150
	assert_callback_in_place
}

host_test_an_ordinary_user_gets_the_call_graph_and_a_sleep() {
	examine python-user
	cp ../python-user.measured measured
	assert_call_graph 60
	assert_unprivileged_waits take_nap
}
