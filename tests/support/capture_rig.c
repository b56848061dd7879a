#include "tests/support/capture_rig.h"

#include <inttypes.h>

static PRINTF_LIKE(1, 2) char *text_of(const char *format, ...)
{
	char *text;
	va_list arguments;
	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0)
		abort();
	va_end(arguments);
	return text;
}

#define defined_text(table, id)                                                \
	({                                                                     \
		assert_true((id) <= (table)->count);                           \
		(id) && (id) <= (table)->count ? (table)->items[(id)-1] : "-"; \
	})

static void forget_definitions(struct rig *rig)
{
	vector_for_each(text, &rig->modules)
		free(*text);
	vector_for_each(text, &rig->frames)
		free(*text);
	vector_for_each(text, &rig->stacks)
		free(*text);
	vector_deinit(&rig->modules);
	vector_deinit(&rig->frames);
	vector_deinit(&rig->stacks);
}

static char *frame_text(const struct rig *rig, const struct event_frame *frame)
{
	if (!frame->module)
		return text_of(frame->address == MARKER_TRUNCATED ? "cut"
			       : frame->address == MARKER_GAP	  ? "gap"
								  : "hidden");
	if (frame->name && frame->name[0])
		return text_of("%s", frame->name);
	return text_of("%s+%" PRIx64, defined_text(&rig->modules, frame->module), frame->address);
}

static int define(struct rig *rig, const struct event *event)
{
	const struct event_stack *stack = &event->stack;
	switch (event->type) {
	case EVENT_MODULE:
		assert_int_equal(event->module.id, rig->modules.count + 1);
		return vector_append(&rig->modules, text_of("%s", event->module.path));
	case EVENT_FRAME:
		return vector_append(&rig->frames, frame_text(rig, &event->frame));
	case EVENT_STACK:
		return vector_append(
			&rig->stacks,
			text_of("%s%s%s",
				stack->parent ? defined_text(&rig->stacks, stack->parent) : "",
				stack->parent ? ";" : "",
				defined_text(&rig->frames, stack->frame)));
	case EVENT_INFO:
		buffer_printf(&rig->log, "%s=%s\n", event->info.key, event->info.value);
		return 0;
	case EVENT_NOTE:
		buffer_printf(&rig->log, "note %s\n", event->note.text);
		return 0;
	case EVENT_TALLY:
		buffer_printf(&rig->log, "%s %" PRIu64 "\n", event->tally.name,
			      event->tally.amount);
		return 0;
	default:
		return 0;
	}
}

static void log_wait(struct rig *rig, struct event_wait wait)
{
	static const char *const origins[] = {"", " subsampled", " snapshot", " guessed"};
	buffer_printf(&rig->log, " %s%s %s", task_state_name(wait.state), origins[wait.origin],
		      defined_text(&rig->stacks, wait.stack));
}

static void log_details(struct rig *rig, const struct event *event)
{
	static const char *const reasons[] = {"present", "forked", "renamed", "executed",
					      "outside"};
	struct buffer *log = &rig->log;
	if (event->type == EVENT_TASK) {
		buffer_printf(log, " %s %s", reasons[event->task.reason], event->task.comm);
		if (event->task.now.state)
			log_wait(rig, event->task.now);
	} else if (event->type == EVENT_SAMPLE) {
		buffer_printf(log, " %s", defined_text(&rig->stacks, event->sample.stack));
	} else if (event->type == EVENT_SWITCH_OUT || event->type == EVENT_WAIT_STACK) {
		log_wait(rig, event->wait);
	} else if (event->type == EVENT_WAKE) {
		buffer_printf(log, " by %s %u %s",
			      event->wake.kind == WAKER_TASK ? "task" : "interrupt",
			      event->wake.tid, defined_text(&rig->stacks, event->wake.stack));
		buffer_add_text(log, event->wake.subsampled ? " subsampled" : "");
	} else if (event->type == EVENT_TASK_TIMES) {
		buffer_printf(log, " since %" PRIu64 " ran %" PRIu64 " queued %" PRIu64,
			      event->task_times.since, event->task_times.running,
			      event->task_times.queued);
	} else if (event->type == EVENT_ARGV) {
		buffer_printf(log, " %s%s", event->argv.text, event->argv.truncated ? "..." : "");
	} else if (event->type == EVENT_WAIT_FD) {
		const struct event_wait_fd *fd = &event->wait_fd;
		buffer_printf(log, " %s",
			      fd_kind_is_named(fd->kind) ? fd->name : fd_kind_name(fd->kind));
	} else if (event->type == EVENT_LOSS) {
		buffer_printf(log, " %s %" PRIu64 "-%" PRIu64 " %" PRIu64,
			      loss_kind_name(event->loss.kind), event->loss.since,
			      event->loss.until, event->loss.count);
	}
}

