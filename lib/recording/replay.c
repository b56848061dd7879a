#include "recording/replay.h"

#include "event/info.h"
#include "lib/recording/passes.h"
#include "lib/recording/slice_filter.h"
#include "lib/recording/threads.h"

struct replay {
	struct recording *recording;
	const struct selection *selection;
	const struct replay_consumer *consumer;
	struct replay_position *at;
	struct sched_tracker *tracker;
	struct thread_table threads;
	struct slice_filter slices;
	/* These are about the present span. */
	struct cpu_list recorded_cpus;		  /* from record -C; empty for all */
	struct cpu_list online_cpus;		  /* empty if unknown */
	bool watched_elsewhere;			  /* switches were seen outside `recorded_cpus` */
	VECTOR(struct event_loss) pending_losses; /* the latest of each kind and CPU */
	struct id_map pending_places;
};

static void replay_deinit(struct replay *replay)
{
	sched_tracker_destroy(replay->tracker);
	thread_table_deinit(&replay->threads);
	slice_filter_deinit(&replay->slices);
	cpu_list_deinit(&replay->recorded_cpus);
	cpu_list_deinit(&replay->online_cpus);
	vector_deinit(&replay->pending_losses);
	id_map_deinit(&replay->pending_places);
}

struct time_window selection_window(const struct selection *selection,
				    const struct recording_span *span)
{
	return (struct time_window){
		.from = selection->from ? add_saturating(span->origin, selection->from) : 0,
		.to = selection->to ? add_saturating(span->origin, selection->to) : UINT64_MAX,
	};
}

static inline bool is_in_window(const struct replay *replay, uint64_t time)
{
	return time >= replay->at->window.from && time < replay->at->window.to;
}

static bool list_allows(const struct cpu_list *list, uint32_t cpu)
{
	return !list->cpus.count || cpu_list_has(list, cpu);
}

static inline bool selects_cpu(const struct replay *replay, uint32_t cpu)
{
	return list_allows(&replay->selection->cpus, cpu) &&
	       (cpu == EVENT_NO_CPU || list_allows(&replay->recorded_cpus, cpu));
}

static bool has_unwatched_cpus(const struct replay *replay)
{
	if (!replay->recorded_cpus.cpus.count || replay->watched_elsewhere)
		return false;
	vector_for_each(cpu, &replay->online_cpus.cpus)
		if (!cpu_list_has(&replay->recorded_cpus, *cpu))
			return true;
	return !replay->online_cpus.cpus.count;
}

static int add_thread(void *context, const struct event *event, uint32_t *thread,
		      struct error *error UNUSED)
{
	struct replay *replay = context;
	return thread_table_add(&replay->threads, replay->at->span, event, thread);
}

/* Sends what the window leaves of the interval's part from `start` to `end`. */
__attribute__((always_inline)) static inline int send_part(const struct replay *replay,
							   struct sched_interval *whole,
							   uint64_t start, uint64_t end,
							   struct error *error)
{
	const struct replay_consumer *consumer = replay->consumer;
	if (consumer->transition && start == whole->start && is_in_window(replay, start))
		TRY(consumer->transition(consumer->context, whole));

	uint64_t length = whole->end - whole->start;
	start = MAX(start, replay->at->window.from);
	end = MIN(end, replay->at->window.to);
	if (!consumer->interval || start >= end ||
	    (length < replay->selection->min_wait && sched_is_wait(whole->state)))
		return 0;
	whole->comm = replay->recording->threads.items[whole->thread].comm;
	if (likely(end - start == length))
		return consumer->interval(consumer->context, whole, whole, error);
	struct sched_interval part = *whole;
	part.start = start;
	part.end = end;
	if (start != whole->start)
		part.cause = SCHED_FOUND;
	part.unfinished |= end != whole->end;
	return consumer->interval(consumer->context, &part, whole, error);
}

/* An interval that is not selected must still use up its slices. */
static int send_slices(struct replay *replay, struct sched_interval *whole, bool is_selected,
		       struct error *error)
{
	TRY(slice_filter_advance(&replay->slices, replay->at->span, whole->end, error));
	struct slice part;
	for (uint64_t from = whole->start;
	     slice_filter_next(&replay->slices, whole->thread, &from, whole->end, &part);) {
		whole->mark = (uint8_t)part.mark;
		if (is_selected)
			TRY(send_part(replay, whole, part.start, part.end, error));
	}
	return 0;
}

