#include "lib/profile/load/collector.h"

#include "lib/profile/share/share.h"
#include "lib/profile/labels.h"

static bool has_id(const uint32_t *ids, size_t count, uint32_t id)
{
	for (size_t i = 0; i < count; i++)
		if (ids[i] == id)
			return true;
	return count == 0;
}

static bool has_comm(const struct selection *filter, const char *comm, const char *shown)
{
	vector_for_each(wanted, &filter->comms) {
		bool cut = strlen(comm) == PROFILE_COMM_MAX;
		if (strcmp(*wanted, shown) == 0 || strcmp(*wanted, comm) == 0 ||
		    (cut && strncmp(*wanted, comm, PROFILE_COMM_MAX) == 0))
			return true;
	}
	return filter->comms.count == 0;
}

static int name_thread(struct collector *collector, uint32_t index, const char *comm)
{
	const struct selection *filter = &collector->profile->options->filter;
	struct profile_thread *thread = &collector->profile->threads.items[index];
	if (!comm || !*comm)
		comm = thread->comm ? thread->comm : thread->tid ? "[unknown]" : "swapper";
	buffer_clear(&collector->text);
	label_add_name(&collector->text, comm);
	const char *shown =
		string_pool_copy(&collector->profile->strings, buffer_text(&collector->text));
	if (!shown || collector->text.failed)
		return -ENOMEM;
	thread->comm = shown;
	collector->facts.items[index].passes =
		has_id(filter->pids.items, filter->pids.count, thread->pid) &&
		has_id(filter->tids.items, filter->tids.count, thread->tid) &&
		has_comm(filter, comm, shown);
	return 0;
}

/* After a gap in a recording, a restated thread is the one that had its tid before. */
static bool resumes(const struct collector *collector, uint32_t index, const struct event *event)
{
	const struct thread_facts *facts = &collector->facts.items[index];
	return event->type == EVENT_TASK && event->task.reason == TASK_PRESENT && !facts->exited &&
	       facts->run != collector->run.number &&
	       collector->profile->threads.items[index].pid == event->task.pid;
}

static int number_thread(void *context, const struct event *event, uint32_t *index,
			 struct error *error UNUSED)
{
	struct collector *collector = context;
	struct profile *profile = collector->profile;
	uint64_t key = id_map_key(collector->run.recording, event->tid);
	const uint32_t *last = id_map_find(&collector->last_threads, key);
	if (last && resumes(collector, *last, event)) {
		*index = *last;
	} else {
		*index = (uint32_t)profile->threads.count;
		TRY(vector_append(&profile->threads, (struct profile_thread){.tid = event->tid}));
		TRY(vector_append(&collector->facts, (struct thread_facts){0}));
		TRY(id_map_set(&collector->last_threads, key, *index));
	}
	collector->facts.items[*index].run = collector->run.number;
	if (event->type != EVENT_TASK)
		return name_thread(collector, *index, NULL);
	profile->threads.items[*index].pid = event->task.pid;
	return name_thread(collector, *index, event->task.comm);
}

static bool list_passes(const struct cpu_list *list, uint32_t cpu)
{
	return !list->cpus.count || cpu_list_has(list, cpu);
}

static bool cpu_passes(const struct collector *collector, uint32_t cpu)
{
	return list_passes(&collector->profile->options->filter.cpus, cpu) &&
	       (cpu == EVENT_NO_CPU || list_passes(&collector->run.cpus, cpu));
}

static void extend_life(struct profile_thread *thread, uint64_t start, uint64_t end)
{
	thread->start = thread->selected ? MIN(thread->start, start) : start;
	thread->end = MAX(thread->end, end);
	thread->selected = true;
}

static void count_transition(struct profile_thread *thread, const struct sched_interval *interval)
{
	bool switched_out = interval->cause == SCHED_SWITCHED && sched_is_wait(interval->state);
	thread->switches += switched_out;
	thread->preemptions += switched_out && interval->state == TASK_RUNNABLE;
	thread->migrations += interval->migrated;
	thread->wakeups_seen += interval->cause == SCHED_WOKEN;
}

static int sum_interval(struct collector *collector, const struct sched_interval *interval,
			uint8_t stratum)
{
	const struct profile_thread *threads = collector->profile->threads.items;
	bool running = interval->state == TASK_RUNNING;
	uint32_t waker = interval->waker.thread;
	struct sum sum = {
		.entry =
			{
				.comm = threads[interval->thread].comm,
				.waker_comm = waker == SCHED_NO_THREAD ? "" : threads[waker].comm,
				.kind = running ? ENTRY_UNSAMPLED : ENTRY_WAITS,
				.thread = interval->thread,
				.source = running ? collector->run.on_cpu_source : PROFILE_NONE,
				.state = interval->state,
				.stack = interval->stack,
				.waker = interval->waker,
				.on_cpu = running,
				.count = !running,
				.ns = interval->end - interval->start,
			},
		.when = interval->end - 1,
		.stratum = stratum,
	};
	if (collector->profile->options->keep_timeline) {
		TRY(vector_append(&collector->profile->intervals, *interval));
		vector_last(&collector->profile->intervals)->comm = sum.entry.comm;
	}
	return jit_epochs_add(&collector->jit, &sum, NULL);
}

