# A newcomer's first command.

load helpers
load checkout

setup() {
	common_setup
	[[ -z $("$ROOT/scripts/install-deps" --list build) ]] || skip "it would install packages"
	require_tool python3
	build_workload confine
	copy_checkout checkout
}

# The page keeps its data compressed.
assert_page_names() {
	python3 - "$@" <<-'EOF'
		import base64, re, sys, zlib
		blocks = re.findall(r'octet-stream" id="data-[^>]*>([^<]*)', open("flame.html").read())
		data = b"".join(zlib.decompress(base64.b64decode(block + "==")) for block in blocks)
		sys.exit(" ".join(name for name in sys.argv[1:] if name.encode() not in data) or 0)
	EOF
}

@test "the built-in example is stripped, and its graph shows both running and waiting" {
	require_perf
	require_tool readelf
	run -0 checkout/scripts/quickstart
	assert_matches "$output" "open $PWD/flame.html"
	refute_matches "$(readelf -SW checkout/build/example)" '\.symtab|\.debug_'
	assert_page_names sort_rows checksum query_backend

	flamerec collapse >running
	assert_share ';serve_requests;(query_backend|parse_rows|sort_rows|write_journal)' running 90
	flamerec collapse --off-cpu >waiting
	assert_at_least "$(weight ';serve_requests;query_backend' waiting)" 1
}

@test "a given command is recorded, even one that fails" {
	require_perf
	build_workload marked_stack
	run -0 checkout/scripts/quickstart -- sh -c 'MARKER=x ./marked_stack; exit 3'
	assert_matches "$output" 'ended with status 3'
	assert_page_names hold_marker
}

@test "a command that does not exist gives no graph" {
	require_perf
	run -127 checkout/scripts/quickstart -- ./no-such-program
	[[ ! -e flame.html ]]
}

@test "where perf events are refused, it says how to allow them and draws the bundled example" {
	local error
	echo mine >flamerec.frec
	for error in EPERM EACCES ENOSYS; do
		rm -f flame.html
		run -0 ./confine $error checkout/scripts/quickstart
		assert_matches "$output" 'docker run --cap-add PERFMON|sudo sysctl kernel.perf_event_paranoid=2'
		assert_matches "$output" 'nothing was recorded here: this is a bundled recording'
		assert_page_names sort_rows checksum query_backend
	done
	assert_equal "$(<flamerec.frec)" mine
}

@test "a given command that cannot be recorded is not run, and that is a failure" {
	run -1 ./confine EPERM checkout/scripts/quickstart -- touch ran
	assert_matches "$output" 'touch was not run'
	[[ ! -e ran ]]
}

@test "the bundled recording is whole, and holds no path" {
	require_tool zstd
	flamerec collapse --strict "$ROOT/scripts/example.frec" >running
	assert_share ';serve_requests;(query_backend|parse_rows|sort_rows|write_journal)' running 90
	assert_equal "$(zstd -dc "$ROOT/scripts/example.frec" | grep -caE '/(usr|lib|tmp|home|root)/')" 0
}

@test "an ordinary user on a kernel that forbids profiling is told what to do" {
	require_nobody
	require_mount_namespace
	chown -R "$NOBODY" checkout
	for paranoid in 3 4; do
		# A plain file covers the setting, for this command alone.
		echo $paranoid >setting
		rm -f flame.html
		run -1 unshare --mount sh -ec "
			mount --bind setting /proc/sys/kernel/perf_event_paranoid
			HOME=\$PWD setpriv --reuid=$NOBODY --regid=$NOBODY --clear-groups \
				checkout/scripts/quickstart -- ls 'a b'"
		assert_matches "$output" "perf_event_paranoid is $paranoid"
		assert_matches "$output" "quickstart --sudo -- 'ls' 'a b'"
		assert_matches "$output" 'sudo sysctl kernel.perf_event_paranoid=2'
		assert_page_names checksum
	done
}
