/* Creates the parts of a capture, and hands each of the kernel's records to the one that takes it.
 */
#include "base/units.h"
#include "event/info.h"
#include "lib/capture/parts.h"

static int send_tallies(struct capture *capture, struct error *error)
{
	TRY(stacks_send_tallies(&capture->stacks, error));
	return wait_send_tally(&capture->waits, error);
}

int capture_start_segment(struct capture *capture, uint64_t time, struct error *error)
{
	const struct capture_host *host = &capture->settings.host;
	bool is_first = !capture_started(capture);
	if (is_first) {
		/* The sender drops these, and so the warm-up's tallies are not counted. */
		TRY(send_tallies(capture, error));
		TRY(times_restart(&capture->threads.times, &capture->threads.tasks));
	}
	TRY(fd_waits_abandon(&capture->fds, error));
	TRY(host->segment(host->context, error));
	interner_clear(&capture->stacks.interner);
	TRY(sender_start_segment(&capture->sender, time, error));
	TRY(threads_restate(&capture->threads, &capture->stacks.interner, time, error));
	TRY(fd_waits_restate(&capture->fds, time, error));
	return is_first ? losses_send_early(&capture->losses, error) : 0;
}

void capture_start_at(struct capture *capture, uint64_t time)
{
	if (!capture_started(capture))
		capture->sender.start_time = time;
}

bool capture_started(const struct capture *capture)
{
	return capture->sender.segments > 0;
}

static int start_if_due(struct capture *capture, uint64_t time, struct error *error)
{
	uint64_t start = capture->sender.start_time;
	if (likely(capture_started(capture)) || time < start || start == NEVER)
		return 0;
	return capture_start_segment(capture, start, error);
}

static int send_sample(struct capture *capture, struct thread *thread,
		       const struct perf_record *record, struct error *error)
{
	const struct known_event *known = &capture->events.items[record->event];
	struct built_stack built;
	struct group_deltas deltas;
	TRY(group_totals_update(known->inherited ? &thread->group_totals : &capture->group_totals,
				record, &deltas));
	if (!capture_started(capture))
		return 0;
	TRY(stacks_from_sample(&capture->stacks, thread, record,
			       known->is_precise ? STACK_PRECISE : STACK_SAMPLED, &built, error));
	if (built.has_script && known->is_clock)
		scripts_expect_next(&capture->stacks.scripts, thread, record);
	capture->sender.counts.samples++;
	capture->sender.counts.user_stacks += built.user.stop != UNWIND_NO_REGISTERS;
	capture->sender.counts.complete_stacks +=
		built.user.stop == UNWIND_COMPLETE && !built.has_gap;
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
	if (deltas.count) {
		event.sample.value_count = deltas.count - 1;
		event.sample.values = deltas.values + 1;
		/*
		 * A hardware counter runs on past its period, and samples may be lost. The deltas
		 * of the group's members include both, so the leader's must too.
		 */
		if (known->in_hardware)
			event.sample.period = deltas.values[0];
	}
	return sender_send(&capture->sender, &event, error);
}

static int take_sample(struct capture *capture, const struct perf_record *record,
		       struct error *error)
{
	struct thread *thread;
	TRY(threads_get(&capture->threads, record, record->tid ? TASK_RUNNING : TASK_UNKNOWN,
			&thread, error));
	if ((record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER)
		thread->fd.outside_at = record->time;
	return send_sample(capture, thread, record, error);
}

static int route_sample(struct capture *capture, const struct perf_record *record,
			struct error *error)
{
	const struct known_event *known = &capture->events.items[record->event];
	switch (known->role) {
	case CAPTURE_SAMPLES:
		return take_sample(capture, record, error);
	case CAPTURE_TRACKING:
		return 0;
	case CAPTURE_CALL_ENTRIES:
	case CAPTURE_CALL_EXITS:
		return fd_calls_take(&capture->fds.calls, &known->layout,
				     known->role == CAPTURE_CALL_ENTRIES, record);
	default:
		return wait_take_sample(&capture->waits, known, record, error);
	}
}

static int follow_fds(struct capture *capture, uint32_t tid, struct error *error)
{
	return capture->fds.calls.table ? fd_waits_take_switch(&capture->fds, tid, error) : 0;
}

bool capture_has_thread(const struct capture *capture, uint32_t pid, uint32_t tid)
{
	const struct proc_thread *thread = proc_find_thread(&capture->threads.tasks, tid);
	return thread && thread->process->pid == pid;
}

int capture_take_late_sample(struct capture *capture, const struct perf_record *record,
			     struct error *error)
{
	struct thread *thread = thread_of(proc_find_thread(&capture->threads.tasks, record->tid));
	if (!thread || thread->life != THREAD_GONE || thread->task.process->pid != record->pid)
		return take_sample(capture, record, error);
	struct perf_record at_exit = *record;
	at_exit.time = thread->last_seen;
	return send_sample(capture, thread, &at_exit, error);
}

static int route(struct capture *capture, const struct perf_record *record, enum loss_kind loss,
		 struct error *error)
{
	TRY(start_if_due(capture, record->time, error));
	struct threads *threads = &capture->threads;
	const struct known_event *events = capture->events.items;
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		return route_sample(capture, record, error);
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		TRY(wait_take_switch(&capture->waits, record, error));
		return follow_fds(capture, record->tid, error);
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return threads_take_mapping(threads, record, error);
	case PERF_RECORD_COMM:
		return threads_take_comm(threads, record, error);
	case PERF_RECORD_FORK:
		capture->forks++;
		return threads_take_fork(threads, record, error);
	case PERF_RECORD_EXIT:
		capture->exits++;
		return threads_take_exit(threads, record,
					 record->event >= capture->events.count ||
						 events[record->event].inherited,
					 error);
	case PERF_RECORD_LOST:
		capture->fds.calls.traced_from =
			MAX(capture->fds.calls.traced_from, record->loss.until);
		if (loss == LOSS_TIMING)
			TRY(threads_extend_loss_window(threads, record->loss.until));
		return losses_take(&capture->losses, loss, record, error);
	case PERF_RECORD_LOST_SAMPLES:
		return losses_take(&capture->losses, LOSS_STACKS, record, error);
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
		return losses_take_throttle(&capture->losses, record, error);
	default:
		return 0;
	}
}