static int take(void *context, const struct event *event, struct error *error UNUSED)
{
	struct rig *rig = context;
	if (!event_is_timed(event->type))
		return define(rig, event);
	if (event->type == EVENT_SEGMENT)
		forget_definitions(rig);
	buffer_printf(&rig->log, "%" PRIu64 " %s %u", event->time, event_type_name(event->type),
		      event->tid);
	log_details(rig, event);
	buffer_add_u8(&rig->log, '\n');
	return 0;
}

static int map(void *context, const struct capture_mapper *mapper,
	       const struct perf_mapping *mapping, struct capture_module **module, uint64_t *bias,
	       struct error *error UNUSED)
{
	struct rig *rig = context;
	bool jit = strcmp(mapping->path, "//anon") == 0;
	*module = calloc(1, sizeof(**module));
	if (!*module)
		return -ENOMEM;
	(*module)->identity = (struct event_module){
		.kind = jit ? MODULE_JIT : MODULE_LIBRARY,
		.path = jit ? text_of("jit%u", mapper->pid) : text_of("%s", mapping->path + 1),
	};
	*bias = mapping->start - mapping->offset;
	rig->mappings++;
	return 0;
}

static void unmap(void *context, struct capture_module *module)
{
	((struct rig *)context)->mappings--;
	free((char *)module->identity.path);
	free(module);
}

static int locate_kernel(void *context, uint64_t address, struct capture_kernel_place *place,
			 struct error *error UNUSED)
{
	if (address >= RIG_KERNEL) {
		place->module = &((struct rig *)context)->kernel;
		place->address = address - RIG_KERNEL;
	}
	return 0;
}

static int count_frame(void *context, struct capture_module *module, uint64_t address UNUSED,
		       struct error *error UNUSED)
{
	struct rig *rig = context;
	assert_string_equal(defined_text(&rig->modules, module->identity.id),
			    module->identity.path);
	rig->frames_told++;
	return 0;
}

static int restart_count(void *context, struct error *error UNUSED)
{
	((struct rig *)context)->frames_told = 0;
	return 0;
}

static bool list_code(void *context, uint32_t pid UNUSED, uint32_t tid UNUSED,
		      struct capture_ranges *list)
{
	struct rig *rig = context;
	rig->listings++;
	for (size_t at = 0; at < ARRAY_LENGTH(rig->listed) && rig->listed[at].end; at++)
		assert_int_equal(vector_append(&list->ranges, rig->listed[at]), 0);
	return list->ranges.count;
}

uint64_t rig_now;

static uint64_t read_clock(void)
{
	return rig_now;
}

void rig_add_event(struct rig *rig, enum rig_event id, enum capture_role role, const char *format)
{
	struct perf_event_attr attr = {
		.inherit = 1,
		.sample_type =
			FAKE_SAMPLE_TYPE | PERF_SAMPLE_CALLCHAIN | (format ? PERF_SAMPLE_RAW : 0),
		.sample_id_all = 1,
		.context_switch = role == CAPTURE_TRACKING,
	};
	if (id == RIG_WAKINGS_SUBSAMPLED)
		attr.sample_period = 211;
	if (id == RIG_WAKINGS_NO_STACKS)
		attr.sample_type &= ~(uint64_t)PERF_SAMPLE_CALLCHAIN;
	struct capture_event description = {&attr, role, 0, format};
	uint32_t event;
	rig_ok(rig, capture_add_event(rig->capture, &description, &event, &rig->error));
	rig_ok(rig, capture_add_id(rig->capture, event, id, &rig->error));
}

static int add_ring(struct rig *rig, struct fake_ring *ring, enum loss_kind loss)
{
	uint32_t number;
	fake_ring_init(ring, 4096);
	struct capture_ring description = {ring->control, ring->mapped, 0, PERF_ANY_EVENT, loss};
	return capture_add_ring(rig->capture, &description, &number, &rig->error);
}

