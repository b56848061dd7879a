#include "record/counters/station.h"

#include <stddef.h>
#include <sys/ioctl.h>

#include "record/events/perf_call.h"

enum {
	READ_FORMAT =
		PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
	READ_ATTEMPTS = 20,
};

struct reading {
	uint64_t count;
	uint64_t enabled;
	uint64_t running;
	uint64_t values[EVENT_VALUES_MAX];
};

static int open_here(const struct station *station, struct perf_event_attr attr, int leader,
		     int cgroup)
{
	attr.read_format = READ_FORMAT;
	attr.inherit = station->tid >= 0;
	attr.disabled = leader < 0;
	attr.enable_on_exec = leader < 0 && station->wait_for_exec;
	return perf_call_open_member(&attr, cgroup >= 0 ? cgroup : station->tid, station->cpu,
				     leader, cgroup >= 0 ? PERF_FLAG_PID_CGROUP : 0);
}

static void close_from(struct station *station, size_t first)
{
	while (station->counters.count > first)
		close(station->counters.items[--station->counters.count].fd);
}

int station_add(struct station *station, const struct counter_group *group)
{
	if (!station->has_clock && station->cpu >= 0 && !station->uncore) {
		station->clock = open_here(station, perf_call_dummy(), -1, -1);
		TRY(station->clock);
		station->has_clock = true;
	}
	size_t first = station->counters.count;
	TRY(vector_reserve(&station->counters, first + group->members.count));
	TRY(vector_reserve(&station->groups, station->groups.count + 1));
	int leader = -1;
	vector_for_each(member, &group->members) {
		int fd = open_here(station, member->attr, leader, station->cgroup);
		if (fd < 0) {
			close_from(station, first);
			return fd;
		}
		leader = leader < 0 ? fd : leader;
		station->counters.items[station->counters.count++] =
			(struct station_counter){.fd = fd, .source = member->source};
	}
	station->groups.items[station->groups.count++] =
		(struct station_group){.group = group, .first = first};
	return 0;
}

void station_enable(const struct station *station)
{
	if (station->wait_for_exec)
		return;
	if (station->has_clock)
		ioctl(station->clock, PERF_EVENT_IOC_ENABLE, 0);
	vector_for_each(open, &station->groups)
		ioctl(station->counters.items[open->first].fd, PERF_EVENT_IOC_ENABLE, 0);
}

/* The kernel refuses with ECHILD while an exiting child holds only a part of the group. */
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

/* A reading taken while a child exits may be high or low for a moment. */
static uint64_t advance(uint64_t *last, uint64_t now)
{
	uint64_t step = now > *last ? now - *last : 0;
	*last += step;
	return step;
}

/* A software event is never multiplexed, so the time that it ran is all that there was. */
static bool is_always_on(const struct counter_group *group)
{
	vector_for_each(member, &group->members)
		if (member->attr.type != PERF_TYPE_SOFTWARE &&
		    member->attr.type != PERF_TYPE_TRACEPOINT)
			return false;
	return true;
}

static bool read_one(struct station *station, struct station_group *open,
		     struct movement *movements)
{
	struct station_counter *counters = &station->counters.items[open->first];
	struct reading reading, clock;
	bool always_on = is_always_on(open->group);
	bool needs_clock = station->tid >= 0 && station->has_clock && !always_on;
	if ((needs_clock && !read_group(station->clock, &clock)) ||
	    !read_group(counters->fd, &reading))
		return false;
	uint64_t running = advance(&open->running, reading.running);
	uint64_t enabled = advance(&open->enabled, reading.enabled);
	if (always_on)
		enabled = running;
	else if (needs_clock)
		enabled = advance(&open->clock, clock.running);
	else if (station->tid >= 0 && open->group->repeats_time)
		enabled = 0;
	for (size_t i = 0; i < MIN(reading.count, open->group->members.count); i++) {
		struct movement *movement = &movements[counters[i].source];
		movement->value += advance(&counters[i].value, reading.values[i]);
		movement->enabled += enabled;
		movement->running += running;
		movement->read = true;
	}
	return true;
}

bool station_read(struct station *station, struct movement *movements)
{
	bool whole = true;
	vector_for_each(open, &station->groups)
		whole &= read_one(station, open, movements);
	return whole;
}

bool station_is_dead(const struct station *station)
{
	struct reading before, after;
	if (station->tid >= 0 || station->uncore)
		return false;
	if (!station->has_clock || !read_group(station->clock, &before))
		return true;
	/* Some machines' clocks are coarse enough to stand still for a few readings. */
	for (int attempt = 0; attempt < READ_ATTEMPTS; attempt++)
		if (read_group(station->clock, &after) && after.enabled != before.enabled)
			return false;
	return true;
}

void station_close(struct station *station)
{
	close_from(station, 0);
	if (station->has_clock)
		close(station->clock);
	station->has_clock = false;
	vector_deinit(&station->counters);
	vector_deinit(&station->groups);
}