int capture_take(struct capture *capture, const struct perf_record *record, struct error *error)
{
	/* In a perf.data all records shared one ring, so a loss may have included switches. */
	return route(capture, record,
		     capture->threads.has_switch_records ? LOSS_TIMING : LOSS_STACKS, error);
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
	TRY(perf_merge_drain(&capture->merge, horizon, error));
	TRY(start_if_due(capture, horizon, error));
	return threads_sweep(&capture->threads, horizon, error);
}

uint64_t capture_drain_due(const struct capture *capture, uint64_t now)
{
	/* A short program may be deep from its first moments, so the first drains come early. */
	uint64_t age = now - MIN(capture->sender.start_time, now);
	uint64_t early = capture_started(capture) ? now + MAX(age / 2, NS_PER_MS) : NEVER;
	return MIN(early, stack_reader_drain_due(&capture->stacks.reader, now));
}

int capture_prune(struct capture *capture, uint64_t horizon, struct error *error)
{
	int result = pruning_poll(&capture->pruning, &capture->settings.host,
				  &capture->threads.tasks, horizon);
	return result < 0 ? error_no_memory(error) : 0;
}

void capture_spill(struct capture *capture, size_t bytes_max)
{
	perf_merge_spill(&capture->merge, bytes_max);
}

int capture_settle_ring(struct capture *capture, uint32_t ring, uint64_t lost, struct error *error)
{
	uint64_t declined;
	TRY(perf_merge_settle(&capture->merge, ring, lost, &declined, error));
	if (!declined || capture->rings.items[ring] != LOSS_STACKS)
		return 0;
	capture->sender.counts.declined += declined;
	struct event event = {.type = EVENT_TALLY, .tally = {TALLY_DECLINED, declined}};
	return sender_send(&capture->sender, &event, error);
}

int capture_create(const struct capture_settings *settings, struct capture **created,
		   struct error *error)
{
	struct capture *capture = calloc(1, sizeof(*capture));
	if (!capture)
		return error_no_memory(error);
	capture->settings = *settings;
	struct sender *sender = &capture->sender;
	*sender = (struct sender){settings->sink, settings->recording, .start_time = NEVER};
	capture->losses.sender = sender;
	capture->threads = (struct threads){
		.sender = sender,
		.host = &capture->settings.host,
		.probe = &capture->probe,
		.pid_namespace = settings->pid_namespace,
		.keeps_exited = settings->keeps_exited,
		.times = {.sender = sender, .probe = &capture->probe},
		.command_lines.sender = sender,
	};
	capture->recovery = (struct recovery){.threads = &capture->threads, .capture = capture};
	capture->stacks.settings = &capture->settings;
	capture->stacks.reader.host = &capture->settings.host;
	capture->stacks.recovery = &capture->recovery;
	capture->stacks.scripts.host = &capture->settings.host;
	capture->stacks.scripts.runtimes = &capture->stacks.runtimes;
	interner_init(&capture->stacks.interner, sender, &capture->settings.host,
		      &capture->stacks.scripts.python);
	capture->waits = (struct wait_tracker){
		.threads = &capture->threads,
		.stacks = &capture->stacks,
		.states.host = &capture->settings.host,
	};
	capture->fds.calls = (struct fd_calls){.threads = &capture->threads, .traced_from = NEVER};
	capture->merge.take = take_from_ring;
	capture->merge.context = capture;
	*created = capture;
	return 0;
}

