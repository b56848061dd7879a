/*
 * Keeps up with CPUs that come and go. An event on a whole CPU dies silently when that CPU goes
 * offline, so it is opened again when the CPU returns, and the gap is reported as a loss.
 */
#pragma once

#include "record/events/events.h"

struct hotplug {
	struct events *events;
	const struct event_sink *sink;
	uint64_t checked;
	bool told_of_added_cpu;
};

/* Opens the events of `events->cpu_scopes` on each online CPU. */
int hotplug_init(struct hotplug *hotplug, struct events *events, const struct event_sink *sink,
		 struct error *error);

/* Call it a few times a second, after a drain. */
int hotplug_check(struct hotplug *hotplug, uint64_t now, struct error *error);
