#include "tests/support/story.h"

#include "base/hash.h"
#include "event/info.h"
#include "report/write.h"

enum {
	PROGRAM = 1,
	LIBC,
	KERNEL,
	PYTHON = STORY_SPARE_MODULE + 1,
};

void story_send(struct story *story, double ms, struct event event)
{
	event.time = 1000 * STORY_MS + (uint64_t)(ms * STORY_MS);
	scene_send(&story->scene, event);
}

void story_info(struct story *story, const char *key, const char *value)
{
	scene_info(&story->scene, key, value);
}

static void add_module(struct story *story, uint32_t id, enum module_kind kind, const char *path)
{
	story_send(
		story, 0,
		(struct event){
			.type = EVENT_MODULE,
			.module = {.id = id, .kind = kind, .flags = MODULE_PACKED, .path = path}});
}

int story_set_up(void **state)
{
	struct story *story = calloc(1, sizeof(*story));
	if (!story)
		return -1;
	*state = story;
	scene_open(&story->scene);
	story_send(story, 0, (struct event){.type = EVENT_SEGMENT, .segment = {.recording = 1}});
	story_info(story, INFO_PRODUCER, "flamerec test");
	story_send(story, 0,
		   (struct event){.type = EVENT_SOURCE,
				  .source = {.name = "cpu-clock",
					     .unit = UNIT_NANOSECONDS,
					     .frequency = 1000,
					     .period = STORY_MS}});
	add_module(story, PROGRAM, MODULE_PROGRAM, "/bin/app");
	add_module(story, LIBC, MODULE_LIBRARY, "/lib/libc.so.6");
	add_module(story, KERNEL, MODULE_KERNEL, "[kernel]");
	return 0;
}

int story_tear_down(void **state)
{
	struct story *story = *state;
	scene_deinit(&story->scene);
	json_decref(story->result);
	free(story->output);
	free(story);
	return 0;
}

/* Defines the function as the recorder does. Readers ignore the repeats. */
static uint32_t add_python_frame(struct scene *scene, const char *text)
{
	char name[128], file[256];
	unsigned first = 1, offset;
	int fields = sscanf(text, "%127[^@]@%255[^:]:%u+%u", name, file, &first, &offset);
	assert_true(fields >= 2);
	uint64_t start = (hash_bytes(text, strcspn(text, "+")) >> 32) << 12;
	const struct event_line line = {"", file, 0, first, file};
	scene_send(scene, (struct event){.type = EVENT_SYMBOL,
					 .symbol = {PYTHON, start, 1 << 12, .name = name}});
	scene_send(scene, (struct event){.type = EVENT_LINES, .lines = {PYTHON, start, 1, &line}});
	return scene_frame(scene, PYTHON, start + (fields == 4 ? 1 + offset : 0), NULL);
}

void story_python(struct story *story, const char *spare_path)
{
	add_module(story, STORY_SPARE_MODULE, MODULE_LIBRARY, spare_path);
	story_send(story, 0,
		   (struct event){.type = EVENT_MODULE,
				  .module = {.id = PYTHON,
					     .kind = MODULE_JIT,
					     .flags = MODULE_NAMES_FINAL | MODULE_PYTHON,
					     .path = "[python]"}});
}

static uint32_t add_frame(struct scene *scene, const char *name)
{
	if (!strncmp(name, "py:", 3) && name[3] != ':')
		return add_python_frame(scene, name + 3);
	if (!strcmp(name, "[gap]") || !strcmp(name, "[truncated]"))
		return scene_frame(scene, 0, name[1] == 'g' ? MARKER_GAP : MARKER_TRUNCATED, NULL);
	uint32_t module = PROGRAM;
	if (!strncmp(name, "libc:", 5))
		module = LIBC;
	else if (!strncmp(name, "k:", 2))
		module = KERNEL;
	else if (!strncmp(name, "spare:", 6))
		module = STORY_SPARE_MODULE;
	if (module != PROGRAM)
		name = strchr(name, ':') + 1;
	/* A number stands for code with no name. */
	uint64_t address = strtoull(name, NULL, 0);
	return scene_frame(scene, module, address, address ? NULL : name);
}

