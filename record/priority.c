#include "record/priority.h"

#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>

#include "base/units.h"
#include "record/procfs.h"

#define GRACE (10 * NS_PER_MS) /* how long the draining thread may be overdue */
#define RECHECK_INTERVAL (100 * NS_PER_MS)
#define DEADLINE_RUNTIME (5 * NS_PER_MS)
#define DEADLINE_PERIOD (10 * NS_PER_MS)
#define SLICE_MIN (100 * NS_PER_US)
#define RESET_ON_FORK 1 /* SCHED_FLAG_RESET_ON_FORK, whose header clashes with <sched.h> */

enum {
	NICE_USUAL = -10,
	NICE_MIN = -20,
	CROWD_PER_CPU = 16,
};

/* The kernel's struct sched_attr, which older C libraries lack. */
struct scheduling {
	uint32_t size;
	uint32_t policy;
	uint64_t flags;
	int32_t nice;
	uint32_t priority;
	uint64_t runtime;
	uint64_t deadline;
	uint64_t period;
};

static bool set_scheduling(pid_t tid, struct scheduling scheduling)
{
	scheduling.size = sizeof(scheduling);
	scheduling.flags = RESET_ON_FORK;
	return syscall(SYS_sched_setattr, tid, &scheduling, 0) == 0;
}

static void set_ordinary(const struct priority *priority, pid_t tid, int nice)
{
	bool is_prompt = priority->is_prompt && tid == priority->drainer;
	set_scheduling(tid, (struct scheduling){.policy = SCHED_OTHER,
						.nice = nice,
						.runtime = is_prompt ? SLICE_MIN : 0});
}

/* Returns false if it had to settle for what RLIMIT_NICE allows. */
static bool lower_nice(pid_t tid, int nice)
{
	if (setpriority(PRIO_PROCESS, (id_t)tid, nice) == 0)
		return true;
	struct rlimit limit;
	if (getrlimit(RLIMIT_NICE, &limit) == 0 && limit.rlim_cur > 20 && limit.rlim_cur < 40)
		(void)setpriority(PRIO_PROCESS, (id_t)tid, 20 - (int)limit.rlim_cur);
	return false;
}

static bool has_default_policy(void)
{
	return (sched_getscheduler(0) & ~SCHED_RESET_ON_FORK) == SCHED_OTHER;
}

void priority_raise(struct priority *priority)
{
	if (!has_default_policy() || getpriority(PRIO_PROCESS, 0) != 0)
		priority->standing = PRIORITY_CHOSEN;
	else
		priority->standing = lower_nice(0, NICE_USUAL) ? PRIORITY_RAISED : PRIORITY_REFUSED;
}

uint32_t priority_crowd_min(void)
{
	cpu_set_t allowed;
	long cpus = sched_getaffinity(0, sizeof(allowed), &allowed) ? sysconf(_SC_NPROCESSORS_ONLN)
								    : CPU_COUNT(&allowed);
	return CROWD_PER_CPU * (uint32_t)cpus;
}

static uint32_t count_runnable_threads(void)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	uint32_t count;
	if (procfs_read(&text, "/proc/loadavg") ||
	    sscanf(buffer_text(&text), "%*s %*s %*s %u", &count) != 1)
		return 0;
	return count;
}

/*
 * The kernel refuses a deadline to a thread that is confined to some of the CPUs. It also does when
 * too much time is reserved already, as by other recorders, and then half as much may still fit.
 */
static bool set_deadline(pid_t tid)
{
	struct scheduling bounded = {
		.policy = SCHED_DEADLINE, .runtime = DEADLINE_RUNTIME, .deadline = DEADLINE_PERIOD};
	if (set_scheduling(tid, bounded))
		return true;
	bounded.runtime /= 2;
	return errno == EBUSY && set_scheduling(tid, bounded);
}

