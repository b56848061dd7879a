/* The ways in which collapse saves time and memory must not show in its lines. */
#include "lib/profile/sums.h"
#include "tests/support/folding.h"

TEST(like_named_threads_share_their_lines)
{
	SCENE(scene, .recording = 1);
	scene_begin(&scene, 0);
	for (uint32_t i = 0; i < 3; i++) {
		scene_start(&scene, 4 * MS * i, 100 + i, "worker");
		scene_samples(&scene, 4 * MS * i, 100 + i, "main;work", 4);
		scene_exit(&scene, 4 * MS * (i + 1), 100 + i);
	}
	scene_end(&scene, 12 * MS);
	assert_folds(&scene, "", "worker;main;work 12\n");
	assert_folds(&scene, "--only-tid 101", "worker;main;work 4\n");
	assert_folds(&scene, "--wall --unit ms", "worker;main;work 12\n");
}

/* Three workers that lose samples, one of them under a new name, and one that is never sampled. */
static void tell_of_a_pool(struct scene *scene)
{
	scene_begin(scene, 0);
	for (uint32_t i = 0; i < 4; i++)
		scene_start(scene, 0, 100 + i, "worker");
	for (uint64_t ms = 0; ms < 20; ms++)
		for (uint32_t i = 0; i < 3; i++) {
			if (ms == 10 && i == 2)
				scene_task(scene, ms * MS, 102, TASK_RENAMED, "renamed");
			scene_samples(scene, ms * MS, 100 + i, ms % 4 ? "main;work" : "main;log",
				      1);
		}
	scene_exit(scene, 21 * MS, 101);
	scene_loss(scene, LOSS_STACKS, 20 * MS, 30 * MS, 20);
	scene_end(scene, 30 * MS);
}

TEST(grouping_by_process_gives_the_lines_of_grouping_by_thread_from_fewer_sums)
{
	static const char *const questions[] = {
		"",	      "--pid",		"--unit ms",  "--unit samples",
		"--grep log", "--comm renamed", "--hide work"};
	SCENE(scene, .recording = 1);
	tell_of_a_pool(&scene);
	for (size_t i = 0; i < ARRAY_LENGTH(questions); i++) {
		FOLDING(grouped, &scene, questions[i]);
		CLEANUP(folding_deinit) struct folding plain = {0};
		folding_parse(&plain, scene.path, questions[i]);
		plain.options.group_by = GROUP_BY_THREAD;
		folding_run_parsed(&plain);
		assert_int_equal(grouped.profile.group_by, GROUP_BY_PROCESS);
		assert_contains(plain.lines, ";main");
		assert_string_equal(grouped.lines, plain.lines);
		assert_string_equal(buffer_text(&grouped.warnings), buffer_text(&plain.warnings));
		if (i > 0)
			continue;
		assert_contains(plain.lines, "worker;[no stack] ");
		assert_int_equal(plain.profile.entries.count - grouped.profile.entries.count, 4);
	}
}

TEST(grouping_by_process_keeps_the_running_time)
{
	SCENE(scene, .recording = 1);
	scene_begin(&scene, 0);
	scene_start(&scene, 0, 100, "worker");
	scene_start(&scene, 0, 101, "worker");
	scene_samples(&scene, 0, 100, "main;work", 2);
	scene_samples(&scene, 2 * MS, 101, "main;work", 8);
	scene_end(&scene, 50 * MS);
	assert_warns(&scene, "", "samples cover only 10% of the running time");
}

TEST(a_chain_of_frames_may_be_entered_or_round_to_nothing)
{
	SCENE(scene, .recording = 1);
	scene_begin(&scene, 0);
	scene_start(&scene, 0, 100, "app");
	scene_samples(&scene, 0, 100, "a;b;c;d;e;f;g;h", 2);
	scene_samples(&scene, 2 * MS, 100, "a;b;c;d", 1);
	scene_samples(&scene, 3 * MS, 100, "a;b;c.cold;x;y;z", 1);
	scene_out(&scene, 4 * MS, 100, TASK_SLEEPING, "a;b;brief;p;q;r");
	scene_in(&scene, 4 * MS + MS / 10, 100);
	scene_out(&scene, 5 * MS, 100, TASK_SLEEPING, "a;b;long;p;q;r");
	scene_end(&scene, 8 * MS);
	assert_folds(&scene, "", "app;a;b;c.cold;x;y;z 1\napp;a;b;c;d 1\napp;a;b;c;d;e;f;g;h 2\n");
	assert_folds(&scene, "--off-cpu --unit ms", "app;a;b;long;p;q;r;[sleeping] 3\n");
}

TEST(sums_added_in_batches_are_those_added_one_by_one)
{
	CLEANUP(sums_deinit) struct sums plain = {0};
	CLEANUP(sums_deinit) struct sums batched = {0};
	struct sum_batch batch = {0};
	/* A key comes again within a batch and in later ones, and the table grows meanwhile. */
	for (uint32_t i = 0; i < 5003; i++) {
		struct sum sum = {.entry = {.thread = i % 3,
					    .stack = (uint32_t)(hash_u64(i / 6) % 200),
					    .count = 1,
					    .period = i}};
		assert_int_equal(sums_add(&plain, &sum, NULL), 0);
		if (batch.count == SUM_BATCH_MAX)
			assert_int_equal(sums_add_batch(&batched, &batch), 0);
		batch.items[batch.count++] = sum;
	}
	assert_int_equal(sums_add_batch(&batched, &batch), 0);
	assert_in_range(plain.all.count, 500, 600);
	assert_int_equal(batched.all.count, plain.all.count);
	for (size_t i = 0; i < plain.all.count; i++) {
		const struct profile_entry *expected = &plain.all.items[i].entry;
		const struct profile_entry *actual = &batched.all.items[i].entry;
		assert_int_equal(actual->thread, expected->thread);
		assert_int_equal(actual->stack, expected->stack);
		assert_int_equal(actual->count, expected->count);
		assert_int_equal(actual->period, expected->period);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(like_named_threads_share_their_lines),
		cmocka_unit_test(
			grouping_by_process_gives_the_lines_of_grouping_by_thread_from_fewer_sums),
		cmocka_unit_test(grouping_by_process_keeps_the_running_time),
		cmocka_unit_test(a_chain_of_frames_may_be_entered_or_round_to_nothing),
		cmocka_unit_test(sums_added_in_batches_are_those_added_one_by_one),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
