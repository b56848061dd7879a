/* Sets a capture up, and hands each record to the file that knows its type. */
#include "event/info.h"
#include "lib/capture/state.h"

static int take_sample(struct capture *capture, const struct known_event *known,
		       const struct perf_record *record, struct error *error)
{
	struct thread *thread;
	struct built_stack built;
	TRY(threads_get(capture, record, record->tid ? TASK_RUNNING : TASK_UNKNOWN, &thread,
			error));
	struct group_steps steps;
	TRY(group_totals_step(known->inherited ? &thread->group_totals : &capture->group_totals,
			      record, &steps));
	if (!capture->segments)
		return 0;
	TRY(stacks_from_sample(capture, thread, record, STACK_SAMPLED, &built, error));
	capture->counts.samples++;
	capture->counts.user_stacks += built.user.stop != UNWIND_NO_REGISTERS;
	capture->counts.complete_stacks += built.user.stop == UNWIND_COMPLETE;
	struct event event = {
		.type = EVENT_SAMPLE,
		.tid = thread->task.tid,
		.cpu = record->cpu,
		.time = record->time,
		.sample = {.source = known->source,
			   .stack = built.stack,
			   .count = 1,
			   .period = record->sample.period},
	};
	if (steps.count) {
		event.sample.value_count = steps.count - 1;
		event.sample.values = steps.values + 1;
		/* It has skid and lost samples in it, as the members' steps have. */
		if (known->in_hardware)
			event.sample.period = steps.values[0];
	}
	return capture_send(capture, &event, error);
}

static int route_sample(struct capture *capture, const struct perf_record *record,
			struct error *error)
{
	const struct known_event *known = &capture->events.items[record->event];
	switch (known->role) {
	case CAPTURE_SAMPLES:
		return take_sample(capture, known, record, error);
	case CAPTURE_SWITCHES:
	case CAPTURE_SUBSAMPLED:
		return switches_take_sample(capture, known, record, error);
	case CAPTURE_BARE_SWITCHES:
		return switches_take_bare(capture, known, record, error);
	case CAPTURE_WAKINGS:
	case CAPTURE_ALL_WAKINGS:
		return wakers_take_sample(capture, known, record, error);
	default:
		return 0;
	}
}

static int take_mapping(struct capture *capture, const struct perf_record *record,
			struct error *error)
{
	/* The kernel's own mappings, and those of tasks outside our PID namespace. */
	if (record->pid == PERF_NO_TASK || record->pid == 0)
		return 0;
	/* The thread may be no target itself, but only share a target's memory. */
	struct proc_process *process = proc_find_process(&capture->tasks, record->pid);
	if (!process) {
		struct thread *thread;
		TRY(threads_get(capture, record, TASK_UNKNOWN, &thread, error));
		process = thread->task.process;
	}
	return mappings_add(capture, process, record->tid, &record->mapping, record->time, error);
}

static int route(struct capture *capture, const struct perf_record *record, enum loss_kind loss,
		 struct error *error)
{
	if (unlikely(!capture->segments))
		TRY(segments_reach(capture, record->time, error));
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		return route_sample(capture, record, error);
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		return switches_take_record(capture, record, error);
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return take_mapping(capture, record, error);
	case PERF_RECORD_COMM:
		return threads_take_comm(capture, record, error);
	case PERF_RECORD_FORK:
		return threads_take_fork(capture, record, error);
	case PERF_RECORD_EXIT:
		return threads_take_exit(capture, record, error);
	case PERF_RECORD_LOST:
		return losses_take(capture, loss, record, error);
	case PERF_RECORD_LOST_SAMPLES:
		return losses_take(capture, LOSS_STACKS, record, error);
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
		return losses_take_throttle(capture, record, error);
	default:
		return 0;
	}
}

int capture_take(struct capture *capture, const struct perf_record *record, struct error *error)
{
	/* Where all records share a ring, a loss may have taken switches. */
	return route(capture, record, capture->has_switch_records ? LOSS_TIMING : LOSS_STACKS,
		     error);
}

static int take_from_ring(void *context, uint32_t ring, const struct perf_record *record,
			  struct error *error)
{
	struct capture *capture = context;
	const struct capture_settings *settings = &capture->settings;
	if (settings->admit && record->type != PERF_RECORD_LOST) {
		int admitted = settings->admit(settings->admit_context, record, error);
		if (admitted <= 0)
			return admitted;
	}
	return route(capture, record, capture->rings.items[ring], error);
}

int capture_drain(struct capture *capture, uint64_t horizon, struct error *error)
{
	TRY(perf_merge_drain(capture->merge, horizon, error));
	TRY(segments_reach(capture, horizon, error));
	return threads_sweep(capture, horizon, error);
}

