#include "tests/support/scene.h"

#include "base/units.h"
#include "event/info.h"
#include "tests/support/unit.h"

uint64_t scene_time(uint64_t time)
{
	return SCENE_START + time * NS_PER_US;
}

void scene_send(struct scene *scene, struct event event)
{
	struct error error = {0};
	assert_ok(event_send(format_writer_sink(scene->writer), &event, &error), &error);
}

void scene_at(struct scene *scene, uint64_t time, uint32_t tid, struct event event)
{
	event.time = scene_time(time);
	event.tid = tid;
	event.cpu = scene->cpu;
	scene_send(scene, event);
}

void scene_info(struct scene *scene, const char *key, const char *value)
{
	scene_send(scene, (struct event){.type = EVENT_INFO, .info = {key, value}});
}

void scene_segment(struct scene *scene, uint64_t time)
{
	static const struct event_module modules[] = {
		{.id = SCENE_PROGRAM, .kind = MODULE_PROGRAM, .path = "/nowhere/private dir/app"},
		{.id = SCENE_KERNEL, .kind = MODULE_KERNEL, .path = "[kernel]"},
		{.id = SCENE_JIT, .kind = MODULE_JIT, .path = "[jit]", .pid = SCENE_PID},
	};
	scene_at(scene, time, 0,
		 (struct event){.type = EVENT_SEGMENT,
				.segment = {scene->recording, scene->sequence++}});
	stack_table_clear(&scene->stacks);
	scene_info(scene, INFO_SCHED, scene->sched ? scene->sched : "stacks");
	scene_send(scene, (struct event){.type = EVENT_SOURCE, .source = scene->source});
	for (size_t i = 0; i < ARRAY_LENGTH(modules); i++)
		scene_send(scene, (struct event){.type = EVENT_MODULE, .module = modules[i]});
}

void scene_create_file(struct scene *scene)
{
	(void)snprintf(scene->path, sizeof(scene->path), P_tmpdir "/flamerec-test-XXXXXX");
	int fd = mkstemp(scene->path);
	assert_true(fd >= 0);
	scene->file = fdopen(fd, "w");
	assert_non_null(scene->file);
}

void scene_open(struct scene *scene)
{
	scene_create_file(scene);
	scene->writer = format_writer_create(scene->file);
	assert_non_null(scene->writer);
	scene->stacks.sink = format_writer_sink(scene->writer);
}

void scene_begin(struct scene *scene, uint64_t time)
{
	if (!scene->source.name) {
		scene->source.name = "cpu-clock";
		scene->source.unit = UNIT_NANOSECONDS;
		scene->source.period = scene->source.period ? scene->source.period : NS_PER_MS;
	}
	scene_open(scene);
	scene_segment(scene, time);
}

void scene_flush(struct scene *scene)
{
	struct error error = {0};
	assert_ok(format_writer_flush(scene->writer, &error), &error);
}

static void finish(struct scene *scene, uint64_t time, enum event_type last)
{
	scene_at(scene, time, 0, (struct event){.type = last});
	scene_flush(scene);
}

void scene_end(struct scene *scene, uint64_t time)
{
	finish(scene, time, EVENT_END);
}

void scene_cut(struct scene *scene, uint64_t time)
{
	finish(scene, time, EVENT_MARK);
}

void scene_deinit(struct scene *scene)
{
	format_writer_destroy(scene->writer);
	stack_table_deinit(&scene->stacks);
	if (scene->file) {
		assert_int_equal(fclose(scene->file), 0);
		assert_int_equal(unlink(scene->path), 0);
	}
}

uint32_t scene_frame(struct scene *scene, uint32_t module, uint64_t address, const char *name)
{
	struct error error = {0};
	uint32_t frame = 0;
	assert_ok(stack_table_add_frame(&scene->stacks, module, address, name, &frame, &error),
		  &error);
	return frame;
}

