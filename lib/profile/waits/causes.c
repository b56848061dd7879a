#include "profile/causes.h"

#include <fnmatch.h>
#include <string.h>

#include "base/macros.h"

/*
 * Shell patterns, matched after any leading underscores. schedule_timeout() and its like are not
 * among the timers, since every wait with a time limit passes through them.
 */
static const struct {
	const char *name;
	const char *kernel;
	const char *libc;
} causes[CAUSE_COUNT] = {
	[CAUSE_UNKNOWN] = {"unknown", NULL, NULL},
	[CAUSE_OTHER] = {"other", NULL, NULL},
	[CAUSE_CPU] = {"cpu", NULL, NULL},
	[CAUSE_LOCK] = {"lock",
			"@(futex_lock_pi*|mutex_lock*|rwsem_down*|rt_mutex_*|down_common|"
			"percpu_rwsem_wait|locks_lock_*|fcntl_setlk*|*_sys_flock)",
			"@(pthread_@(mutex|rwlock|barrier)_*|lll_lock_wait*|mtx_*|flock|lockf*)"},
	[CAUSE_CONDITION] = {"condition", "do_semtimedop",
			     "@(pthread_cond_*|?(new_)sem_*wait*|sem?(timed)op|cnd_*)"},
	[CAUSE_FUTEX] = {"futex", "@(futex_*|do_futex)", NULL},
	[CAUSE_TIMER] = {"timer", "@(*nanosleep*|common_nsleep*|timerfd_read*|msleep*)",
			 "@(?(clock_)nanosleep*|?(u|thrd_)sleep)"},
	[CAUSE_DISK] =
		{"disk",
		 "@(io_schedule*|@(folio|wait_on_page)_@(wait_bit|bit)*|wait_on_buffer|blk_*|"
		 "submit_bio*|jbd2_*|ext4_*|xfs_*|xlog_*|btrfs_*|f2fs_*|filemap_*|"
		 "balance_dirty_pages*|vfs_fsync*|do_fsync|wb_wait_for_completion|do_swap_page)",
		 "@(f?(data)sync|sync?(fs|_file_range)|msync|p@(read|write)?(v)?(64))"},
	[CAUSE_PIPE] = {"pipe", "@(?(anon_|fifo_)pipe_@(read|write|wait*)|fifo_open)", NULL},
	[CAUSE_NETWORK] =
		{"network",
		 "@(sk_wait_*|sk_stream_wait_*|skb_wait_*|sock_*|tcp_*|udp*_recvmsg|inet?(6)_*|"
		 "unix_*|rpc_wait_*|nfs_*)",
		 "@(accept?(4)|connect|@(recv|send)?(from|to|msg|mmsg)|getaddrinfo)"},
	[CAUSE_CHILD] = {"child", "@(do_wait|kernel_wait*|wait_for_vfork_done|kernel_clone)",
			 "@(wait?(3|4|id|pid)|vfork|posix_spawn?(p)|system|pclose|pthread_*join*|"
			 "thrd_join|std::thread::join)"},
	[CAUSE_POLL] = {"poll",
			"@(ep_poll|do_epoll_*wait*|do_select|core_sys_select|do_?(sys_)poll*|"
			"io_cqring_wait*|eventfd_read)",
			"@(?(p)@(poll|select)|epoll_?(p)wait?(2))"},
	[CAUSE_TERMINAL] = {"terminal", "?(n_)tty_*", NULL},
	[CAUSE_SIGNAL] = {"signal", "@(*sigsuspend|*sigtimedwait|*_sys_pause|signalfd_*)",
			  "@(pause|sigsuspend|sig?(timed)wait?(info))"},
	[CAUSE_IO] = {"io", NULL, "@(read|write)?(v)"},
	[CAUSE_STOPPED] = {"stopped", "@(do_signal_stop|ptrace_stop)", NULL},
	[CAUSE_GIL] = {"gil", NULL, NULL},
};

const char *cause_name(enum wait_cause cause)
{
	return causes[cause].name;
}

enum wait_cause cause_of_function(const char *name, bool in_kernel)
{
	/* glibc's own names for its functions: __GI___libc_read is read. */
	static const char *const prefixes[] = {"GI_", "libc_"};
	for (size_t i = 0; !in_kernel && i < ARRAY_LENGTH(prefixes); i++) {
		name += strspn(name, "_");
		if (!strncmp(name, prefixes[i], strlen(prefixes[i])))
			name += strlen(prefixes[i]);
	}
	name += strspn(name, "_");
	for (enum wait_cause cause = 0; cause < CAUSE_COUNT; cause++) {
		const char *pattern = in_kernel ? causes[cause].kernel : causes[cause].libc;
		if (pattern && !fnmatch(pattern, name, FNM_EXTMATCH))
			return cause;
	}
	return CAUSE_OTHER;
}