int rig_set_up(void **state)
{
	struct rig *rig = *state = test_calloc(1, sizeof(*rig));
	rig->pid = 10;
	rig->sink = (struct event_sink){.take = take, .context = rig};
	rig->kernel.identity = (struct event_module){.kind = MODULE_KERNEL, .path = "k"};
	struct capture_settings settings = {
		.sink = &rig->sink,
		.host = {map, unmap, locate_kernel, count_frame, restart_count,
			 .list_code = list_code, .now = read_clock, .context = rig},
		.machine = EM_X86_64,
	};
	TRY(capture_create(&settings, &rig->capture, &rig->error));
	rig_add_event(rig, RIG_TRACKING, CAPTURE_TRACKING, NULL);
	rig_add_event(rig, RIG_SAMPLES, CAPTURE_SAMPLES, NULL);
	TRY(add_ring(rig, &rig->light, LOSS_TIMING));
	return add_ring(rig, &rig->heavy, LOSS_STACKS);
}

int rig_tear_down(void **state)
{
	struct rig *rig = *state;
	capture_destroy(rig->capture);
	int unreleased = rig->mappings;
	fake_ring_deinit(&rig->light);
	fake_ring_deinit(&rig->heavy);
	forget_definitions(rig);
	buffer_deinit(&rig->log);
	test_free(rig);
	return unreleased;
}

void rig_start(struct rig *rig)
{
	rig_ok(rig, capture_start_segment(rig->capture, 1, &rig->error));
	rig_comm(rig, 1, 10, "main", true);
	rig_mmap(rig, 1, 10, 0x1000, "/app");
	rig_comm(rig, 1, 11, "peer", false);
	rig_drain(rig, 1);
}

static void track(struct rig *rig, uint32_t type, uint16_t misc, uint64_t time, uint32_t tid,
		  struct buffer fields)
{
	fake_ring_write(&rig->light, type, misc,
			(struct fake_origin){RIG_TRACKING, rig->pid, tid, time}, fields);
}

void rig_comm(struct rig *rig, uint64_t time, uint32_t tid, const char *comm, bool exec)
{
	track(rig, PERF_RECORD_COMM, exec ? PERF_RECORD_MISC_COMM_EXEC : 0, time, tid,
	      fake_with_text(FAKE_WORDS(fake_pair(rig->pid, tid)), comm));
}

void rig_mmap(struct rig *rig, uint64_t time, uint32_t tid, uint64_t start, const char *path)
{
	track(rig, PERF_RECORD_MMAP, 0, time, tid,
	      fake_with_text(FAKE_WORDS(fake_pair(rig->pid, tid), start, 0x1000, 0), path));
}

void rig_fork(struct rig *rig, uint64_t time, uint32_t parent_tid, uint32_t pid, uint32_t tid)
{
	track(rig, PERF_RECORD_FORK, 0, time, parent_tid,
	      FAKE_WORDS(fake_pair(pid, rig->pid), fake_pair(tid, parent_tid), time));
}

void rig_exit(struct rig *rig, uint64_t time, uint32_t tid)
{
	track(rig, PERF_RECORD_EXIT, 0, time, tid,
	      FAKE_WORDS(fake_pair(rig->pid, 1), fake_pair(tid, 1), time));
}

void rig_switch(struct rig *rig, uint64_t time, uint32_t tid, uint16_t misc)
{
	track(rig, PERF_RECORD_SWITCH, misc, time, tid, FAKE_NOTHING);
}

void rig_sample(struct rig *rig, enum rig_event id, uint64_t time, uint32_t tid,
		struct buffer chain, struct buffer raw)
{
	struct buffer fields = {0};
	if (id != RIG_WAKINGS_NO_STACKS)
		buffer_add_u64(&fields, chain.size / sizeof(uint64_t));
	buffer_add(&fields, chain.bytes, chain.size);
	if (raw.size) {
		while (raw.size % sizeof(uint64_t) != sizeof(uint32_t))
			buffer_add_u8(&raw, 0);
		buffer_add_u32(&fields, (uint32_t)raw.size);
		buffer_add(&fields, raw.bytes, raw.size);
	}
	fake_ring_write(&rig->heavy, PERF_RECORD_SAMPLE, 0,
			(struct fake_origin){id, rig->pid, tid, time}, fields);
	buffer_deinit(&chain);
	buffer_deinit(&raw);
}

const char *rig_drain(struct rig *rig, uint64_t horizon)
{
	rig_ok(rig, capture_drain(rig->capture, horizon, &rig->error));
	const char *lines = buffer_text(&rig->log);
	buffer_clear(&rig->log);
	return lines;
}