/* Runs on the watchdog. Returns whether the draining thread got a deadline. */
static bool begin_boost(struct priority *priority)
{
	struct id_list own = {0};
	if (priority->standing == PRIORITY_CHOSEN || !procfs_is_ours())
		return false;
	(void)procfs_list_threads((uint32_t)getpid(), &own);
	vector_for_each(id, &own.ids) {
		if ((pid_t)*id == gettid() || priority->boosted_count == PRIORITY_THREADS_MAX)
			continue;
		priority->boosted[priority->boosted_count++] =
			(struct boosted_thread){(pid_t)*id, getpriority(PRIO_PROCESS, *id)};
		lower_nice((pid_t)*id, NICE_MIN);
	}
	vector_deinit(&own.ids);
	return priority->boosted_count && set_deadline(priority->drainer);
}

/*
 * Only the draining thread may run this. If a thread is taken off SCHED_DEADLINE while it sleeps,
 * the kernel may never release the time that it had reserved.
 */
static void end_boost(struct priority *priority)
{
	while (priority->boosted_count) {
		struct boosted_thread thread = priority->boosted[--priority->boosted_count];
		/* A thread may have ended meanwhile, and its id gone to another program. */
		if (tgkill(getpid(), thread.tid, 0) == 0)
			set_ordinary(priority, thread.tid, thread.nice);
	}
	priority->in_crowd = false;
}

static void set_timer(const struct priority *priority, uint64_t time)
{
	struct itimerspec times = {
		.it_value = {(time_t)(time / NS_PER_S), (long)(time % NS_PER_S)},
		.it_interval.tv_nsec = RECHECK_INTERVAL,
	};
	(void)timerfd_settime(priority->timer, TFD_TIMER_ABSTIME, &times, NULL);
}

/* Returns false when it is time to stop. */
static bool await_timer(struct priority *priority)
{
	uint64_t ticks;
	return TEMP_FAILURE_RETRY(read(priority->timer, &ticks, sizeof(ticks))) > 0 &&
	       !priority->stopping;
}

static void *run_watchdog(void *context)
{
	struct priority *priority = context;
	/*
	 * It must get a CPU when the draining thread does not, and it needs only microseconds. From
	 * Linux 6.12 a thread that asks for a short slice runs sooner, which takes no privileges.
	 */
	if (has_default_policy())
		set_scheduling(0, (struct scheduling){.policy = SCHED_OTHER,
						      .nice = getpriority(PRIO_PROCESS, 0),
						      .runtime = SLICE_MIN});
	if (priority->standing != PRIORITY_CHOSEN)
		lower_nice(0, NICE_MIN);
	while (await_timer(priority)) {
		if (priority->in_crowd || count_runnable_threads() < priority->crowd_min)
			continue;
		priority->has_deadline = begin_boost(priority);
		priority->in_crowd = true;
	}
	return NULL;
}

void priority_watch(struct priority *priority, uint32_t crowd_min)
{
	priority->drainer = gettid();
	priority->crowd_min = crowd_min;
	priority->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	priority->watching = priority->timer >= 0 &&
			     !pthread_create(&priority->watchdog, NULL, run_watchdog, priority);
	if (!priority->watching)
		cleanup_close(&priority->timer);
	if (priority->standing != PRIORITY_CHOSEN)
		set_ordinary(priority, priority->drainer, getpriority(PRIO_PROCESS, 0));
}

void priority_make_prompt(struct priority *priority)
{
	priority->is_prompt = true;
	/* A slice is no priority, so it goes with any nice value. After a boost, its end applies
	 * it. */
	if (has_default_policy() && !priority->in_crowd)
		set_ordinary(priority, priority->drainer, getpriority(PRIO_PROCESS, 0));
}

void priority_expect(struct priority *priority, uint64_t time)
{
	if (priority->in_crowd && count_runnable_threads() < priority->crowd_min)
		end_boost(priority);
	if (priority->watching)
		set_timer(priority, time + GRACE);
}

void priority_stop(struct priority *priority)
{
	if (!priority->watching)
		return;
	priority->stopping = true;
	set_timer(priority, 1);
	pthread_join(priority->watchdog, NULL);
	end_boost(priority);
	close(priority->timer);
	priority->watching = false;
}
