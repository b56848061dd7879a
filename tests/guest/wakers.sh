# shellcheck shell=dash
# Wakers that only a system-wide event sees, and kernels that report a waking twice.

on_host() {
	build_workload waiter -O1
}

test_blames_a_timer_on_the_interrupt_and_not_on_the_busy_task() {
	taskset 1 sh -c 'while :; do :; done' &
	flamerec record -q --wakers=all -- taskset 1 ./waiter nap
	kill $!
	flamerec collapse --wakers | grep ';long_sleep;.*\[sleeping\]' >folded
	assert_share ';--;.*hrtimer.*;\[interrupt\]$' folded 99
}

test_names_a_waker_outside_the_target() {
	mkfifo bell
	# shellcheck disable=SC2016 # The inner shell expands it.
	sh -c 'exec 3>bell; until grep -qs pipe_read /proc/$(pidof head)/stack; do sleep 0.05; done
		echo >&3; sleep 60; exit' &
	flamerec record -q --wakers=all -- head -n 1 bell
	ringer=$(cat /proc/$!/comm)
	kill $!
	flamerec collapse --wakers | grep 'pipe_read.*\[sleeping\]' >folded
	assert_share ";--;.*pipe_write.*;$ringer\$" folded 99
}

test_joins_a_wait_to_the_function_that_ended_it() {
	flamerec record -q --wakers -- ./waiter wake
	# A thread that was preempted has no waker, and on a busy host that can be a long wait.
	flamerec collapse --wakers --no-inline | grep '^sleeper;.*await_bytes' |
		grep -v '\[runnable\] [0-9]*$' >folded
	assert_share ';--;.*;ring_bell;wake;main;.*;waiter$' folded 90
}
