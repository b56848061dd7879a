#include "lib/profile/collector.h"

#include "lib/profile/fd_waits.h"
#include "lib/profile/grouping.h"
#include "lib/profile/refiner.h"
#include "lib/profile/stand_ins.h"
#include "lib/profile/waker_groups.h"
#include "profile/critical_path.h"
#include "profile/share.h"
#include "recording/family.h"

enum {
	/*
	 * When this many sums are held, the older half is released. A name may therefore come half
	 * this many samples late, which is 30 s of one CPU at the default rate.
	 */
	HELD_MAX = 1 << 16
};

/*
 * Half of all intervals are running time with no stack, and a thread's go to one sum until its name
 * changes. The first takes the usual way, which gives that sum its place in the order of the table.
 * The rest are added up here.
 */
struct running_total {
	const char *comm; /* NULL before the first */
	uint32_t source;
	uint64_t ns;
};

struct collector {
	struct profile *profile;
	struct sums *sums;
	struct sum_batch batch;
	struct grouping grouping;
	struct waker_groups wakers;
	struct hash_index fd_waits;
	VECTOR(struct running_total) running; /* by thread */
	struct replay_position at;
	/*
	 * The names of generated code come after the samples that need them. So sums with such code
	 * in their stacks wait here, until it is likely that their epoch is known.
	 */
	VECTOR(struct sum) held;
	VECTOR(uint64_t) held_values; /* those of each sum in turn */
	bool released_early;
};

static void collector_deinit(struct collector *collector)
{
	vector_deinit(&collector->held);
	vector_deinit(&collector->held_values);
	vector_deinit(&collector->running);
	grouping_deinit(&collector->grouping);
	waker_groups_deinit(&collector->wakers);
	hash_index_deinit(&collector->fd_waits);
}

/* Sums are written in place, at the end of the batch. There is always room for one more. */
static struct sum *next_sum(struct collector *collector)
{
	return &collector->batch.items[collector->batch.count];
}

/* Passes on the next sum. Sums reach the table in the order in which they come here. */
static inline int pass_on(struct collector *collector, const uint64_t *values)
{
	struct sum_batch *batch = &collector->batch;
	const struct sum *sum = next_sum(collector);
	if (unlikely(sum->entry.value_count)) {
		TRY(sums_add_batch(collector->sums, batch));
		return sums_add(collector->sums, sum, values);
	}
	return ++batch->count < SUM_BATCH_MAX ? 0 : sums_add_batch(collector->sums, batch);
}

/* The caller names every field of the entry, since zeroing it first would take as long again. */
static struct sum *start_sum(struct collector *collector, uint64_t when)
{
	struct sum *sum = next_sum(collector);
	sum->when = when;
	sum->epoch = 0;
	sum->stratum = sum->waker_stratum = 0;
	sum->part = SUM_WHOLE;
	sum->first_thread = 0;
	return sum;
}

static int release_held(struct collector *collector, size_t count)
{
	struct jit_dates *dates = &collector->profile->refiner->dates;
	struct sum *held = collector->held.items;
	uint64_t *values = collector->held_values.items;
	size_t value_count = 0;
	for (size_t i = 0; i < count; i++) {
		struct sum *sum = next_sum(collector);
		*sum = held[i];
		TRY(jit_dates_raise_to_epoch(dates, sum->entry.stack, sum->when, &sum->epoch));
		TRY(jit_dates_raise_to_epoch(dates, sum->entry.waker.stack, sum->when,
					     &sum->epoch));
		TRY(pass_on(collector, sum->entry.value_count ? &values[value_count] : NULL));
		value_count += held[i].entry.value_count;
	}
	collector->held.count -= count;
	collector->held_values.count -= value_count;
	if (collector->held.count)
		memmove(held, held + count, collector->held.count * sizeof(*held));
	if (collector->held_values.count)
		memmove(values, values + value_count,
			collector->held_values.count * sizeof(*values));
	return 0;
}

static int add_dated_sum(struct collector *collector, const uint64_t *values)
{
	struct jit_dates *dates = &collector->profile->refiner->dates;
	struct sum *sum = next_sum(collector);
	TRY(jit_dates_update(dates));
	if (!jit_dates_matter(dates, sum->entry.stack) &&
	    !jit_dates_matter(dates, sum->entry.waker.stack))
		return pass_on(collector, values);
	for (uint32_t i = 0; values && i < sum->entry.value_count; i++)
		TRY(vector_append(&collector->held_values, values[i]));
	TRY(vector_append(&collector->held, *sum));
	if (collector->held.count < HELD_MAX)
		return 0;
	collector->released_early = true;
	return release_held(collector, HELD_MAX / 2);
}

static inline int add_sum(struct collector *collector, const uint64_t *values)
{
	return collector->profile->recording->has_jit ? add_dated_sum(collector, values)
						      : pass_on(collector, values);
}