static int take_interval(void *context, struct sched_interval *whole, struct error *error)
{
	struct replay *replay = context;
	struct thread_facts *facts = &replay->threads.facts.items[whole->thread];
	uint64_t length = whole->end - whole->start;
	facts->life += length;
	facts->running += whole->state == TASK_RUNNING ? length : 0;
	if (unlikely(whole->state == TASK_UNKNOWN) && length && has_unwatched_cpus(replay))
		facts->left_sight = true;
	bool is_selected = facts->selected && selects_cpu(replay, whole->cpu);
	if (unlikely(replay->slices.list))
		return send_slices(replay, whole, is_selected, error);
	return is_selected ? send_part(replay, whole, whole->start, whole->end, error) : 0;
}

static void send_loss(const struct replay *replay, struct event_loss loss)
{
	loss.until = MIN(MAX(loss.until, loss.since), replay->at->window.to);
	loss.since = MAX(loss.since, replay->at->window.from);
	if (replay->consumer->loss && loss.since <= loss.until)
		replay->consumer->loss(replay->consumer->context, &loss);
}

/*
 * The recorder may announce a loss before it knows how many records are missing, and again once it
 * does. So each loss waits until the next one of its kind shows whether it has been replaced.
 */
static int take_loss(struct replay *replay, const struct event *event)
{
	uint64_t key = id_map_key(event->loss.kind, event->cpu);
	const uint32_t *place = id_map_find(&replay->pending_places, key);
	if (!place) {
		TRY(id_map_set(&replay->pending_places, key,
			       (uint32_t)replay->pending_losses.count));
		return vector_append(&replay->pending_losses, event->loss);
	}
	struct event_loss *pending = &replay->pending_losses.items[*place];
	if (pending->count || pending->since != event->loss.since)
		send_loss(replay, *pending);
	*pending = event->loss;
	return 0;
}

static void take_switch_elsewhere(struct replay *replay)
{
	replay->watched_elsewhere = true;
	sched_tracker_set_unwatched_cpus(replay->tracker, false);
}

/* A list of CPUs that cannot be read is taken as no list. */
static int take_info(struct replay *replay, const struct event_info *info)
{
	struct cpu_list *list = !strcmp(info->key, INFO_CPU_FILTER) ? &replay->recorded_cpus
				: !strcmp(info->key, INFO_CPUS)	    ? &replay->online_cpus
								    : NULL;
	if (!list)
		return 0;
	struct error ignored;
	list->cpus.count = 0;
	int result = cpu_list_parse(list, info->value, &ignored);
	if (result < 0)
		list->cpus.count = 0;
	sched_tracker_set_unwatched_cpus(replay->tracker, has_unwatched_cpus(replay));
	return result == -ENOMEM ? result : 0;
}

static bool is_selected(const struct replay *replay, const struct event *event, uint32_t thread)
{
	const struct time_window *window = &replay->at->window;
	switch (event->type) {
	case EVENT_SAMPLE:
		return replay->threads.facts.items[thread].selected &&
		       is_in_window(replay, event->time) && selects_cpu(replay, event->cpu) &&
		       (!replay->slices.list ||
			slice_filter_covers(&replay->slices, thread, event->time));
	case EVENT_COUNTER:
		return event->time > window->from && event->counter.since < window->to &&
		       selects_cpu(replay, event->cpu);
	case EVENT_TASK_TIMES: /* the kernel's totals cannot be split by time, CPU or wait */
		return thread != SCHED_NO_THREAD && event->time > event->task_times.since &&
		       event->task_times.since >= window->from && event->time <= window->to &&
		       !replay->selection->cpus.cpus.count && !replay->selection->min_wait &&
		       !replay->slices.list;
	default:
		return false;
	}
}

/* Whether it is a sample from `perf record --off-cpu` that --min-wait leaves out. */
static bool is_short_wait(const struct replay *replay, const struct step *step)
{
	return step->event.type == EVENT_SAMPLE &&
	       step->event.sample.period < replay->selection->min_wait &&
	       replay->recording->sources.items[step->source].is_off_cpu;
}

static int send_sample(const struct replay *replay, const struct replay_event *taken,
		       struct error *error)
{
	const struct event *event = taken->event;
	const struct replay_sample sample = {
		.time = event->time,
		.count = event->sample.count,
		.period = event->sample.period,
		.thread = taken->thread,
		.cpu = event->cpu,
		.source = taken->source,
		.stack = event->sample.stack,
		.comm = replay->recording->threads.items[taken->thread].comm,
	};
	return replay->consumer->sample(replay->consumer->context, &sample, &event->sample, error);
}

