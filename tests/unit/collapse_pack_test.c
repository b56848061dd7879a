/* A packed copy must fold as its inputs do under the same filters. */
#include <zstd.h>

#include "base/file.h"
#include "base/hash.h"
#include "event/info.h"
#include "pack/pack.h"
#include "tests/support/folding.h"

static int pack(struct scene *copy, const struct scene *scene, const char *flags, bool redact,
		struct error *error)
{
	CLEANUP(folding_deinit) struct folding call = {0};
	folding_parse(&call, scene->path, flags);
	scene_create_file(copy);
	TRY(profile_load(&call.profile, &call.recording, &call.options, LOAD_TIMELINE, error));
	const struct pack_options options = {
		.redact = redact, .with_wakers = call.options.query.weight == WEIGHT_WAKERS};
	return profile_pack(&call.profile, &options, copy->file, error);
}

#define PACKED(name, scene, flags, redact) \
	SCENE(name, .recording = 0);       \
	struct error name##_error = {0};   \
	assert_ok(pack(&name, scene, flags, redact, &name##_error), &name##_error)

static void assert_copy_agrees(const struct scene *scene, const char *filters)
{
	static const char *const weights[] = {"--wall --tid", "--off-cpu", "--wakers --tid"};
	PACKED(copy, scene, filters, false);
	for (size_t i = 0; i < ARRAY_LENGTH(weights); i++) {
		char flags[256];
		(void)snprintf(flags, sizeof(flags), "%s %s", weights[i], filters);
		FOLDING(direct, scene, flags);
		FOLDING(copied, &copy, weights[i]);
		assert_null(strstr(direct.lines, "error: "));
		assert_string_equal(copied.lines, direct.lines);
	}
}

static void tell_a_service(struct scene *scene)
{
	scene_begin(scene, 0);
	scene_info(scene, INFO_WAKERS, "target");
	scene_present(scene, 0, 102, "idler", TASK_SLEEPING, "start;park");
	scene_task(scene, 0, 100, TASK_FORKED, "app");
	scene_in(scene, 1 * MS, 100);
	scene_samples(scene, 1 * MS, 100, "main;secret", 4);
	scene_out(scene, 5 * MS, 100, TASK_SLEEPING, "main;lock");
	scene->cpu = 1;
	scene_start(scene, 5 * MS, 101, "helper");
	scene_samples(scene, 5 * MS, 101, "start;j:44", 10);
	scene_segment(scene, 15 * MS);
	scene_present(scene, 15 * MS, 100, "app", TASK_SLEEPING, "main;lock");
	scene_present(scene, 15 * MS, 101, "helper", TASK_RUNNING, "");
	scene_present(scene, 15 * MS, 102, "idler", TASK_SLEEPING, "start;park");
	scene_samples(scene, 15 * MS, 101, "start;j:44", 5);
	scene_wake(scene, 20 * MS, 100, 101, "start;unlock");
	scene_out(scene, 20 * MS, 101, TASK_BLOCKED, "");
	scene->cpu = 0;
	scene_in(scene, 20 * MS, 100);
	scene_samples(scene, 20 * MS, 100, "main;work", 6);
	scene_out(scene, 26 * MS, 100, TASK_RUNNABLE, "main;work");
	scene_in(scene, 28 * MS, 100);
	scene_exit(scene, 28 * MS, 100);
	scene_snapshot(scene, 35 * MS, 101, "start;nap");
	const struct event_symbol symbols[] = {
		{SCENE_JIT, 0x40, 8, "first", 0, 0},
		{SCENE_JIT, 0x40, 8, "second", scene_time(12 * MS), 0},
	};
	for (size_t i = 0; i < ARRAY_LENGTH(symbols); i++)
		scene_send(scene, (struct event){.type = EVENT_SYMBOL, .symbol = symbols[i]});
	scene_end(scene, 40 * MS);
}

TEST(a_copy_folds_as_its_input_does_under_each_filter)
{
	static const char *const filters[] = {
		"",
		"--only-tid 100",
		"--comm helper,idler",
		"--cpu 1",
		"--no-idle",
		"--time 3ms,30ms",
		"--time 17ms,",
		"--time ,4ms",
		"--time 22ms,23ms --comm helper",
		"--state runnable",
		"--min-wait 18ms",
		"--exclude secret|park",
		"--grep second|lock$",
	};
	SCENE(scene, .recording = 1);
	tell_a_service(&scene);
	for (size_t i = 0; i < ARRAY_LENGTH(filters); i++)
		assert_copy_agrees(&scene, filters[i]);
}

TEST(a_reading_of_times_that_runs_ahead_of_a_wake_up_hides_nothing)
{
	SCENE(scene, .recording = 1);
	scene_begin(&scene, 0);
	scene_info(&scene, INFO_WAKERS, "target");
	scene_start(&scene, 0, 100, "app");
	scene_start(&scene, 0, 101, "helper");
	scene_samples(&scene, 0, 100, "main;work", 1);
	scene_samples(&scene, 0, 101, "start;work", 1);
	scene_out(&scene, 1 * MS, 100, TASK_SLEEPING, "main;lock");
	scene_at(&scene, 12 * MS, 100,
		 (struct event){EVENT_TASK_TIMES, .task_times.since = scene_time(0)});
	scene_wake(&scene, 10 * MS, 100, 101, "start;unlock");
	scene_in(&scene, 11 * MS, 100);
	scene_end(&scene, 20 * MS);
	assert_copy_agrees(&scene, "--grep lock");
}

TEST(inputs_merge_into_one_copy)
{
	SCENE(first, .recording = 1);
	SCENE(second, .recording = 2, .source = {.name = "cycles", .period = 7});
	tell_a_service(&first);
	tell_a_service(&second);
	assert_copy_agrees(&first, first.path);
	assert_copy_agrees(&first, second.path);
}

TEST(subsampled_waits_keep_their_shares)
{
	SCENE(scene, .origin = WAIT_SUBSAMPLED);
	scene_begin(&scene, 0);
	scene_info(&scene, INFO_WAKERS, "target");
	scene_start(&scene, 0, 100, "app");
	for (uint64_t i = 0; i < 100; i++) {
		const char *stack = i % 10 ? "" : i % 50 ? "read" : "write";
		scene_out(&scene, 2 * i, 100, *stack ? TASK_SLEEPING : TASK_BLOCKED, stack);
		scene_in(&scene, 2 * i + 2, 100);
	}
	scene_end(&scene, 200);
	assert_copy_agrees(&scene, "--grep write");
	assert_copy_agrees(&scene, "--state sleeping");
}

TEST(subsampled_wake_ups_keep_their_shares)
{
	SCENE(scene, .origin = WAIT_SUBSAMPLED, .subsamples_wakers = true);
	scene_begin(&scene, 0);
	scene_info(&scene, INFO_WAKERS, "target");
	scene_start(&scene, 0, 100, "app");
	scene_task(&scene, 0, 200, TASK_OUTSIDE, "waker");
	for (uint64_t i = 0; i < 400; i++) {
		/* In the second half each wait has its own stack, as it would from a snapshot. */
		const char *stack = i >= 200 ? "poll" : i % 10 ? "" : i % 50 ? "read" : "write";
		scene.origin = i >= 200 ? WAIT_SNAPSHOT : WAIT_SUBSAMPLED;
		scene_out(&scene, 200 * i, 100, *stack ? TASK_SLEEPING : TASK_BLOCKED, stack);
		scene_wake(&scene, 200 * i + 100, 100, 200, i % 5 ? "" : i % 20 ? "give" : "flush");
		scene_in(&scene, 200 * i + 200, 100);
	}
	scene_end(&scene, 80 * MS);
	assert_copy_agrees(&scene, "");
	assert_copy_agrees(&scene, "--grep write");
	assert_copy_agrees(&scene, "--time 10ms,60ms");
	static const char *const by_waker[] = {"--wakers --grep flush", "--wakers --exclude give",
					       "--wakers --grep read"};
	for (size_t i = 0; i < ARRAY_LENGTH(by_waker); i++) {
		PACKED(copy, &scene, by_waker[i], false);
		FOLDING(direct, &scene, by_waker[i]);
		FOLDING(copied, &copy, "--wakers");
		assert_contains(direct.lines, "read;[sleeping];--;flush;waker");
		assert_string_equal(copied.lines, direct.lines);
	}
}

static void tell_anything(struct scene *scene, uint64_t time, uint64_t random)
{
	static const char *const stacks[] = {"", "main;a", "main;j:4",
					     "k:asm_sysvec_x;k:perf_trace_y"};
	const char *stack = stacks[random >> 8 & 3];
	uint32_t tid = 100 + (random >> 10 & 3);
	enum task_state state = (random >> 32) % TASK_STATE_COUNT;
	scene->cpu = random >> 12 & 1;
	scene->origin = random >> 13 & 1;
	scene->subsamples_wakers = random >> 15 & 1;
	switch ((uint8_t)random % 16) {
	case 0:
		scene_task(scene, time, tid, (random >> 40) % TASK_REASON_COUNT,
			   random >> 14 & 1 ? "x" : "y");
		break;
	case 1:
		scene_present(scene, time, tid, "x", state, stack);
		break;
	case 2:
		scene_exit(scene, time, tid);
		break;
	case 3:
		scene_loss(scene, (random >> 40) % LOSS_KIND_COUNT, time - 30, time,
			   random >> 14 & 1);
		break;
	case 4:
		scene->sequence += random >> 14 & 1;
		scene_segment(scene, time);
		break;
	case 5:
		scene_snapshot(scene, time, tid, stack);
		break;
	case 6:
		scene_wake(scene, time, tid, random >> 14 & 1 ? 101 : 0, stack);
		break;
	case 7 ... 9:
		scene_samples(scene, time, tid, stack, 1);
		break;
	case 10 ... 12:
		scene_out(scene, time, tid, state, stack);
		break;
	default:
		scene_in(scene, time, tid);
	}
}

TEST(any_events_give_a_whole_life_and_a_faithful_copy)
{
	static const char *const filters[] = {"--time 1ms,5ms", "--comm x --cpu 0",
					      "--grep a --state sleeping"};
	for (uint64_t seed = 0; seed < 100; seed++) {
		SCENE(scene, .recording = 1);
		scene_begin(&scene, 0);
		scene_info(&scene, INFO_WAKERS, "all");
		for (uint64_t step = 1; step < 200; step++)
			tell_anything(&scene, 50 * step, hash_u64(hash_pair(seed, step)));
		scene_end(&scene, 10 * MS);
		assert_copy_agrees(&scene, "");

		FOLDING(folding, &scene, "--wall");
		uint64_t unshared = 0;
		vector_for_each(thread, &folding.profile.threads)
			unshared += profile_thread_life(thread);
		vector_for_each(entry, &folding.profile.entries)
			unshared -= entry->ns;
		assert_int_equal(unshared, 0);

		SCENE(copy, .recording = 0);
		struct error error = {0};
		int result =
			pack(&copy, &scene, filters[seed % ARRAY_LENGTH(filters)], true, &error);
		if (result != -ENODATA) {
			assert_ok(result, &error);
			FOLDING(copied, &copy, "--wall --strict");
			assert_null(strstr(copied.lines, "damaged"));
		}
	}
}

/* The file's chunks, decompressed, with a space for each NUL. */
static const char *contents(const struct scene *scene, struct buffer *plain)
{
	enum {
		PLAIN_MAX = 1 << 16
	};
	CLEANUP(buffer_deinit) struct buffer packed = {0};
	assert_int_equal(file_read(scene->path, PLAIN_MAX, &packed), 0);
	size_t size = ZSTD_decompress(buffer_room(plain, PLAIN_MAX), PLAIN_MAX, packed.bytes,
				      packed.size);
	assert_false(ZSTD_isError(size));
	for (plain->size = 0; plain->size < size; plain->size++)
		if (!plain->bytes[plain->size])
			plain->bytes[plain->size] = ' ';
	return buffer_text(plain);
}

TEST(what_is_filtered_out_is_not_in_the_file)
{
	CLEANUP(buffer_deinit) struct buffer plain = {0};
	SCENE(scene, .recording = 1);
	tell_a_service(&scene);
	PACKED(copy, &scene, "--exclude secret --no-idle", false);
	const char *text = contents(&copy, &plain);
	assert_contains(text, "unlock");
	assert_null(strstr(text, "secret"));
	assert_null(strstr(text, "idler"));

	SCENE(empty, .recording = 0);
	struct error error = {0};
	assert_int_equal(pack(&empty, &scene, "--grep nothing", false, &error), -ENODATA);
	assert_contains(error.message, "passed --grep");
}

static void tell_secrets(struct scene *scene)
{
	static const char *const jit_names[] = {
		"JS:*run file:///home/private dir/a.js:1:2",
		"py::f:private/b.py",
		"Ljava/io/File;::read",
		"wrap<(lambda at ../private/c.cc:3)>",
	};
	static const struct event_line line = {"", "/private/src/main.c", 9, 4,
					       "/private/src/main.h"};
	scene_begin(scene, 0);
	scene_info(scene, INFO_HOST, "private-host");
	scene_info(scene, INFO_USER, "privateer");
	scene_info(scene, INFO_PROGRAM, "private/app");
	scene_info(scene, INFO_COMMAND, "private/app --key private");
	scene_info(scene, INFO_CGROUP, "/private.slice");
	scene_info(scene, "from_the_future", "private");
	scene_send(
		scene,
		(struct event){
			.type = EVENT_NOTE,
			.note.text =
				"privateer may not read '/srv/private x/lib.so' on private-host"});
	scene_send(scene, (struct event){.type = EVENT_NOTE,
					 .note.text = "see /proc/sys/kernel/x, as root"});
	scene_send(scene, (struct event){.type = EVENT_NOTE,
					 .note.text = "private/debug/app is of another build"});
	scene_start(scene, 0, 100, "app");
	scene_samples(scene, 0, 100, "p:10;j:0;j:1;j:2;j:3", 1);
	scene_send(scene, (struct event){.type = EVENT_SYMBOL,
					 .symbol = {SCENE_PROGRAM, 0, 32, "main", 0, 0}});
	scene_send(scene,
		   (struct event){.type = EVENT_LINES, .lines = {SCENE_PROGRAM, 0x10, 1, &line}});
	for (size_t i = 0; i < ARRAY_LENGTH(jit_names); i++)
		scene_send(scene, (struct event){.type = EVENT_SYMBOL,
						 .symbol = {SCENE_JIT, i, 1, jit_names[i], 0, 0}});
	scene_cut(scene, MS);
}

TEST(redaction_leaves_names_and_nothing_private)
{
	CLEANUP(buffer_deinit) struct buffer plain = {0};
	SCENE(scene, .recording = 1);
	tell_secrets(&scene);
	assert_contains(contents(&scene, &plain), "private");
	PACKED(copy, &scene, "", true);
	buffer_clear(&plain);
	assert_null(strstr(contents(&copy, &plain), "private"));
	FOLDING(folding, &copy, "--lines --strict");
	assert_string_equal(folding.lines, "app;main (main.c:9);JS:*run file:a.js:1:2;py::f:b.py;"
					   "Ljava/io/File:::read;wrap<(lambda at c.cc:3)> 1\n");
	assert_string_equal(recording_info(&folding.recording, INFO_PROGRAM), "app");
	assert_string_equal(recording_info(&folding.recording, INFO_REDACTED), "yes");
	const char *warnings = buffer_text(&folding.warnings);
	assert_contains(warnings, "[redacted] may not read 'lib.so' on [redacted]");
	assert_contains(warnings, "see /proc/sys/kernel/x, as root");
	assert_contains(warnings, "a copy of a recording that was cut short");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_copy_folds_as_its_input_does_under_each_filter),
		cmocka_unit_test(a_reading_of_times_that_runs_ahead_of_a_wake_up_hides_nothing),
		cmocka_unit_test(inputs_merge_into_one_copy),
		cmocka_unit_test(subsampled_waits_keep_their_shares),
		cmocka_unit_test(subsampled_wake_ups_keep_their_shares),
		cmocka_unit_test(any_events_give_a_whole_life_and_a_faithful_copy),
		cmocka_unit_test(what_is_filtered_out_is_not_in_the_file),
		cmocka_unit_test(redaction_leaves_names_and_nothing_private),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
