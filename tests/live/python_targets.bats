# Python's frames wherever the interpreter is: attached to, in threads and children, in a container,
# and inside another program. These use the distribution's Python, which is stripped.
# shellcheck disable=SC2154 # python_setup and use_python set $python.

load helpers
load python

setup() {
	python_setup
	names=$("$python" -c 'import sys; print("bare" if sys.version_info < (3, 11) else "qualified")')
}

@test "an ordinary user gets the call graph" {
	require_nobody
	AS=as_nobody record_python call_graph.py 30
	assert_call_graph 400 "$names"
}

@test "after attaching" {
	attach_to_python call_graph.py 30
	assert_call_graph 400 "$names"
}

@test "threads, and children by fork, multiprocessing and exec" {
	local name
	record_python family.py
	for name in in_{thread_a,thread_b,fork,forked,spawned,exec}; do
		python_chains --comm "$name" >chains
		assert_at_least "$(total_weight chains)" 50
		assert_share ";$name;work(;spin|;name_thread.*)?\$" chains 90
		python_chains --comm "$name" >>all
	done
	assert_share '^in_thread_.;[^;]*_bootstrap;[^;]*_bootstrap_inner;[^;]*run;in_thread_.;|^in_(fork|forked|spawned|exec);<module>;' \
		all 95
	# A forked child goes on in its parent's frames.
	assert_at_least "$(weight '^in_fork;<module>;play;fork;in_fork;work' all)" 50
}

@test "in a container, under a name and a path that only it has" {
	require_mount_namespace
	unshare --pid --fork --mount-proc true || skip "needs PID namespaces"
	mkdir inside
	# shellcheck disable=SC2016 # The inner shell expands it.
	ahead flamerec-record -q -- unshare --mount --pid --fork --mount-proc sh -ec '
		mount -t tmpfs none inside
		cp "$0" inside/app
		mv ./*.py inside
		PYTHONHOME=/usr exec inside/app inside/call_graph.py 30' "$python"
	assert_call_graph 400 "$names"
}

@test "a program that embeds libpython has its own functions outside the script's" {
	local libraries
	libraries=$(pkg-config --libs python3-embed) || skip "needs python3-dev"
	# shellcheck disable=SC2086 # A list of flags.
	build_workload python/embedder $libraries
	assert_matches "$(ldd embedder)" libpython3
	PYTHONHOME=/usr python=./embedder record_python call_graph.py 30
	assert_call_graph 400 "$names"
	flamerec collapse --no-inline --comm methods,callback >folded
	assert_share ';main;run_script;Py_BytesMain;.*;<module> \(call_graph\.py\);' folded 95
}

@test "a wholly static and stripped interpreter" {
	local archive
	archive=$(cc -print-file-name="lib$(basename "$(realpath "$python")").a")
	[[ $archive == /* ]] || skip "needs python3-dev"
	build_workload python/embedder -static -s "$archive" -lexpat -lz -lm 2>linked ||
		skip "cannot link $archive: $(tail -n 2 linked | xargs)"
	PYTHONHOME=/usr python=./embedder record_python call_graph.py 30
	assert_call_graph 400 "$names"
}

@test "each rotated file names its Python functions by itself" {
	local file checked=0
	record_python --rotate 100ms -- call_graph.py 20
	for file in flamerec-*Z.frec; do
		python_chains --comm methods,generators,coroutines,decorator,callback,recursion \
			"$file" >chains 2>/dev/null
		(($(total_weight chains) >= 10)) || continue
		assert_share ';leaf$' chains 80
		checked=$((checked + 1))
	done
	assert_at_least $checked 3
}

@test "--no-python leaves only the C frames" {
	record_python --no-python -- call_graph.py 10
	flamerec collapse --no-inline --wall >folded
	refute_matches "$(<folded)" '\.py\)'
	flamerec collapse --no-inline --comm methods >folded
	assert_share ';_PyEval_EvalFrameDefault' folded 90
}