static int take_wait_fd(struct replay *replay, struct replay_event *taken)
{
	const struct event *event = taken->event;
	if (taken->thread == SCHED_NO_THREAD || replay->recording->options.follower)
		return 0;
	struct recording_fd fd = {event->wait_fd, SCHED_NO_THREAD};
	if (fd.is.peer_pid)
		fd.peer = sched_tracker_find(replay->tracker, fd.is.peer_pid);
	TRY(recording_fds_add(&replay->recording->fds, fd, &taken->fd));
	sched_tracker_set_fd(replay->tracker, event, taken->fd);
	return 0;
}

/* Does what an event other than a switch asks for, once the tracker has had it. */
__attribute__((noinline)) static int follow_event(struct replay *replay, const struct step *step,
						  struct replay_event *taken, struct error *error)
{
	const struct event *event = &step->event;
	if (taken->thread != SCHED_NO_THREAD)
		TRY(thread_table_update(&replay->threads, taken->thread, event));
	if (event->type == EVENT_SAMPLE && replay->slices.list)
		TRY(slice_filter_advance(&replay->slices, replay->at->span, event->time, error));
	taken->selected = is_selected(replay, event, taken->thread) && !is_short_wait(replay, step);
	if (event->type == EVENT_SAMPLE && taken->selected && replay->consumer->sample)
		return send_sample(replay, taken, error);
	if (event->type == EVENT_WAIT_FD)
		return take_wait_fd(replay, taken);
	if (event->type == EVENT_LOSS)
		return take_loss(replay, event);
	if (event->type == EVENT_INFO)
		return take_info(replay, &event->info);
	if (event->type == EVENT_MARK && replay->recording->options.follower)
		return sched_tracker_forget_ended(replay->tracker, event->time);
	return 0;
}

static int take_event(struct replay *replay, const struct step *step, struct error *error)
{
	const struct replay_consumer *consumer = replay->consumer;
	const struct event *event = &step->event;
	struct replay_event taken = {.event = event, .source = step->source};
	TRY(sched_tracker_push(replay->tracker, event, &taken.thread, error));
	if (event->type != EVENT_SWITCH_IN && event->type != EVENT_SWITCH_OUT)
		TRY(follow_event(replay, step, &taken, error));
	else if (!list_allows(&replay->recorded_cpus, event->cpu) && event->type == EVENT_SWITCH_IN)
		take_switch_elsewhere(replay);
	return consumer->event ? consumer->event(consumer->context, &taken, error) : 0;
}

static int end_span(struct replay *replay, uint64_t time, struct error *error)
{
	TRY(sched_tracker_finish(replay->tracker, time, error));
	vector_for_each(loss, &replay->pending_losses)
		send_loss(replay, *loss);
	replay->pending_losses.count = 0;
	id_map_clear(&replay->pending_places);
	if (has_unwatched_cpus(replay))
		thread_table_mark_unwatched(&replay->threads, replay->at->span);
	replay->recorded_cpus.cpus.count = replay->online_cpus.cpus.count = 0;
	replay->watched_elsewhere = false;
	return 0;
}

static int take_step(void *context, const struct step *step, struct error *error)
{
	struct replay *replay = context;
	struct replay_position *at = replay->at;
	at->on_cpu_source = step->on_cpu_source;
	at->has_switches = step->has_switches;
	if (likely(step->kind == STEP_EVENT))
		return take_event(replay, step, error);
	if (step->kind == STEP_SPAN_ENDS)
		return end_span(replay, step->event.time, error);
	at->window = selection_window(replay->selection, &replay->recording->spans.items[at->span]);
	at->span++;
	return 0;
}

int recording_replay(struct recording *recording, const struct selection *selection,
		     const struct replay_consumer *consumer, struct error *error)
{
	struct replay_position own_position;
	CLEANUP(replay_deinit)
	struct replay replay = {.recording = recording,
				.selection = selection,
				.consumer = consumer,
				.at = consumer->position ? consumer->position : &own_position,
				.threads = {.recording = recording, .selection = selection},
				.slices.list = consumer->slices};
	if (consumer->slices)
		TRY(sorter_rewind(consumer->slices, error));
	*replay.at = (struct replay_position){.window.to = UINT64_MAX};
	replay.tracker =
		sched_tracker_create(&(struct sched_listener){add_thread, take_interval, &replay});
	if (!replay.tracker)
		return -ENOMEM;
	recording->threads.count = 0;
	TRY(passes_run(recording, &(struct step_sink){take_step, &replay}, error));
	thread_table_finish(&replay.threads);
	return 0;
}