void capture_destroy(struct capture *capture)
{
	if (!capture)
		return;
	threads_deinit(&capture->threads);
	fd_waits_deinit(&capture->fds);
	pruning_deinit(&capture->pruning);
	scripts_deinit(&capture->stacks.scripts);
	interner_deinit(&capture->stacks.interner);
	wait_states_deinit(&capture->waits.states);
	group_totals_deinit(&capture->group_totals);
	perf_merge_deinit(&capture->merge);
	vector_deinit(&capture->events);
	vector_deinit(&capture->rings);
	vector_deinit(&capture->losses.throttles);
	sender_deinit(&capture->sender);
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
		.is_precise = attr->precise_ip,
		.is_clock = attr->type == PERF_TYPE_SOFTWARE &&
			    attr->config <= PERF_COUNT_SW_TASK_CLOCK,
		.has_stacks = attr->sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER),
	};
	bool bare = role == CAPTURE_BARE_SWITCHES;
	bool is_switch = role == CAPTURE_SWITCHES || role == CAPTURE_SUBSAMPLED || bare;
	if (role == CAPTURE_CALL_ENTRIES || role == CAPTURE_CALL_EXITS)
		TRY(tracepoint_parse_call(description->format, &known.layout, error));
	else if (description->format && role != CAPTURE_TRACKING && role != CAPTURE_SAMPLES)
		TRY(tracepoint_parse(description->format, is_switch, &known.layout, error));
	if (vector_reserve(&capture->events, capture->events.count + 1) < 0 ||
	    perf_merge_add_event(&capture->merge, attr, event) < 0)
		return error_no_memory(error);
	capture->events.items[capture->events.count++] = known;
	capture->threads.has_switch_records |= attr->context_switch || bare;
	capture->threads.cpu_wide |= bare;
	return 0;
}

int capture_add_id(struct capture *capture, uint32_t event, uint64_t id, struct error *error)
{
	return perf_merge_add_id(&capture->merge, event, id) < 0 ? error_no_memory(error) : 0;
}

int capture_add_ring(struct capture *capture, const struct capture_ring *description,
		     uint32_t *ring, struct error *error)
{
	int result = vector_reserve(&capture->rings, capture->rings.count + 1);
	if (result == 0)
		result = perf_merge_add(&capture->merge, description->memory, description->size,
					description->cpu, description->event, ring);
	if (result < 0)
		return error_set(error, -result, "cannot read the ring of CPU %u: %s",
				 description->cpu, strerror(-result));
	capture->rings.items[capture->rings.count++] = description->loss;
	return 0;
}

int capture_declare(struct capture *capture, const struct event *event, struct error *error)
{
	return sender_declare(&capture->sender, event, error);
}

int capture_info(struct capture *capture, const char *key, const char *value, struct error *error)
{
	return capture_declare(capture, &(struct event){.type = EVENT_INFO, .info = {key, value}},
			       error);
}

int capture_note(struct capture *capture, const char *text, struct error *error)
{
	return capture_declare(capture, &(struct event){.type = EVENT_NOTE, .note.text = text},
			       error);
}

int capture_seed_thread(struct capture *capture, const struct capture_seed *seed,
			struct error *error)
{
	TRY(threads_seed(&capture->threads, seed, error));
	return follow_fds(capture, seed->tid, error);
}

int capture_seed_mapping(struct capture *capture, uint32_t pid, const struct perf_mapping *mapping,
			 struct error *error)
{
	return threads_seed_mapping(&capture->threads, pid, mapping, error);
}

static int send_after_tallies(struct capture *capture, enum event_type type, uint64_t time,
			      struct error *error)
{
	TRY(fd_waits_abandon(&capture->fds, error));
	TRY(send_tallies(capture, error));
	return sender_send(&capture->sender,
			   &(struct event){.type = type, .cpu = EVENT_NO_CPU, .time = time}, error);
}

int capture_mark(struct capture *capture, uint64_t time, struct error *error)
{
	return send_after_tallies(capture, EVENT_MARK, time, error);
}

int capture_finish(struct capture *capture, uint64_t time, struct error *error)
{
	if (!capture_started(capture))
		TRY(capture_start_segment(capture, time, error));
	TRY(losses_end_throttles(&capture->losses, time, error));
	return send_after_tallies(capture, EVENT_END, time, error);
}

struct capture_counts capture_counts(const struct capture *capture)
{
	struct capture_counts counts = capture->sender.counts;
	counts.malformed += capture->merge.malformed;
	counts.has_lost_timing = capture->threads.loss_window_end != 0;
	counts.forks = capture->forks;
	counts.exits = capture->exits;
	counts.sleeps = capture->fds.sleeps;
	counts.calls = capture->fds.calls.count;
	counts.programs = capture->threads.tasks.images;
	counts.stacks = capture->stacks.interner.table.stacks.count;
	return counts;
}
