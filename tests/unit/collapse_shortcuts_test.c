/* The ways in which collapse saves time and memory must not show in its lines. */
#include "lib/symbol/known_names.h"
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

TEST(symbols_are_found_alike_before_and_after_they_are_sorted)
{
	static const struct event_symbol symbols[] = {
		{1, 40, 10, "last", 0, 0}, {1, 10, 20, "outer", 0, 0}, {1, 15, 5, "inner", 0, 0},
		{1, 22, 4, "", 0, 0},	   {1, 40, 0, "empty", 0, 0},
	};
	CLEANUP(known_names_deinit) struct known_names names = {0};
	CLEANUP(string_pool_deinit) struct string_pool strings = {0};
	for (size_t i = 0; i < ARRAY_LENGTH(symbols); i++)
		assert_int_equal(known_names_add_symbol(&names, &strings, &symbols[i]), 0);
	for (uint64_t i = 0; i < 120; i++) {
		uint64_t at = i % 60;
		const struct known_symbol *found = known_names_symbol(&names, at);
		const char *expected = at >= 15 && at < 20   ? "inner"
				       : at >= 10 && at < 30 ? "outer"
				       : at >= 40 && at < 50 ? "last"
							     : "none";
		assert_string_equal(found ? string_pool_text(&strings, found->raw) : "none",
				    expected);
	}
	assert_int_equal(names.sorted.count, ARRAY_LENGTH(symbols));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(like_named_threads_share_their_lines),
		cmocka_unit_test(a_chain_of_frames_may_be_entered_or_round_to_nothing),
		cmocka_unit_test(symbols_are_found_alike_before_and_after_they_are_sorted),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
