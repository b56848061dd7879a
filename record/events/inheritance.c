#include "record/events/inheritance.h"

#include "base/units.h"
#include "record/clock.h"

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
 * The timer that replaces the wake-up event is quick while tasks and mappings keep coming. It then
 * slows down, to a fraction of the time since the last.
 */
#define TIMER_MIN (2 * NS_PER_MS)
#define TIMER_MAX (10 * NS_PER_MS)
#define TIMER_QUIET_SHARE 4

bool inheritance_charge(struct inheritance *inheritance, struct capture_counts counts,
			uint64_t task_cost, uint64_t now)
{
	uint64_t forks = counts.forks - inheritance->forks;
	uint64_t earned = (now - (inheritance->time ?: now)) / BUDGET_SHARE;
	inheritance->excess += forks * task_cost;
	inheritance->excess -= MIN(earned, inheritance->excess);
	if (forks || counts.mappings != inheritance->mappings)
		inheritance->active_at = now;
	inheritance->time = now;
	inheritance->forks = counts.forks;
	inheritance->mappings = counts.mappings;
	return inheritance->excess > BURST_MAX;
}

void inheritance_poll(struct inheritance *inheritance, struct events *events, uint64_t now)
{
	uint64_t cost = 0;
	bool sheds_wakeup = false;
	vector_for_each(planned, &events->plan->events) {
		if (planned->shed != SHED_CLOSES)
			continue;
		cost += planned->attr.type == PERF_TYPE_TRACEPOINT ? TRACEPOINT_COST
								   : SOFTWARE_COST;
		sheds_wakeup |= planned->ring == RING_WAKEUP;
	}
	if (inheritance_charge(inheritance, capture_counts(events->capture),
			       cost * events->rings->pairs.count, now) &&
	    !events->has_shed) {
		events_shed(events);
		inheritance->on_timer = sheds_wakeup;
	}
}

uint64_t inheritance_deadline(const struct inheritance *inheritance)
{
	if (!inheritance->on_timer)
		return CLOCK_NEVER;
	uint64_t interval = (inheritance->time - inheritance->active_at) / TIMER_QUIET_SHARE;
	return inheritance->time + MIN(MAX(interval, TIMER_MIN), TIMER_MAX);
}