static int flush_running(struct collector *collector, uint32_t thread)
{
	const struct running_total *total = &collector->running.items[thread];
	if (!total->ns)
		return 0;
	start_sum(collector, 0)->entry = (struct profile_entry){
		.comm = total->comm,
		.waker_comm = "",
		.kind = ENTRY_UNSAMPLED,
		.thread = thread,
		.source = total->source,
		.state = TASK_RUNNING,
		.waker.thread = SCHED_NO_THREAD,
		.on_cpu = true,
		.ns = total->ns,
	};
	return pass_on(collector, NULL);
}

static int add_running(struct collector *collector, const struct sched_interval *part)
{
	if (unlikely(part->thread >= collector->running.count))
		TRY(vector_resize(&collector->running, collector->profile->threads.count));
	struct running_total *total = &collector->running.items[part->thread];
	uint32_t source = collector->at.on_cpu_source;
	if (likely(total->comm == part->comm && total->source == source)) {
		total->ns = add_saturating(total->ns, part->end - part->start);
		return 0;
	}
	TRY(flush_running(collector, part->thread));
	*total = (struct running_total){part->comm, source, part->end - part->start};
	TRY(flush_running(collector, part->thread));
	total->ns = 0;
	return 0;
}

/* Gives the profile a place for each thread that the replay has come upon. */
static inline int make_room_for_threads(struct profile *profile)
{
	size_t count = profile->recording->threads.count;
	return likely(profile->threads.count == count) ? 0
						       : vector_resize(&profile->threads, count);
}

static void extend_life(struct profile_thread *thread, uint64_t start, uint64_t end)
{
	thread->start = thread->selected ? MIN(thread->start, start) : start;
	thread->end = MAX(thread->end, end);
	thread->selected = true;
}

static int take_transition(void *context, const struct sched_interval *whole)
{
	struct profile *profile = ((struct collector *)context)->profile;
	TRY(make_room_for_threads(profile));
	struct profile_thread *thread = &profile->threads.items[whole->thread];
	bool switched_out = whole->cause == SCHED_SWITCHED && sched_is_wait(whole->state);
	thread->switches += switched_out;
	thread->preemptions += switched_out && whole->state == TASK_RUNNABLE;
	thread->uninterruptible += switched_out && whole->state == TASK_UNINTERRUPTIBLE;
	thread->migrations += whole->migrated;
	return 0;
}

static int add_interval(struct collector *collector, const struct sched_interval *part,
			const struct sched_interval *whole)
{
	struct profile *profile = collector->profile;
	TRY(make_room_for_threads(profile));
	extend_life(&profile->threads.items[part->thread], part->start, part->end);
	bool running = part->state == TASK_RUNNING;
	profile->timeline_length++;
	if (running && !part->stack && part->waker.kind == SCHED_WAKER_UNSEEN)
		return add_running(collector, part);
	const struct profile_observer *observer = profile->observer;
	if (observer && unlikely(part->end - part->start >= observer->long_wait_min))
		TRY(observer->long_wait(observer->context, profile, part));
	if (unlikely(part->fd))
		TRY(profile_add_fd_wait(profile, &collector->fd_waits, part));
	uint32_t waker = part->waker.thread;
	struct sum *sum = start_sum(collector, part->end - 1);
	sum->stratum = share_stratum(whole);
	sum->waker_stratum = share_waker_stratum(whole);
	sum->entry = (struct profile_entry){
		.comm = part->comm,
		.waker_comm = waker == SCHED_NO_THREAD
				      ? ""
				      : profile->recording->threads.items[waker].comm,
		.kind = running ? ENTRY_UNSAMPLED : ENTRY_WAITS,
		.thread = part->thread,
		.source = running ? collector->at.on_cpu_source : PROFILE_NONE,
		.state = part->state,
		.stack = part->stack,
		.waker = part->waker,
		.on_cpu = running,
		.estimated = false,
		.waker_estimated = false,
		.count = !running,
		.period = 0,
		.ns = part->end - part->start,
		.value_count = 0,
		.first_value = 0,
	};
	return add_sum(collector, NULL);
}

static int take_interval(void *context, const struct sched_interval *part,
			 const struct sched_interval *whole, struct error *error UNUSED)
{
	struct collector *collector = context;
	const struct recording *recording = collector->profile->recording;
	struct sched_waker waker =
		recording->has_wakers ? family_offer_exit(recording, whole) : whole->waker;
	if (waker.thread == SCHED_NO_THREAD)
		return add_interval(collector, part, whole);
	struct sched_interval grouped_part = *part, grouped_whole = *whole;
	grouped_part.waker = waker;
	TRY(waker_groups_apply(&collector->wakers, collector->profile, &grouped_part));
	grouped_whole.waker = grouped_part.waker;
	return add_interval(collector, &grouped_part, &grouped_whole);
}

