/*
 * Each new thread or process of the target gets a copy of every event of every CPU, enabled or not,
 * and waits while the kernel makes them. Only closing an event ends that. So when tasks are created
 * quickly, or CPUs are many, the recorder sheds the events that it can do without:
 *
 *	the sched_switch tracepoint   a software event replaces it (lib/capture/wait_states.h)
 *	the wake-up event             the recorder looks for new mappings on a timer instead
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
	uint64_t mappings;

	uint64_t active_at; /* when a new task or mapping was last seen */
	bool on_timer;	    /* the wake-up event has been shed */
};

/*
 * Charges for the tasks that were created since the last call, at `task_cost` ns each, and says
 * whether the budget is now spent.
 */
bool inheritance_charge(struct inheritance *inheritance, struct capture_counts counts,
			uint64_t task_cost, uint64_t now);

/* Call it after each drain. */
void inheritance_poll(struct inheritance *inheritance, struct events *events, uint64_t now);

/* The time by which the rings should be drained again. */
uint64_t inheritance_deadline(const struct inheritance *inheritance);