static uint32_t add_frame(struct scene *scene, const char *text)
{
	uint32_t module = SCENE_PROGRAM;
	uint64_t address = 0;
	bool is_gap = strcmp(text, "[gap]") == 0;
	if (is_gap || strcmp(text, "[truncated]") == 0) {
		module = 0;
		address = is_gap ? MARKER_GAP : MARKER_TRUNCATED;
		text = NULL;
	} else if (strncmp(text, "k:", 2) == 0) {
		module = SCENE_KERNEL;
		text += 2;
	} else if (strncmp(text, "j:", 2) == 0 || strncmp(text, "p:", 2) == 0) {
		module = *text == 'j' ? SCENE_JIT : SCENE_PROGRAM;
		address = strtoull(text + 2, NULL, 16);
		text = NULL;
	}
	return scene_frame(scene, module, address, text);
}

uint32_t scene_stack_in(struct scene *scene, const char *text,
			uint32_t (*frame_of)(struct scene *scene, const char *text))
{
	struct error error = {0};
	AUTO_FREE char *copy = strdup(text);
	uint32_t stack = 0;
	for (char *rest = *text ? copy : NULL; rest;) {
		uint32_t frame = frame_of(scene, strsep(&rest, ";"));
		assert_ok(stack_table_add_stack(&scene->stacks, stack, frame, &stack, &error),
			  &error);
	}
	return stack;
}

uint32_t scene_stack(struct scene *scene, const char *text)
{
	return scene_stack_in(scene, text, add_frame);
}

void scene_task(struct scene *scene, uint64_t time, uint32_t tid, enum task_reason reason,
		const char *comm)
{
	scene_at(scene, time, tid,
		 (struct event){.type = EVENT_TASK,
				.task = {.reason = reason, .pid = SCENE_PID, .comm = comm}});
}

void scene_present(struct scene *scene, uint64_t time, uint32_t tid, const char *comm,
		   enum task_state state, const char *stack)
{
	struct event_wait now = {state, scene->origin, scene_stack(scene, stack)};
	scene_at(scene, time, tid,
		 (struct event){.type = EVENT_TASK,
				.task = {TASK_PRESENT, SCENE_PID, 0, comm, now}});
}

void scene_start(struct scene *scene, uint64_t time, uint32_t tid, const char *comm)
{
	scene_task(scene, time, tid, TASK_FORKED, comm);
	scene_in(scene, time, tid);
}

void scene_exit(struct scene *scene, uint64_t time, uint32_t tid)
{
	scene_at(scene, time, tid, (struct event){.type = EVENT_EXIT});
}

void scene_samples(struct scene *scene, uint64_t time, uint32_t tid, const char *stack,
		   unsigned count)
{
	struct event_sample sample = {
		.stack = scene_stack(scene, stack), .count = 1, .period = scene->source.period};
	for (unsigned i = 0; i < count; i++)
		scene_at(scene, time + i * MS, tid,
			 (struct event){.type = EVENT_SAMPLE, .sample = sample});
}

void scene_out(struct scene *scene, uint64_t time, uint32_t tid, enum task_state state,
	       const char *stack)
{
	struct event_wait wait = {state, scene->origin, scene_stack(scene, stack)};
	scene_at(scene, time, tid, (struct event){.type = EVENT_SWITCH_OUT, .wait = wait});
}

void scene_in(struct scene *scene, uint64_t time, uint32_t tid)
{
	scene_at(scene, time, tid, (struct event){.type = EVENT_SWITCH_IN});
}

void scene_snapshot(struct scene *scene, uint64_t time, uint32_t tid, const char *stack)
{
	struct event_wait wait = {TASK_SLEEPING, WAIT_SNAPSHOT, scene_stack(scene, stack)};
	scene_at(scene, time, tid, (struct event){.type = EVENT_WAIT_STACK, .wait = wait});
}

void scene_wake(struct scene *scene, uint64_t time, uint32_t tid, uint32_t waker, const char *stack)
{
	struct event_wake wake = {waker ? WAKER_TASK : WAKER_INTERRUPT, waker,
				  scene_stack(scene, stack), scene->subsamples_wakers};
	scene_at(scene, time, tid, (struct event){.type = EVENT_WAKE, .wake = wake});
}

void scene_loss(struct scene *scene, enum loss_kind kind, uint64_t since, uint64_t until,
		uint64_t count)
{
	struct event_loss loss = {kind, scene_time(since), scene_time(until), count, count == 0};
	scene_at(scene, until, 0, (struct event){.type = EVENT_LOSS, .loss = loss});
}