static uint32_t add_stack(struct story *story, const char *text)
{
	return text ? scene_stack_in(&story->scene, text, add_frame) : 0;
}

void story_thread(struct story *story, uint32_t tid, const char *comm)
{
	story_send(story, 0,
		   (struct event){
			   .type = EVENT_TASK,
			   .tid = tid,
			   .cpu = EVENT_NO_CPU,
			   .task = {.pid = SCENE_PID, .comm = comm, .now.state = TASK_RUNNING}});
}

void story_samples(struct story *story, double ms, uint32_t tid, int count, const char *stack)
{
	struct event event = {
		.type = EVENT_SAMPLE,
		.tid = tid,
		.sample = {.stack = add_stack(story, stack), .count = 1, .period = STORY_MS}};
	for (int i = 0; i < count; i++)
		story_send(story, ms + i, event);
}

void story_wait(struct story *story, double ms, uint32_t tid, enum task_state state,
		const char *stack)
{
	story_send(story, ms,
		   (struct event){.type = EVENT_SWITCH_OUT,
				  .tid = tid,
				  .cpu = tid,
				  .wait = {.state = state, .stack = add_stack(story, stack)}});
}

void story_wake(struct story *story, double ms, uint32_t tid, uint32_t waker, const char *stack)
{
	story_send(story, ms,
		   (struct event){.type = EVENT_WAKE,
				  .tid = tid,
				  .cpu = tid,
				  .wake = {waker ? WAKER_TASK : WAKER_INTERRUPT, waker,
					   add_stack(story, stack), false}});
}

void story_run(struct story *story, double ms, uint32_t tid)
{
	story_send(story, ms, (struct event){.type = EVENT_SWITCH_IN, .tid = tid, .cpu = tid});
}

void story_end(struct story *story, double ms)
{
	story_send(story, ms, (struct event){.type = EVENT_END});
	scene_flush(&story->scene);
}

int story_try(struct story *story, const char *flags)
{
	AUTO_FREE char *words = strdup(flags);
	char *argv[32] = {"flamerec-report", story->scene.path};
	int argc = 2;
	for (char *rest = words; rest && *rest;)
		argv[argc++] = strsep(&rest, " ");

	story->error = (struct error){0};
	CLEANUP(report_options_deinit) struct report_options options = {0};
	TRY(report_options_parse(&options, argc, argv, &story->error));
	free(TAKE(story->output));
	AUTO_FCLOSE FILE *out = open_memstream(&story->output, &story->output_size);
	CLEANUP(report_deinit) struct report report = {.options = &options};
	return report_write(&report, out, &story->error);
}

void story_keep_only(struct story *story, const char *filter)
{
	char flags[128];
	(void)snprintf(flags, sizeof(flags), "--format frec %s", filter);
	assert_int_equal(story_try(story, flags), 0);
	AUTO_FCLOSE FILE *file = fopen(story->scene.path, "w");
	assert_non_null(file);
	assert_int_equal(fwrite(story->output, 1, story->output_size, file), story->output_size);
}

const char *story_text(struct story *story, const char *flags)
{
	assert_ok(story_try(story, flags), &story->error);
	return story->output;
}

const json_t *story_json(struct story *story, const char *flags)
{
	char all_flags[256];
	(void)snprintf(all_flags, sizeof(all_flags), "--format json %s", flags);
	json_decref(story->result);
	json_error_t problem;
	story->result = json_loads(story_text(story, all_flags), JSON_REJECT_DUPLICATES, &problem);
	if (!story->result)
		fail_msg("%s in %s", problem.text, story->output);
	return story->result;
}

const json_t *story_element(const json_t *object, const char *path, size_t position)
{
	const json_t *found = json_array_get(value_at(object, path), position);
	assert_non_null(found);
	return found;
}

const json_t *story_row(const json_t *object, const char *path, const char *key, const char *text)
{
	const json_t *rows = value_at(object, path);
	for (size_t i = 0; i < json_array_size(rows); i++)
		if (!strcmp(value_text_at(json_array_get(rows, i), key), text))
			return json_array_get(rows, i);
	fail_msg("no row of %s has '%s' as its %s", path, text, key);
	return NULL;
}
