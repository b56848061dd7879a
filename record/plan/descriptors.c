/* What the plan gives up, step by step, when a target has too many threads for our descriptors. */
#include "record/plan/plan.h"

static void remove_event(struct plan *plan, struct planned_event *event)
{
	memmove(event, event + 1, (size_t)(vector_last(&plan->events) - event) * sizeof(*event));
	plan->events.count--;
}

/* Removes the events of that role, and says whether there were any. */
static bool drop_events(struct plan *plan, enum capture_role role)
{
	size_t count = plan->events.count;
	plan->events.count = 0;
	for (size_t i = 0; i < count; i++) {
		struct planned_event event = plan->events.items[i];
		if (event.role != role)
			plan->events.items[plan->events.count++] = event;
	}
	return plan->events.count < count;
}

/* Removes the event that gives wakers' stacks in a storm, and says whether there was one. */
static bool drop_waker_subsample(struct plan *plan)
{
	vector_for_each(event, &plan->events) {
		if (event->role == CAPTURE_WAKINGS && event->attr.sample_period > 1) {
			remove_event(plan, event);
			return true;
		}
	}
	return false;
}

static bool can_track(const struct planned_event *event)
{
	return event->role == CAPTURE_SAMPLES && !event->is_member && !event->cpus;
}

/* Moves the tracking event's duties to a sampled one, and so into the heavy ring. */
static bool track_with_samples(struct plan *plan)
{
	struct planned_event *tracker = NULL, *sampler = NULL;
	vector_for_each(event, &plan->events) {
		if (event->ring == RING_LIGHT && event->scope == SCOPE_TARGET)
			tracker = event;
		else if (!sampler && can_track(event))
			sampler = event;
	}
	if (!tracker || !sampler)
		return false;
	struct perf_event_attr *attr = &sampler->attr;
	attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task = 1;
	attr->build_id = tracker->attr.build_id;
	attr->context_switch = tracker->attr.context_switch;
	remove_event(plan, tracker);
	plan->heavy_tracks = true;
	return true;
}

const char *plan_open_fewer(struct plan *plan)
{
	if (drop_waker_subsample(plan))
		return "the stacks of wakers in a storm";
	if (drop_events(plan, CAPTURE_SWITCHES)) {
		drop_events(plan, CAPTURE_SUBSAMPLED);
		plan->switch_stacks = false;
		return "the stacks of waits under about 10 ms";
	}
	if (drop_events(plan, CAPTURE_WAKINGS)) {
		plan->wakers = WAKERS_OFF;
		return "wakers";
	}
	return track_with_samples(plan) ? "exact times when a ring overflows" : NULL;
}