static int take_sample(void *context, const struct replay_sample *sample,
		       const struct event_sample *event, struct error *error UNUSED)
{
	struct collector *collector = context;
	struct profile *profile = collector->profile;
	TRY(make_room_for_threads(profile));
	struct profile_source *source = &profile->sources.items[sample->source];
	source->samples = add_saturating(source->samples, sample->count);
	source->period = add_saturating(source->period, sample->period);
	double period = (double)sample->period;
	source->period_squares +=
		period * (sample->count > 1 ? period / (double)sample->count : period);
	extend_life(&profile->threads.items[sample->thread], sample->time, sample->time);
	bool on_cpu = recording_same_event(profile->recording, sample->source,
					   collector->at.on_cpu_source);
	if (profile->observer && on_cpu)
		TRY(profile->observer->on_cpu_sample(profile->observer->context, profile, sample));
	/* With no switches to measure running time, a clock's period is all that is known of it. */
	bool period_is_time =
		on_cpu && !collector->at.has_switches &&
		profile->recording->sources.items[sample->source].is.unit == UNIT_NANOSECONDS;
	profile->timeline_length++;
	struct sum *sum = start_sum(collector, sample->time);
	sum->entry = (struct profile_entry){
		.comm = sample->comm,
		.waker_comm = "",
		.kind = ENTRY_SAMPLES,
		.thread = sample->thread,
		.source = sample->source,
		.state = TASK_RUNNING,
		.stack = sample->stack,
		.waker = {.thread = SCHED_NO_THREAD},
		.on_cpu = on_cpu,
		.estimated = false,
		.waker_estimated = false,
		.count = sample->count,
		.period = sample->period,
		.ns = period_is_time ? sample->period : 0,
		.value_count = event->value_count,
		.first_value = 0,
	};
	if (grouping_takes(profile, &sum->entry))
		TRY(grouping_split(&collector->grouping, profile->recording, collector->sums, sum));
	return add_sum(collector, event->values);
}

static void take_loss(void *context, const struct event_loss *loss)
{
	struct profile_loss *total = &((struct collector *)context)->profile->losses[loss->kind];
	total->times++;
	total->count = add_saturating(total->count, loss->count);
	total->ns = add_saturating(total->ns, loss->until - loss->since);
	total->lower_bound |= loss->lower_bound;
}

static int take_event(void *context, const struct replay_event *taken, struct error *error UNUSED)
{
	struct profile *profile = ((struct collector *)context)->profile;
	const struct event *event = taken->event;
	if (event->type == EVENT_SOURCE)
		return vector_resize(&profile->sources, profile->recording->sources.count);
	profile->reading_count += taken->selected && event->type == EVENT_COUNTER;
	if (taken->selected && event->type == EVENT_TASK_TIMES) {
		TRY(make_room_for_threads(profile));
		struct profile_thread *thread = &profile->threads.items[taken->thread];
		thread->schedstat.span += event->time - event->task_times.since;
		thread->schedstat.running += event->task_times.running;
		thread->schedstat.queued += event->task_times.queued;
	}
	return 0;
}

static int replay(struct collector *collector, struct error *error)
{
	struct critical_path *path = collector->profile->path;
	const struct replay_consumer consumer = {.event = take_event,
						 .sample = take_sample,
						 .interval = take_interval,
						 .transition = take_transition,
						 .loss = take_loss,
						 .context = collector,
						 .position = &collector->at,
						 .slices = path ? &path->slices : NULL};
	return recording_replay(collector->profile->recording, collector->profile->selection,
				&consumer, error);
}

static void start_over(struct collector *collector)
{
	struct profile *profile = collector->profile;
	struct sums *sums = collector->sums;
	collector_deinit(collector);
	sums_deinit(sums);
	*collector = (struct collector){.profile = profile, .sums = sums};
	profile->sources.count = profile->threads.count = profile->fd_waits.count = 0;
	profile->timeline_length = profile->reading_count = 0;
	memset(profile->losses, 0, sizeof(profile->losses));
}

int collect(struct profile *profile, struct sums *sums, struct error *error)
{
	struct recording *recording = profile->recording;
	CLEANUP(collector_deinit) struct collector collector = {.profile = profile, .sums = sums};
	TRY(replay(&collector, error));
	/*
	 * A timeline knows every name, and must never come upon a stack that no sum has. So where
	 * one may follow, epochs that were only likely are found again, now that they are certain.
	 */
	if (collector.released_early && recording->options.replayable) {
		start_over(&collector);
		TRY(replay(&collector, error));
	}
	TRY(make_room_for_threads(profile));
	for (size_t i = 0; i < profile->threads.count; i++) {
		struct profile_thread *thread = &profile->threads.items[i];
		thread->pid = recording->threads.items[i].pid;
		thread->tid = recording->threads.items[i].tid;
		thread->comm = recording->threads.items[i].comm;
		thread->unwatched = recording->threads.items[i].unwatched;
	}
	for (size_t i = 0; i < profile->sources.count; i++) {
		struct profile_source *source = &profile->sources.items[i];
		source->is = recording->sources.items[i].is;
		source->position = recording->sources.items[i].position;
		source->unfiltered = recording->sources.items[i].samples;
	}
	for (uint32_t thread = 0; thread < collector.running.count; thread++)
		TRY(flush_running(&collector, thread));
	TRY(release_held(&collector, collector.held.count));
	TRY(sums_add_batch(sums, &collector.batch));
	TRY(grouping_flush(&collector.grouping, sums));
	return stand_ins_apply(sums, profile);
}
