#!/usr/bin/env bats
# Copies for bug reports: flamerec report -o OUT.frec, with and without --redact.

load helpers

# Builds and records a program whose source, binary and arguments all have something to hide.
record_private_program() {
	require_perf
	mkdir "hidden source" "hidden bin"
	cp "$WORKLOADS/inlined_spin.c" "hidden source/"
	${CC:-cc} -O2 -g "$PWD/hidden source/inlined_spin.c" -o "hidden bin/app"
	flamerec record -q -- "hidden bin/app" --password=hidden-argument
}

@test "a copy gives the same output once the program and its debug info are gone" {
	record_private_program
	flamerec report -o packed.frec
	local flags variants=(--on-cpu --lines --no-inline '--wall --tid --no-demangle')
	for flags in "${variants[@]}"; do
		# shellcheck disable=SC2086 # Some are several flags.
		flamerec collapse $flags >"before$flags"
	done
	assert_share ';outer_loop;inner_loop' before--on-cpu 80
	rm -r "hidden source" "hidden bin"
	refute_matches "$(flamerec collapse)" inner_loop
	for flags in "${variants[@]}"; do
		# shellcheck disable=SC2086
		flamerec collapse --strict $flags packed.frec | cmp - "before$flags"
	done
	assert_equal "$(stat -c %a packed.frec)" 600
}

@test "a redacted copy holds no host, user, argument or directory" {
	require_tool zstd
	record_private_program
	flamerec report -o packed.frec
	flamerec report --redact -o redacted.frec
	zstd -dc packed.frec >packed
	zstd -dc redacted.frec >redacted
	local secret
	for secret in "hidden source" "hidden bin" hidden-argument "$PWD"; do
		grep -qaF "$secret" packed
		assert_equal "$(grep -caF "$secret" redacted)" 0
	done
	# As whole strings, since either may be part of a function's name.
	for secret in "$(uname -n)" "$(id -un)"; do
		grep -qazxF "$secret" packed
		assert_equal "$(grep -cazxF "$secret" redacted)" 0
	done
	assert_equal "$(grep -caE '/(usr|lib|tmp|home)/' redacted)" 0
	flamerec collapse --lines redacted.frec | cmp - <(flamerec collapse --lines)
}

@test "a redacted copy does not quote a pasted prompt" {
	require_tool zstd
	printf '%s\n' 'someone@somewhere:~$ ./app --token=hidden' 'app;main 4' >folded
	flamerec report --redact folded -o redacted.frec
	assert_equal "$(zstd -dc redacted.frec | grep -caE 'someone|somewhere|hidden')" 0
	assert_matches "$(flamerec collapse redacted.frec 2>&1)" 'could not be read.*line 1$'
}

@test "a redacted copy holds no directory of Windows, and keeps PHP's namespaces" {
	cat >folded <<-'END'
		C:\Users\hidden\python.exe;a (C:\Users\hidden one\a.py:1) 1
		app;b (c:/Users/hidden/b.py:2);c (\\hidden\share\c.cs:3);d (..\hidden\d.cs) 1
		app;e (hidden\src\e.cpp:5);f (\\?\D:\hidden\f.py);g file:///C:/hidden/g.js:7 1
		app;h (/c/hidden\hidden\h.py);i (%APPDATA%\hidden\i);\Device\hidden\j.dll!run 1
		php;App\Http\Kernel::handle;\App\run;App\Job::run (C:\hidden\Job.php:9) 1
	END
	flamerec report --redact folded -o redacted.frec
	flamerec collapse redacted.frec | diff - <(
		cat <<-'END'
			app;b (b.py:2);c (c.cs:3);d (d.cs) 1
			app;e (e.cpp:5);f (f.py);g file:g.js:7 1
			app;h (h.py);i (i);j.dll!run 1
			php;App\Http\Kernel::handle;\App\run;App\Job::run (Job.php:9) 1
			python.exe;a (a.py:1) 1
		END
	)
}

@test "a copy of several recordings is whole, and their times hold in any order" {
	require_perf
	require_tool jq
	flamerec record -q -o early.frec -- sleep 0.05
	flamerec record -q -o late.frec -- sleep 0.1
	local figures='[.recording.duration_ns, (.threads[] | .tid, .start_ns, .life_ns)]'
	flamerec report late.frec early.frec -o both.frec
	flamerec report --view threads early.frec late.frec -o ordered.json
	flamerec report --view threads late.frec early.frec -o reversed.json
	flamerec report --view threads --strict both.frec -o copy.json
	assert_equal "$(jq -c "$figures" reversed.json)" "$(jq -c "$figures" ordered.json)"
	assert_equal "$(jq -c "$figures" copy.json)" "$(jq -c "$figures" ordered.json)"
}

@test "a copy is merged and filtered, from files and pipes" {
	require_kernel_perf
	build_workload timed_waits
	flamerec record -q --wakers -o a.frec -- ./timed_waits lock >/dev/null
	flamerec record -q --wakers -o b.frec -- ./timed_waits contend >/dev/null
	local weight filters=(--time '100ms,1m' --comm 'worker,first' --exclude '^nap$')
	flamerec report "${filters[@]}" a.frec - -o both.frec <b.frec
	for weight in --on-cpu --off-cpu; do
		flamerec collapse $weight both.frec |
			diff - <(flamerec collapse $weight "${filters[@]}" a.frec b.frec)
	done
	assert_matches "$(flamerec collapse --wakers both.frec)" ';release_lock;.*;holder '
	run flamerec report --comm nobody a.frec -o none.frec
	assert_status 1
	[[ ! -e none.frec ]]
}
