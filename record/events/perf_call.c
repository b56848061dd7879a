#include "record/events/perf_call.h"

#include <sys/syscall.h>

/* Takes a copy of the attr, since the kernel may write to it. */
static int open_once(struct perf_event_attr attr, int pid, int cpu, int leader, unsigned long flags)
{
	long fd =
		syscall(SYS_perf_event_open, &attr, pid, cpu, leader, flags | PERF_FLAG_FD_CLOEXEC);
	return fd < 0 ? error_negative(errno) : (int)fd;
}

/*
 * AMD's IBS and most uncore PMUs refuse an event that excludes guests, so it is tried as it is
 * first. Apple's PMU refuses one that does not, and so does a host while a guest has a mediated
 * PMU. A guest may start at any time, which is why the answer is not remembered.
 */
int perf_call_open(const struct perf_event_attr *attr, int pid, int cpu, int leader,
		   unsigned long flags)
{
	int fd = open_once(*attr, pid, cpu, leader, flags);
	if (fd != -EOPNOTSUPP)
		return fd;
	struct perf_event_attr host_only = *attr;
	host_only.exclude_guest = 1;
	fd = open_once(host_only, pid, cpu, leader, flags);
	/*
	 * EINVAL says that the PMU cannot exclude guests, so the first refusal was the real one.
	 * For a member of a group, it says that the group does not fit.
	 */
	return fd == -EINVAL && leader < 0 ? -EOPNOTSUPP : fd;
}
