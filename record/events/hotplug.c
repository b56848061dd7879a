#include "record/events/hotplug.h"

#include <sys/stat.h>

#include "base/clock.h"
#include "record/procfs.h"

/*
 * A number that changes each time that the CPU comes online, or 0 while it is offline. It is the
 * inode of a directory that the kernel makes anew each time, so even a brief absence shows.
 */
static uint64_t generation_of(uint32_t cpu, const struct cpu_list *online)
{
	if (!cpu_list_has(online, cpu))
		return 0;
	char path[64];
	(void)snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%u/topology", cpu);
	struct stat status;
	return stat(path, &status) ? 1 : status.st_ino;
}

static int report_gap(struct hotplug *hotplug, uint32_t cpu, uint64_t now, struct error *error)
{
	bool tracks = hotplug->events->cpu_scopes & SCOPE_TARGET;
	struct event gap = {
		.type = EVENT_LOSS,
		.cpu = cpu,
		.time = now,
		.loss = {.kind = tracks ? LOSS_TIMING : LOSS_STACKS,
			 .since = hotplug->checked,
			 .until = clock_now(),
			 .lower_bound = true},
	};
	return capture_started(hotplug->events->capture) ? event_send(hotplug->sink, &gap, error)
							 : 0;
}

/*
 * Closes the events of each CPU that has been offline, and opens them again if it is back. While
 * `recording`, the new events are enabled and the gap is reported; before that, they stay disabled.
 */
static int follow_cpus(struct hotplug *hotplug, const struct cpu_list *online, bool recording,
		       uint64_t now, struct error *error)
{
	struct events *events = hotplug->events;
	vector_for_each(pair, &events->rings->pairs) {
		uint64_t generation = generation_of(pair->cpu, online);
		if (generation == pair->generation)
			continue;
		events_close_cpu(events, pair);
		size_t first = events->open.count;
		int result = generation ? events_open_cpu(events, pair, error) : -ENODEV;
		pair->generation = result ? 0 : generation;
		if (result == -ENODEV) {
			events_close_cpu(events, pair);
			error->message[0] = '\0';
			continue;
		}
		TRY(result);
		if (recording) {
			events_start_tracking(events, first);
			events_start_sampling(events, first);
			TRY(report_gap(hotplug, pair->cpu, now, error));
		}
	}
	return 0;
}

int hotplug_init(struct hotplug *hotplug, struct events *events, const struct event_sink *sink,
		 struct error *error)
{
	*hotplug = (struct hotplug){.events = events, .sink = sink, .checked = clock_now()};
	if (!events->cpu_scopes)
		return 0;
	CLEANUP(cpu_list_deinit) struct cpu_list online = {0};
	TRY(procfs_cpus("online", &online));
	return follow_cpus(hotplug, &online, false, 0, error);
}

static int report_added_cpu(struct hotplug *hotplug, const struct cpu_list *online,
			    struct error *error)
{
	static const char note[] =
		"a CPU was added to the machine while recording, and what ran on it is missing; record again";
	size_t watched = 0;
	vector_for_each(pair, &hotplug->events->rings->pairs)
		watched += cpu_list_has(online, pair->cpu);
	if (watched == online->cpus.count)
		return 0;
	return note_announce_once(hotplug->events->capture, &hotplug->told_of_added_cpu, note,
				  error);
}

int hotplug_check(struct hotplug *hotplug, uint64_t now, struct error *error)
{
	/* With no events on whole CPUs there is only a warning to give, and that can wait. */
	if (!hotplug->events->cpu_scopes && now < hotplug->checked + NS_PER_S)
		return 0;
	CLEANUP(cpu_list_deinit) struct cpu_list online = {0};
	if (procfs_cpus("online", &online))
		return 0; /* the next check will see whatever has changed */
	if (hotplug->events->cpu_scopes)
		TRY(follow_cpus(hotplug, &online, true, now, error));
	hotplug->checked = now;
	return report_added_cpu(hotplug, &online, error);
}
