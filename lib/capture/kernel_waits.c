#include "lib/capture/kernel_waits.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

/*
 * Shell patterns, tried in order, for a name without its leading underscores and without any suffix
 * that the compiler added. Where a function is inlined in some kernels, its caller is listed too.
 * A function that waits in both ways, such as FUSE's request_wait_answer(), must not be listed.
 */
static const char *const patterns[KERNEL_WAIT_UNKNOWN] = {
	[KERNEL_WAIT_SCHEDULER] =
		"@(schedule?(_timeout|_hrtimeout*|_preempt_disabled)|prepare_task_switch|"
		"context_switch|perf_@(event_task_sched_out|sw_event_sched)|wait_woken)",
	[KERNEL_WAIT_PRIMITIVE] =
		"@(io_schedule?(_timeout)|mutex_lock?(_common|_slowpath)|rwsem_down_*_slowpath|"
		"percpu_rwsem_wait|down?(_common)|?(do_)wait_for_common?(_io)|"
		"wait_for_completion?(_io|_state)?(_timeout)|bit_wait?(_io)?(_timeout)|"
		"?(out_of_line_)wait_on_bit?(_lock|_timeout))",
	[KERNEL_WAIT_INTERRUPTIBLE_VARIANT] = "*_interruptible*",
	[KERNEL_WAIT_SLEEPS] =
		"@(futex_@(do_wait|wait?(_queue*|_multiple))|do_nanosleep|hrtimer_nanosleep*|"
		"?(alarmtimer_)do_@(nsleep|cpu_nanosleep)|timerfd_read*|eventfd_@(read|write)|"
		"do_wait_intr?(_irq)|ep_poll|do_epoll_wait|poll_schedule_timeout|do_select|do_?(sys_)poll|"
		"?(anon_|fifo_)pipe_@(read|write|wait_*)|wait_for_partner|do_wait|"
		"sigsuspend|do_sigtimedwait|*sys_pause|signalfd_@(read*|dequeue)|"
		"sk_wait_data|sk_stream_wait_@(connect|memory)|skb_wait_for_more_packets|"
		"inet_@(csk_accept|csk_wait_for_connect|stream_connect|wait_for_connect)|"
		"unix_@(stream_read_generic|stream_data_wait|wait_for_peer)|sock_alloc_send_pskb|"
		"n_tty_@(read|write|wait_for_input)|inotify_read|fanotify_read|"
		"do_semtimedop|do_msg@(rcv|snd)|wq_sleep|io_cqring_wait*|read_events|"
		"locks_lock_inode_wait|@(flock|posix)_lock_inode_wait|do_lock_file_wait|"
		"fcntl_setlk|worker_thread|smpboot_thread_fn|io_wq_worker|io_sq_thread)",
	[KERNEL_WAIT_UNINTERRUPTIBLE] =
		"@(*_killable*|*_uninterruptible|msleep|jbd2_log_wait_commit|"
		"wait_transaction_locked|wb_wait_for_completion|d_alloc_parallel|"
		"vma_start_write|synchronize_rcu_expedited|exp_funnel_lock|lock_sock)",
	[KERNEL_WAIT_STOPS] = "@(do_signal_stop|ptrace_stop)",
};

enum kernel_wait kernel_wait_of(const char *function)
{
	char name[128];
	function += strspn(function, "_");
	(void)snprintf(name, sizeof(name), "%.*s", (int)strcspn(function, "."), function);
	enum kernel_wait kind = 0;
	while (kind < KERNEL_WAIT_UNKNOWN && fnmatch(patterns[kind], name, FNM_EXTMATCH))
		kind++;
	return kind;
}

enum task_state kernel_wait_state(enum kernel_wait caller, bool in_primitive)
{
	if (caller == KERNEL_WAIT_INTERRUPTIBLE_VARIANT)
		return TASK_SLEEPING;
	if (in_primitive || caller == KERNEL_WAIT_UNINTERRUPTIBLE)
		return TASK_UNINTERRUPTIBLE;
	if (caller == KERNEL_WAIT_SLEEPS)
		return TASK_SLEEPING;
	return caller == KERNEL_WAIT_STOPS ? TASK_STOPPED : TASK_BLOCKED;
}
