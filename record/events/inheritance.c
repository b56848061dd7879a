#include "record/events/inheritance.h"

#include "base/units.h"

/*
 * Roughly what it costs to copy one event and free it again. For a tracepoint, the kernel searches
 * the list of all tracepoints each time.
 */
#define SOFTWARE_COST (2 * NS_PER_US)
#define TRACEPOINT_COST (20 * NS_PER_US)
/* The events may cost the target one part in this many of real time, and a burst besides. */
#define BUDGET_SHARE 200
#define BURST_MAX (5 * NS_PER_MS)
/*
 * A task is charged in full when it ends, and only this part of that when it starts. A pool of
 * threads pays for its events once, and shedding can cost it more: between tasks with the same
 * events the kernel switches by a shortcut, which it does not take between the tasks that the
 * command's first thread made before the shedding and those that it made after.
 */
#define FORK_DISCOUNT 20
/* A fork that is under way at the shedding may copy a stand-in event while it is still disabled. */
#define RECHECK_DELAY (100 * NS_PER_MS)

bool inheritance_charge(struct inheritance *inheritance, const struct capture_counts *counts,
			uint64_t task_cost, uint64_t now)
{
	uint64_t earned = (now - (inheritance->time ?: now)) / BUDGET_SHARE;
	inheritance->excess += (counts->exits - inheritance->exits) * task_cost +
			       (counts->forks - inheritance->forks) * task_cost / FORK_DISCOUNT;
	inheritance->excess -= MIN(earned, inheritance->excess);
	inheritance->time = now;
	inheritance->forks = counts->forks;
	inheritance->exits = counts->exits;
	return inheritance->excess > BURST_MAX;
}

bool inheritance_poll(struct inheritance *inheritance, struct events *events, uint64_t now)
{
	if (inheritance->recheck_at && now >= inheritance->recheck_at) {
		inheritance->recheck_at = 0;
		events_set_storm(events, events->in_storm);
	}
	if (events->has_shed)
		return false;
	uint64_t cost = 0;
	bool sheds_wakeup = false;
	vector_for_each(planned, &events->plan->events) {
		if (planned->shed != SHED_CLOSES)
			continue;
		cost += planned->attr.type == PERF_TYPE_TRACEPOINT ? TRACEPOINT_COST
								   : SOFTWARE_COST;
		sheds_wakeup |= planned->ring == RING_WAKEUP;
	}
	struct capture_counts counts = capture_counts(events->capture);
	if (!inheritance_charge(inheritance, &counts, cost * events->rings->pairs.count, now))
		return false;
	events_shed(events);
	inheritance->recheck_at = now + RECHECK_DELAY;
	return sheds_wakeup;
}
