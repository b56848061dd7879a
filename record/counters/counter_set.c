#include "record/counters/counter_set.h"

#include <stddef.h>
#include <sys/ioctl.h>

#include "record/events/perf_call.h"

enum {
	READ_FORMAT =
		PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
	READ_ATTEMPTS = 20,
	STANDSTILL_MS = 50, /* several ticks of the slowest timer */
};

struct reading {
	uint64_t count;
	uint64_t enabled;
	uint64_t running;
	uint64_t values[EVENT_VALUES_MAX];
};

static int open_here(const struct counter_set *set, struct perf_event_attr attr, int leader,
		     int cgroup)
{
	attr.read_format = READ_FORMAT;
	attr.inherit = set->tid >= 0;
	attr.disabled = leader < 0;
	attr.enable_on_exec = leader < 0 && set->wait_for_exec;
	return perf_call_open(&attr, cgroup >= 0 ? cgroup : set->tid, set->cpu, leader,
			      cgroup >= 0 ? PERF_FLAG_PID_CGROUP : 0);
}

static void close_from(struct counter_set *set, size_t first)
{
	while (set->counters.count > first)
		close(set->counters.items[--set->counters.count].fd);
}

int counter_set_add(struct counter_set *set, const struct counter_group *group)
{
	if (!set->has_clock && set->cpu >= 0 && !set->uncore) {
		set->clock = open_here(set, perf_call_dummy(), -1, -1);
		TRY(set->clock);
		set->has_clock = true;
	}
	size_t first = set->counters.count;
	TRY(vector_reserve(&set->counters, first + group->members.count));
	TRY(vector_reserve(&set->groups, set->groups.count + 1));
	int leader = -1;
	vector_for_each(member, &group->members) {
		int fd = open_here(set, member->attr, leader, set->cgroup);
		if (fd < 0) {
			close_from(set, first);
			return fd;
		}
		leader = leader < 0 ? fd : leader;
		set->counters.items[set->counters.count++] =
			(struct open_counter){.fd = fd, .source = member->source};
	}
	set->groups.items[set->groups.count++] =
		(struct open_group){.group = group, .first = first};
	return 0;
}

void counter_set_enable(const struct counter_set *set)
{
	if (set->wait_for_exec)
		return;
	if (set->has_clock)
		ioctl(set->clock, PERF_EVENT_IOC_ENABLE, 0);
	vector_for_each(open, &set->groups)
		ioctl(set->counters.items[open->first].fd, PERF_EVENT_IOC_ENABLE, 0);
}

/*
 * The kernel refuses with ECHILD while an exiting child has closed only some of its copies of the
 * group, so the read is repeated.
 */
static bool read_group(int fd, struct reading *reading)
{
	for (int attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
		ssize_t size = read(fd, reading, sizeof(*reading));
		if (size >= 0 || errno != ECHILD)
			return size > (ssize_t)offsetof(struct reading, values);
		(void)nanosleep(&(struct timespec){.tv_nsec = 20000}, NULL);
	}
	return false;
}

/*
 * Gives the increase since `*last`. While a child exits, a reading may be too high or too low for a
 * moment, so a decrease counts as zero.
 */
static uint64_t advance(uint64_t *last, uint64_t now)
{
	uint64_t step = now > *last ? now - *last : 0;
	*last += step;
	return step;
}

/*
 * Software events and tracepoints never share hardware, so they count for all the time that they
 * are enabled.
 */
static bool is_always_on(const struct counter_group *group)
{
	vector_for_each(member, &group->members)
		if (member->attr.type != PERF_TYPE_SOFTWARE &&
		    member->attr.type != PERF_TYPE_TRACEPOINT)
			return false;
	return true;
}

static bool read_one(struct counter_set *set, struct open_group *open, struct counter_delta *deltas)
{
	struct open_counter *counters = &set->counters.items[open->first];
	struct reading reading, clock;
	bool always_on = is_always_on(open->group);
	bool needs_clock = set->tid >= 0 && set->has_clock && !always_on;
	if ((needs_clock && !read_group(set->clock, &clock)) || !read_group(counters->fd, &reading))
		return false;
	uint64_t running = advance(&open->running, reading.running);
	uint64_t enabled = advance(&open->enabled, reading.enabled);
	if (always_on)
		enabled = running;
	else if (needs_clock)
		enabled = advance(&open->clock, clock.running);
	else if (set->tid >= 0 && open->group->repeats_time)
		enabled = 0;
	for (size_t i = 0; i < MIN(reading.count, open->group->members.count); i++) {
		struct counter_delta *delta = &deltas[counters[i].source];
		delta->value += advance(&counters[i].value, reading.values[i]);
		delta->enabled += enabled;
		delta->running += running;
		delta->read = true;
	}
	return true;
}

bool counter_set_read(struct counter_set *set, struct counter_delta *deltas)
{
	bool whole = true;
	vector_for_each(open, &set->groups)
		whole &= read_one(set, open, deltas);
	return whole;
}

bool counter_set_is_stale(const struct counter_set *set)
{
	struct reading before, after;
	if (set->tid >= 0 || set->uncore)
		return false;
	if (!set->has_clock || !read_group(set->clock, &before))
		return true;
	/*
	 * Some machines' clocks stand still for a few readings. In a virtual machine that is short
	 * of CPU time, a CPU's clock may do so until that CPU's next tick.
	 */
	for (int attempt = 0; attempt < READ_ATTEMPTS + STANDSTILL_MS; attempt++) {
		if (attempt >= READ_ATTEMPTS)
			(void)nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
		if (read_group(set->clock, &after) && after.enabled != before.enabled)
			return false;
	}
	return true;
}

void counter_set_close(struct counter_set *set)
{
	close_from(set, 0);
	if (set->has_clock)
		close(set->clock);
	set->has_clock = false;
	vector_deinit(&set->counters);
	vector_deinit(&set->groups);
}