static int take_interval(void *context, const struct sched_interval *whole,
			 struct error *error UNUSED)
{
	struct collector *collector = context;
	struct profile *profile = collector->profile;
	struct profile_thread *thread = &profile->threads.items[whole->thread];
	struct thread_facts *facts = &collector->facts.items[whole->thread];
	const struct run *run = &collector->run;
	uint64_t length = whole->end - whole->start;
	facts->life += length;
	facts->running += whole->state == TASK_RUNNING ? length : 0;
	if (!facts->passes || !cpu_passes(collector, whole->cpu))
		return 0;
	if (whole->start >= run->from && whole->start < run->to)
		count_transition(thread, whole);

	struct sched_interval interval = *whole;
	interval.start = MAX(whole->start, run->from);
	interval.end = MIN(whole->end, run->to);
	if (interval.start >= interval.end ||
	    (sched_is_wait(whole->state) && length < profile->options->filter.min_wait))
		return 0;
	if (interval.start != whole->start)
		interval.cause = SCHED_FOUND;
	if (interval.end != whole->end)
		interval.unfinished = true;
	extend_life(thread, interval.start, interval.end);
	return sum_interval(collector, &interval, share_stratum(whole));
}

static bool is_in_window(const struct collector *collector, uint64_t time)
{
	return time >= collector->run.from && time < collector->run.to;
}

/* The thread keeps a sum with no stack, from which its totals and its unsampled time follow. */
static int pool_sample(struct collector *collector, struct sum *sum)
{
	struct sum own = {.entry = sum->entry};
	own.entry.stack = own.entry.value_count = 0;
	sum->entry.thread = SCHED_NO_THREAD;
	sum->entry.ns = 0;
	return sums_add(&collector->sums, &own, NULL);
}

static int take_sample(struct collector *collector, const struct event *event, uint32_t index)
{
	struct profile *profile = collector->profile;
	const struct event_sample *sample = &event->sample;
	struct profile_source *source = &profile->sources.items[sample->source];
	struct profile_thread *thread = &profile->threads.items[index];
	source->unfiltered = add_saturating(source->unfiltered, sample->count);
	if (!collector->facts.items[index].passes || !is_in_window(collector, event->time) ||
	    !cpu_passes(collector, event->cpu))
		return 0;
	source->samples = add_saturating(source->samples, sample->count);
	source->period = add_saturating(source->period, sample->period);
	extend_life(thread, event->time, event->time);
	bool on_cpu = sample->source == collector->run.on_cpu_source;
	bool is_own_time =
		on_cpu && !collector->run.has_switches && source->is.unit == UNIT_NANOSECONDS;
	struct sum sum = {
		.entry =
			{
				.comm = thread->comm,
				.waker_comm = "",
				.kind = ENTRY_SAMPLES,
				.thread = index,
				.source = sample->source,
				.state = TASK_RUNNING,
				.stack = sample->stack,
				.waker.thread = SCHED_NO_THREAD,
				.on_cpu = on_cpu,
				.count = sample->count,
				.period = sample->period,
				.ns = is_own_time ? sample->period : 0,
				.value_count = sample->value_count,
			},
		.when = event->time,
	};
	if (profile->options->keep_timeline)
		TRY(vector_append(&profile->samples,
				  (struct profile_sample){event->time, sample->count,
							  sample->period, index, event->cpu,
							  sample->source, sample->stack,
							  thread->comm}));
	if (collector_pools(collector, sample->source))
		TRY(pool_sample(collector, &sum));
	return jit_epochs_add(&collector->jit, &sum, sample->values);
}

/* The kernel's totals cannot be split, so a filter takes a reading whole or not at all. */
static void take_task_times(struct collector *collector, const struct event *event, uint32_t index)
{
	struct profile_thread *thread = &collector->profile->threads.items[index];
	struct thread_facts *facts = &collector->facts.items[index];
	const struct event_task_times *times = &event->task_times;
	if (event->time <= times->since)
		return;
	uint64_t span = event->time - times->since;
	facts->kernel_span += span;
	facts->kernel_running += times->running;
	const struct selection *filter = &collector->profile->options->filter;
	if (times->since < collector->run.from || event->time > collector->run.to ||
	    filter->cpus.cpus.count || filter->min_wait)
		return;
	thread->schedstat.span += span;
	thread->schedstat.running += times->running;
	thread->schedstat.queued += times->queued;
}

