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
/* A fork that is under way at the shedding may copy a stand-in event while it is still disabled. */
#define RECHECK_DELAY (100 * NS_PER_MS)

bool inheritance_charge(struct inheritance *inheritance, uint64_t forks, uint64_t task_cost,
			uint64_t now)
{
	uint64_t earned = (now - (inheritance->time ?: now)) / BUDGET_SHARE;
	inheritance->excess += (forks - inheritance->forks) * task_cost;
	inheritance->excess -= MIN(earned, inheritance->excess);
	inheritance->time = now;
	inheritance->forks = forks;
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
	if (!inheritance_charge(inheritance, capture_counts(events->capture).forks,
				cost * events->rings->pairs.count, now))
		return false;
	events_shed(events);
	inheritance->recheck_at = now + RECHECK_DELAY;
	return sheds_wakeup;
}
