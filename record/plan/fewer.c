/*
 * Ways to make do with fewer events: when a target has too many threads for our descriptors, and
 * when there are so many CPUs that each event makes a new task markedly slower.
 */
#include "record/plan/plan.h"

enum {
	/* A light ring that takes the subsampled stacks of a storm must hold this many of them. */
	COPIES_IN_A_LIGHT_RING = 128,
	SUBSAMPLE_COPY_MIN = 16 << 10,
	/*
	 * Some kernels from 6.3 on reuse the size of its copy for the other sample of that switch,
	 * whose record is a word longer. With the largest copy, that record's size would overflow.
	 */
	SUBSAMPLE_COPY_MAX = 32 << 10,
};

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

/* Removes the events that wake us for --argv and --fds, and says whether there were any. */
static bool drop_wakeups(struct plan *plan)
{
	size_t count = plan->events.count;
	for (size_t at = count; at-- > 0;)
		if (plan->events.items[at].ring == RING_WAKEUP)
			remove_event(plan, &plan->events.items[at]);
	return plan->events.count < count;
}

static struct planned_event *find_tracker(struct plan *plan)
{
	vector_for_each(event, &plan->events)
		if (event->ring == RING_LIGHT && event->scope == SCOPE_TARGET)
			return event;
	return NULL;
}

/* Has `event` write the tracker's records, and removes the tracker, which may move `event`. */
static void take_over_tracking(struct plan *plan, struct planned_event *event,
			       struct planned_event *tracker)
{
	struct perf_event_attr *attr = &event->attr;
	attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task = 1;
	attr->build_id = tracker->attr.build_id;
	attr->context_switch = tracker->attr.context_switch;
	remove_event(plan, tracker);
}

static bool can_track(const struct planned_event *event)
{
	return event->role == CAPTURE_SAMPLES && !event->is_member && !event->cpus;
}

/* Moves the tracking event's duties to a sampled one, and so into the heavy ring. */
static bool track_with_samples(struct plan *plan)
{
	struct planned_event *tracker = find_tracker(plan);
	vector_for_each(event, &plan->events) {
		if (tracker && can_track(event)) {
			take_over_tracking(plan, event, tracker);
			plan->heavy_tracks = true;
			return true;
		}
	}
	return false;
}

void plan_shed_tracepoint(struct plan *plan)
{
	struct planned_event *tracepoint = NULL;
	vector_for_each(event, &plan->events)
		if (event->role == CAPTURE_SWITCHES && event->shed == SHED_CLOSES)
			tracepoint = event;
	vector_for_each(event, &plan->events) {
		if (tracepoint && event->shed == SHED_STARTS) {
			event->shed = SHED_KEEPS;
			event->attr.enable_on_exec = tracepoint->attr.enable_on_exec;
			remove_event(plan, tracepoint);
			return;
		}
	}
}

const char *plan_open_fewer(struct plan *plan)
{
	if (drop_waker_subsample(plan))
		return "the stacks of wakers in a storm";
	if (drop_wakeups(plan))
		return "the names of short-lived commands and descriptors";
	if (drop_events(plan, CAPTURE_CALL_ENTRIES) && drop_events(plan, CAPTURE_CALL_EXITS))
		return "the traced calls of --fds";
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

/*
 * The subsample of the switches is the one event with stacks that is rare enough to share the light
 * ring, and to stay enabled outside storms. rings.c has made that ring larger for it.
 */
void plan_merge_events(struct plan *plan, const struct rings *rings)
{
	struct planned_event *tracker = find_tracker(plan);
	uint64_t copy_max = MIN(rings->sizes.light / COPIES_IN_A_LIGHT_RING, SUBSAMPLE_COPY_MAX);
	if (!rings->inherited_on_many || !tracker || copy_max < SUBSAMPLE_COPY_MIN)
		return;
	vector_for_each(event, &plan->events) {
		if (event->role != CAPTURE_SUBSAMPLED || event->format)
			continue;
		struct perf_event_attr *attr = &event->attr;
		event->ring = RING_LIGHT;
		event->storm = STORM_KEEPS;
		attr->enable_on_exec = tracker->attr.enable_on_exec;
		attr->sample_stack_user = (uint32_t)MIN(attr->sample_stack_user, copy_max);
		attr->sample_type &= ~(uint64_t)PERF_SAMPLE_IDENTIFIER | tracker->attr.sample_type;
		take_over_tracking(plan, event, tracker);
		return;
	}
}
