/* The ways in which collapse saves time and memory must not show in its lines. */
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

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(like_named_threads_share_their_lines),
		cmocka_unit_test(a_chain_of_frames_may_be_entered_or_round_to_nothing),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