int capture_settle_ring(struct capture *capture, uint32_t ring, uint64_t lost, struct error *error)
{
	uint64_t declined;
	TRY(perf_merge_settle(capture->merge, ring, lost, &declined, error));
	if (!declined || capture->rings.items[ring] != LOSS_STACKS)
		return 0;
	capture->counts.declined += declined;
	struct event event = {.type = EVENT_TALLY, .tally = {TALLY_DECLINED, declined}};
	return capture_send(capture, &event, error);
}

int capture_create(const struct capture_settings *settings, struct capture **created,
		   struct error *error)
{
	struct capture *capture = calloc(1, sizeof(*capture));
	if (!capture)
		return error_no_memory(error);
	capture->settings = *settings;
	if (!settings->chain_most)
		capture->settings.chain_most = PERF_MAX_STACK_DEPTH;
	segments_init(capture);
	stacks_init(capture);
	capture->merge = perf_merge_create(&capture->decoder,
					   (struct perf_handler){take_from_ring, capture});
	if (!capture->merge) {
		free(capture);
		return error_no_memory(error);
	}
	*created = capture;
	return 0;
}

void capture_destroy(struct capture *capture)
{
	if (!capture)
		return;
	threads_deinit(capture);
	stacks_deinit(capture);
	group_totals_deinit(&capture->group_totals);
	perf_merge_destroy(capture->merge);
	perf_decoder_deinit(&capture->decoder);
	vector_deinit(&capture->events);
	vector_deinit(&capture->rings);
	vector_deinit(&capture->declarations);
	string_pool_deinit(&capture->declared_text);
	id_map_deinit(&capture->running);
	id_map_deinit(&capture->local_tids);
	id_map_deinit(&capture->outsiders);
	vector_deinit(&capture->outsider_list);
	vector_deinit(&capture->throttles);
	vector_deinit(&capture->waiting);
	vector_deinit(&capture->active);
	free(capture);
}

int capture_add_event(struct capture *capture, const struct capture_event *description,
		      uint32_t *event, struct error *error)
{
	const struct perf_event_attr *attr = description->attr;
	enum capture_role role = description->role;
	struct known_event known = {
		.role = role,
		.source = description->source,
		.inherited = attr->inherit,
		.in_hardware =
			attr->type != PERF_TYPE_SOFTWARE && attr->type != PERF_TYPE_TRACEPOINT,
		.has_stacks = attr->sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER),
	};
	bool bare = role == CAPTURE_BARE_SWITCHES;
	if (description->format && (role == CAPTURE_SWITCHES || role == CAPTURE_SUBSAMPLED || bare))
		TRY(tracepoint_parse_switch(description->format, &known.layout, error));
	if (description->format && (role == CAPTURE_WAKINGS || role == CAPTURE_ALL_WAKINGS))
		TRY(tracepoint_parse_waking(description->format, &known.layout, error));
	if (vector_reserve(&capture->events, capture->events.count + 1) < 0 ||
	    perf_decoder_add_event(&capture->decoder, attr, event) < 0)
		return error_no_memory(error);
	capture->events.items[capture->events.count++] = known;
	capture->has_switch_records |= attr->context_switch || bare;
	capture->cpu_wide |= bare;
	return 0;
}

int capture_add_id(struct capture *capture, uint32_t event, uint64_t id, struct error *error)
{
	return perf_decoder_add_id(&capture->decoder, event, id) < 0 ? error_no_memory(error) : 0;
}

int capture_add_ring(struct capture *capture, const struct capture_ring *description,
		     uint32_t *ring, struct error *error)
{
	int result = vector_reserve(&capture->rings, capture->rings.count + 1);
	if (result == 0)
		result = perf_merge_add(capture->merge, description->memory, description->size,
					description->cpu, description->event, ring);
	if (result < 0)
		return error_set(error, -result, "cannot read the ring of CPU %u: %s",
				 description->cpu, strerror(-result));
	capture->rings.items[capture->rings.count++] = description->loss;
	return 0;
}

int capture_set_probe(struct capture *capture, struct capture_probe probe)
{
	capture->probe = probe;
	for (size_t at = 0; at < capture->tasks.threads.count; at++) {
		struct thread *thread = thread_of(capture->tasks.threads.items[at]);
		TRY(snapshots_consider(capture, thread));
		TRY(times_note_activity(capture, thread));
	}
	return 0;
}

const struct perf_decoder *capture_decoder(const struct capture *capture)
{
	return &capture->decoder;
}

struct capture_counts capture_counts(const struct capture *capture)
{
	struct capture_counts counts = capture->counts;
	counts.malformed += perf_merge_malformed(capture->merge);
	counts.stacks = capture->builder.table.stacks.count;
	return counts;
}
