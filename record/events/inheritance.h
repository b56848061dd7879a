/*
 * Each new thread or process of the target gets a copy of every event of every CPU, enabled or not,
 * and waits while the kernel makes them. Only closing an event ends that. So when tasks are created
 * quickly, or CPUs are many, the recorder sheds the events that it can do without:
 *
 *	the sched_switch tracepoint   a software event replaces it (lib/capture/wait_states.h)
 *	the wake-up event             a timer replaces it (record/wakeups.h)
 *
 * Zeroed is ready.
 */
#pragma once

#include "record/events/events.h"

struct inheritance {
	/* What the events that can be shed have cost beyond their budget, in ns: a leaky bucket. */
	uint64_t excess;
	/* As of the last poll. */
	uint64_t time;
	uint64_t forks;
	uint64_t exits;
	uint64_t recheck_at; /* when to enable the stand-in events once more, or 0 */
};

/*
 * Charges for the tasks that came and went since the last call, at `task_cost` ns each, and says
 * whether the budget is now spent.
 */
bool inheritance_charge(struct inheritance *inheritance, const struct capture_counts *counts,
			uint64_t task_cost, uint64_t now);

/* Call it after each drain. It gives true when it has just shed the wake-up event. */
bool inheritance_poll(struct inheritance *inheritance, struct events *events, uint64_t now);
