/* Which exit is taken to have ended a wait, as the lines of --wakers show it. */
#include "event/info.h"
#include "tests/support/family_scene.h"
#include "tests/support/folding.h"

static void begin(struct scene *scene)
{
	scene_begin(scene, 0);
	scene_info(scene, INFO_WAKERS, "target");
	scene_child(scene, 0, 0, 100, "parent");
}

/* The parent sleeps in `stack` for a second, and its child exits `delay` before the end. */
static void assert_waker(const char *stack, uint64_t delay, const char *waker)
{
	SCENE(scene, .recording = 1);
	begin(&scene);
	scene_child(&scene, 0, 100, 101, "child");
	scene_out(&scene, 0, 100, TASK_SLEEPING, stack);
	scene_exit(&scene, 1000 * MS - delay, 101);
	scene_in(&scene, 1000 * MS, 100);
	scene_end(&scene, 1000 * MS);
	CLEANUP(buffer_deinit) struct buffer line = {0};
	buffer_printf(&line, "parent;%s;[sleeping];--;%s 1000000\n", *stack ? stack : "[no stack]",
		      waker);
	assert_folds(&scene, "--wakers", buffer_text(&line));
}

TEST(the_cause_of_a_wait_decides_whether_an_exit_ended_it)
{
	assert_waker("wait4", 50, "[exit];child");
	assert_waker("wait4", 500 * MS, "[exit?];child");
	assert_waker("pselect", 50, "[exit?];child");
	assert_waker("sigsuspend", 50, "[exit?];child");
	assert_waker("read", 50, "[exit?];child");
	assert_waker("", 50, "[exit?];child");
	assert_waker("pselect", 500 * MS, "[unknown waker]");
	assert_waker("nanosleep", 50, "[unknown waker]");
	assert_waker("recv", 50, "[unknown waker]");
	assert_waker("pthread_mutex_lock", 50, "[unknown waker]");
	assert_waker("pthread_cond_wait", 50, "[unknown waker]");
}

TEST(a_seen_waker_is_never_replaced)
{
	SCENE(scene, .recording = 1);
	begin(&scene);
	scene_child(&scene, 0, 100, 101, "child");
	scene_child(&scene, 0, 100, 102, "signaller");
	scene_out(&scene, 0, 100, TASK_SLEEPING, "wait4");
	scene_exit(&scene, 90, 101);
	scene_wake(&scene, 100, 100, 102, "kill");
	scene_in(&scene, 100, 100);
	scene_end(&scene, 100);
	assert_folds(&scene, "--wakers", "parent;wait4;[sleeping];--;kill;signaller 100\n");
}

TEST(only_a_relative_that_exits_during_the_wait_ends_it)
{
	SCENE(scene, .recording = 1);
	begin(&scene);
	scene_child(&scene, 0, 100, 101, "early");
	scene_child(&scene, 0, 100, 102, "child");
	scene_child(&scene, 0, 102, 103, "grandchild");
	scene_child(&scene, 0, 0, 200, "stranger");
	scene_exit(&scene, 10, 101);
	scene_out(&scene, 20, 100, TASK_SLEEPING, "first;wait4");
	scene_exit(&scene, 30, 103);
	scene_exit(&scene, 30, 200);
	scene_in(&scene, 40, 100);
	scene_fork(&scene, 40, 100, 100, 104, "worker");
	scene_out(&scene, 40, 100, TASK_SLEEPING, "pthread_join;k:futex_wait");
	scene_exit(&scene, 90, 104);
	scene_in(&scene, 100, 100);
	scene_end(&scene, 100);
	assert_folds(&scene, "--wakers",
		     "parent;first;wait4;[sleeping];--;[unknown waker] 20\n"
		     "parent;pthread_join;futex_wait;[sleeping];--;[exit];worker 60\n");
}

TEST(a_leader_stands_for_its_process_unless_the_others_go_on)
{
	SCENE(scene, .recording = 1);
	begin(&scene);
	for (uint32_t i = 0; i < 2; i++) {
		uint64_t start = 1000 * MS * i;
		scene_child(&scene, start, 100, 101, "leader");
		scene_fork(&scene, start, 101, 101, 102, "other");
		scene_out(&scene, start, 100, TASK_SLEEPING, i ? "second;wait4" : "first;wait4");
		scene_exit(&scene, start + (i ? 100 : 998) * MS, 101);
		scene_exit(&scene, start + 999 * MS, 102);
		scene_in(&scene, start + 1000 * MS, 100);
	}
	scene_end(&scene, 2000 * MS);
	assert_folds(&scene, "--wakers --unit ms",
		     "parent;first;wait4;[sleeping];--;[exit];leader 1000\n"
		     "parent;second;wait4;[sleeping];--;[exit];other 1000\n");
}

TEST(the_end_of_a_pipeline_is_woken_by_its_sibling)
{
	SCENE(scene, .recording = 1);
	begin(&scene);
	scene_child(&scene, 0, 100, 101, "writer");
	scene_child(&scene, 0, 100, 102, "reader");
	scene_child(&scene, 0, 100, 103, "aunt");
	scene_out(&scene, 0, 102, TASK_SLEEPING, "read");
	scene_out(&scene, 0, 103, TASK_SLEEPING, "wait4");
	scene_exit(&scene, 90, 101);
	scene_in(&scene, 100, 102);
	scene_in(&scene, 100, 103);
	scene_end(&scene, 100);
	assert_folds(&scene, "--wakers",
		     "aunt;wait4;[sleeping];--;[unknown waker] 100\n"
		     "reader;read;[sleeping];--;[exit?];writer 100\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_cause_of_a_wait_decides_whether_an_exit_ended_it),
		cmocka_unit_test(a_seen_waker_is_never_replaced),
		cmocka_unit_test(only_a_relative_that_exits_during_the_wait_ends_it),
		cmocka_unit_test(a_leader_stands_for_its_process_unless_the_others_go_on),
		cmocka_unit_test(the_end_of_a_pipeline_is_woken_by_its_sibling),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