static void count_loss(struct collector *collector, const struct event_loss *loss)
{
	struct profile_loss *total = &collector->profile->losses[loss->kind];
	uint64_t since = MAX(loss->since, collector->run.from);
	uint64_t until = MIN(MAX(loss->until, loss->since), collector->run.to);
	if (since > until)
		return;
	total->times++;
	total->count = add_saturating(total->count, loss->count);
	total->ns = add_saturating(total->ns, until - since);
	total->lower_bound |= loss->lower_bound;
}

/* A loss may be announced before it is counted, and must not count twice. */
static int take_loss(struct collector *collector, const struct event *event)
{
	const struct event_loss *loss = &event->loss;
	uint64_t key = id_map_key(loss->kind, event->cpu);
	const uint32_t *known = id_map_find(&collector->last_loss_places, key);
	if (!known) {
		TRY(id_map_set(&collector->last_loss_places, key,
			       (uint32_t)collector->last_losses.count));
		return vector_append(&collector->last_losses, *loss);
	}
	struct event_loss *last = &collector->last_losses.items[*known];
	if (last->count || last->since != loss->since)
		count_loss(collector, last);
	*last = *loss;
	return 0;
}

static int take_counter(struct collector *collector, const struct event *event)
{
	if (event->time <= collector->run.from || event->counter.since >= collector->run.to ||
	    !cpu_passes(collector, event->cpu))
		return 0;
	return vector_append(&collector->profile->readings,
			     (struct profile_reading){event->time, event->cpu, event->counter});
}

int collector_take(struct collector *collector, const struct event *event, uint32_t *thread,
		   struct error *error)
{
	TRY(sched_tracker_push(collector->tracker, event, thread, error));
	if (event->type == EVENT_COUNTER)
		return take_counter(collector, event);
	if (event->type == EVENT_LOSS)
		return take_loss(collector, event);
	if (*thread == SCHED_NO_THREAD)
		return 0;
	switch (event->type) {
	case EVENT_SAMPLE:
		return take_sample(collector, event, *thread);
	case EVENT_TASK:
		if (event->task.pid)
			collector->profile->threads.items[*thread].pid = event->task.pid;
		return name_thread(collector, *thread, event->task.comm);
	case EVENT_EXIT:
		collector->facts.items[*thread].exited = true;
		return 0;
	case EVENT_TASK_TIMES:
		take_task_times(collector, event, *thread);
		return 0;
	case EVENT_SWITCH_IN:
		collector->run.watched_elsewhere |= !list_passes(&collector->run.cpus, event->cpu);
		return 0;
	default:
		return 0;
	}
}

static bool has_unwatched_cpus(const struct run *run)
{
	if (!run->cpus.cpus.count || run->watched_elsewhere)
		return false;
	vector_for_each(cpu, &run->online.cpus)
		if (!cpu_list_has(&run->cpus, *cpu))
			return true;
	return !run->online.cpus.count;
}

int collector_end_run(struct collector *collector, uint64_t time, struct error *error)
{
	struct run *run = &collector->run;
	TRY(sched_tracker_finish(collector->tracker, time, error));
	vector_for_each(loss, &collector->last_losses)
		count_loss(collector, loss);
	collector->last_losses.count = 0;
	id_map_clear(&collector->last_loss_places);
	if (has_unwatched_cpus(run))
		vector_for_each(facts, &collector->facts)
			facts->may_have_left |= facts->run == run->number;
	run->cpus.cpus.count = run->online.cpus.count = 0;
	run->watched_elsewhere = run->has_switches = false;
	run->on_cpu_source = PROFILE_NONE;
	return 0;
}

int collector_init(struct collector *collector, struct profile *profile,
		   struct symbolizer *symbolizer)
{
	*collector = (struct collector){
		.profile = profile,
		.run = {.to = UINT64_MAX, .on_cpu_source = PROFILE_NONE},
		.jit = {.profile = profile, .symbolizer = symbolizer, .sums = &collector->sums},
	};
	collector->tracker = sched_tracker_create(
		&(struct sched_listener){number_thread, take_interval, collector});
	return collector->tracker ? 0 : -ENOMEM;
}

void collector_deinit(struct collector *collector)
{
	sched_tracker_destroy(collector->tracker);
	cpu_list_deinit(&collector->run.cpus);
	cpu_list_deinit(&collector->run.online);
	vector_deinit(&collector->facts);
	id_map_deinit(&collector->last_threads);
	vector_deinit(&collector->last_losses);
	id_map_deinit(&collector->last_loss_places);
	sums_deinit(&collector->sums);
	jit_epochs_deinit(&collector->jit);
	buffer_deinit(&collector->text);
}
