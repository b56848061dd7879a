/* The critical path of runs whose answer is known, as folded lines show it. */
#include "event/info.h"
#include "profile/critical_path.h"
#include "tests/support/family_scene.h"
#include "tests/support/folding.h"

#define PATH "--critical-path --unit ms"

static void begin(struct scene *scene, const char *wakers)
{
	scene_begin(scene, 0);
	scene_info(scene, INFO_WAKERS, wakers);
	scene_child(scene, 0, 0, 100, "main");
}

static void end(struct scene *scene, uint64_t time)
{
	scene_exit(scene, time, 100);
	scene_end(scene, time);
}

static void sleep_in(struct scene *scene, uint64_t time, uint32_t tid, const char *stack)
{
	scene_out(scene, time, tid, TASK_SLEEPING, stack);
}

/* `compile` and then `nap` decide the length. `heavy` runs for longer than either, beside them. */
static void write_build(struct scene *scene)
{
	begin(scene, "off");
	scene_child(scene, 1 * MS, 100, 101, "compile");
	scene_child(scene, 2 * MS, 100, 102, "heavy");
	sleep_in(scene, 3 * MS, 100, "wait4");
	scene_samples(scene, 10 * MS, 101, "parse", 2);
	scene_samples(scene, 20 * MS, 102, "burn", 2);
	scene_exit(scene, 41 * MS, 101);
	scene_in(scene, 42 * MS, 100);
	scene_child(scene, 43 * MS, 100, 103, "nap");
	sleep_in(scene, 44 * MS, 100, "wait4");
	sleep_in(scene, 45 * MS, 103, "nanosleep");
	scene_exit(scene, 70 * MS, 102);
	scene_in(scene, 71 * MS, 100);
	scene_samples(scene, 71 * MS, 100, "reap_heavy", 1);
	sleep_in(scene, 72 * MS, 100, "wait4");
	scene_in(scene, 95 * MS, 103);
	scene_exit(scene, 96 * MS, 103);
	scene_in(scene, 98 * MS, 100);
	end(scene, 100 * MS);
}

#define BUILD_PATH                  \
	"compile;parse 40\n"        \
	"main;[no stack] 4\n"       \
	"main;wait4;[sleeping] 3\n" \
	"nap;[no stack] 3\n"        \
	"nap;nanosleep;[sleeping] 50\n"

TEST(the_path_follows_exits_and_forks_without_wakers)
{
	SCENE(scene, .recording = 1);
	write_build(&scene);
	FOLDING(folding, &scene, PATH);
	assert_string_equal(folding.lines, BUILD_PATH);
	assert_int_equal(folding.profile.path->hand_offs, 4);
	assert_int_equal(folding.profile.path->guessed_hand_offs, 0);
	assert_int_equal(folding.profile.path->wait_ns[PATH_WAIT_UNEXPLAINED], 0);
}

TEST(filters_change_what_is_shown_and_not_the_walk)
{
	SCENE(scene, .recording = 1);
	write_build(&scene);
	assert_folds(&scene, PATH " --comm compile", "compile;parse 40\n");
	assert_folds(&scene, PATH " --grep nanosleep", "nap;nanosleep;[sleeping] 50\n");
	assert_folds(&scene, PATH " --no-idle", BUILD_PATH);
	assert_folds(&scene, PATH " --min-wait 45ms --state sleeping",
		     "nap;nanosleep;[sleeping] 50\n");
	assert_refused(&scene, PATH " --comm heavy", "no time on the critical path passed --comm");
	/* At 60 ms the parent is in a wait that `heavy` will end. */
	assert_folds(&scene, PATH " --time 50ms,60ms", "nap;nanosleep;[sleeping] 10\n");
	assert_refused(&scene, PATH " --time 5s,", "has no critical path during --time");
}

TEST(the_path_can_end_at_any_thread_and_time)
{
	SCENE(scene, .recording = 1);
	write_build(&scene);
	assert_folds(&scene, "--critical-path=102 --unit ms", "heavy;burn 68\nmain;[no stack] 2\n");
	assert_folds(&scene, "--critical-path=100 --unit ms --time 15ms,30ms",
		     "compile;[no stack] 15\n");
	assert_refused(&scene, "--critical-path=999", "has no thread 999");
	assert_refused(&scene, "--critical-path=101 --time 50ms,", "no thread 101 during --time");
}

static void write_queue(struct scene *scene, bool with_wakers)
{
	begin(scene, with_wakers ? "target" : "off");
	scene_fork(scene, 1 * MS, 100, 100, 101, "producer");
	sleep_in(scene, 2 * MS, 100, "pthread_cond_wait");
	scene_samples(scene, 10 * MS, 101, "produce", 1);
	if (with_wakers)
		scene_wake(scene, 30 * MS, 100, 101, "signal");
	scene_samples(scene, 31 * MS, 101, "clean_up", 1);
	scene_in(scene, 35 * MS, 100);
	sleep_in(scene, 39 * MS, 101, "pause");
	end(scene, 40 * MS);
}

TEST(a_wake_up_passes_the_path_and_queueing_does_not)
{
	SCENE(scene, .recording = 1);
	write_queue(&scene, true);
	assert_folds(
		&scene, "--critical-path=100 --unit ms",
		"main;[no stack] 6\nmain;pthread_cond_wait;[runnable] 5\nproducer;produce 29\n");
}

TEST(an_unexplained_wait_stays_and_is_reported)
{
	SCENE(scene, .recording = 1);
	write_queue(&scene, false);
	assert_folds(&scene, "--critical-path=100 --unit ms",
		     "main;[no stack] 7\nmain;pthread_cond_wait;[sleeping] 33\n");
	assert_warns(&scene, "--critical-path=100", "82.5% of the critical path (33.0 ms)");
	assert_warns(&scene, "--critical-path=100", "record as root with --wakers\n");
}

TEST(a_run_that_goes_on_ends_at_its_busiest_thread)
{
	SCENE(scene, .recording = 1);
	begin(&scene, "target");
	scene_fork(&scene, 0, 100, 100, 101, "worker");
	sleep_in(&scene, 1 * MS, 100, "pthread_join");
	sleep_in(&scene, 30 * MS, 101, "epoll_wait");
	scene_in(&scene, 40 * MS, 101);
	scene_end(&scene, 50 * MS);
	assert_folds(&scene, PATH, "worker;[no stack] 40\nworker;epoll_wait;[sleeping] 10\n");
	assert_warns(&scene, PATH, "--critical-path=101");
	assert_warns(&scene, PATH, "record as root with --wakers=all");
}

/* `job` exits at 30 ms, and `main` is still there when the recording ends. */
static void assert_end(uint32_t creator, const char *lines)
{
	SCENE(scene, .recording = 1);
	scene_begin(&scene, 0);
	scene_info(&scene, INFO_EXIT_STATUS, "0");
	scene_child(&scene, 0, 0, 101, "job");
	scene_child(&scene, 0, creator, 100, "main");
	scene_exit(&scene, 30 * MS, 101);
	scene_end(&scene, 50 * MS);
	assert_folds(&scene, PATH, lines);
}

TEST(the_run_ends_with_its_command)
{
	assert_end(101, "job;[no stack] 30\n");
	/* As in a copy that --time has cut. */
	assert_end(0, "main;[no stack] 50\n");
}

TEST(a_vfork_is_ended_by_its_own_child)
{
	SCENE(scene, .recording = 1);
	begin(&scene, "off");
	scene_child(&scene, 0, 100, 101, "other");
	scene_child(&scene, 1 * MS, 100, 102, "spawned");
	scene_out(&scene, 2 * MS, 100, TASK_UNINTERRUPTIBLE, "posix_spawn");
	scene_exec(&scene, 10 * MS, 102, "job");
	scene_exit(&scene, 11 * MS, 101);
	scene_in(&scene, 12 * MS, 100);
	end(&scene, 13 * MS);
	assert_folds(&scene, "--critical-path=100 --unit ms",
		     "main;[no stack] 2\nmain;posix_spawn;[uninterruptible] 2\n"
		     "spawned;[no stack] 9\n");
}

/* The child ends its creator's wait at 20 ms, and runs for `more` before it exits. */
static void assert_early_wake(uint32_t pid, const char *stack, uint64_t more, bool is_followed)
{
	SCENE(scene, .recording = 1);
	begin(&scene, "off");
	scene_fork(&scene, 0, 100, pid, 101, "child");
	sleep_in(&scene, 0, 100, stack);
	scene_out(&scene, 20 * MS, 101, TASK_RUNNABLE, "");
	scene_in(&scene, 20 * MS, 100);
	scene_in(&scene, 25 * MS, 101);
	scene_exit(&scene, 25 * MS + more, 101);
	end(&scene, 30 * MS);
	if (!is_followed) {
		assert_refused(&scene, PATH " --comm child", "no time on the critical path");
		return;
	}
	assert_folds(&scene, PATH, "child;[no stack] 20\nmain;[no stack] 10\n");
	assert_warns(&scene, PATH, "of which 1 guessed");
}

TEST(a_wake_just_before_an_exit_is_a_guess)
{
	assert_early_wake(100, "pthread_join", 50, true);
	assert_early_wake(101, "read", 50, true);
	assert_early_wake(101, "read", 3 * MS, false);
	assert_early_wake(101, "wait4", 50, false);
	assert_early_wake(100, "nanosleep", 50, false);
}

/* main waits for `work`, and then for `helper`, whose sleep ends at `woke`. */
static void write_helper(struct scene *scene, uint64_t woke)
{
	begin(scene, "off");
	scene_child(scene, 1 * MS, 100, 101, "helper");
	scene_child(scene, 2 * MS, 100, 102, "work");
	sleep_in(scene, 3 * MS, 101, "nanosleep");
	sleep_in(scene, 3 * MS, 100, "wait4");
	scene_exit(scene, 502 * MS, 102);
	scene_in(scene, 503 * MS, 100);
	sleep_in(scene, 504 * MS, 100, "wait4");
	scene_in(scene, woke, 101);
	scene_exit(scene, woke + 1 * MS, 101);
	scene_in(scene, woke + 2 * MS, 100);
	end(scene, woke + 3 * MS);
}

TEST(a_helper_that_is_stopped_does_not_take_the_path)
{
	SCENE(stopped, .recording = 1);
	write_helper(&stopped, 505 * MS);
	FOLDING(folding, &stopped, PATH);
	assert_string_equal(folding.lines, "helper;[no stack] 1\n"
					   "helper;nanosleep;[sleeping] 1\n"
					   "main;[no stack] 4\n"
					   "main;wait4;[sleeping] 2\n"
					   "work;[no stack] 500\n");
	assert_int_equal(folding.profile.path->guessed_hand_offs, 1);

	SCENE(awaited, .recording = 1);
	write_helper(&awaited, 540 * MS);
	assert_folds(&awaited, PATH " --grep nanosleep", "helper;nanosleep;[sleeping] 537\n");
}

/* main waits for `work`, and then for `helper`, which runs all along and exits at `exited`. */
static void write_busy_helper(struct scene *scene, uint64_t exited)
{
	begin(scene, "off");
	scene_child(scene, 1 * MS, 100, 101, "helper");
	scene_child(scene, 2 * MS, 100, 102, "work");
	sleep_in(scene, 3 * MS, 100, "wait4");
	scene_exit(scene, 495 * MS, 102);
	scene_in(scene, 496 * MS, 100);
	sleep_in(scene, 497 * MS, 100, "wait4");
	scene_exit(scene, exited, 101);
	scene_in(scene, exited + 1 * MS, 100);
	end(scene, exited + 1 * MS);
}

TEST(a_large_part_that_was_hardly_awaited_gets_a_warning)
{
	SCENE(stopped, .recording = 1);
	write_busy_helper(&stopped, 499 * MS);
	assert_warns(&stopped, PATH, "helper/101 has 99.6% of the critical path");
	assert_warns(&stopped, PATH, "awaited for only 2.00 ms");

	SCENE(awaited, .recording = 1);
	write_busy_helper(&awaited, 540 * MS);
	FOLDING(folding, &awaited, PATH);
	assert_null(strstr(buffer_text(&folding.warnings), "awaited"));
}

/* As in a copy that --comm has left without the parent of these two. */
TEST(a_path_that_starts_late_says_so)
{
	SCENE(scene, .recording = 1);
	scene_begin(&scene, 0);
	scene_child(&scene, 0, 0, 101, "first");
	scene_exit(&scene, 300 * MS, 101);
	scene_child(&scene, 400 * MS, 0, 102, "second");
	scene_exit(&scene, 450 * MS, 102);
	scene_end(&scene, 450 * MS);
	assert_folds(&scene, PATH, "second;[no stack] 50\n");
	assert_warns(&scene, PATH, "leaves out the first 400 ms");
}

TEST(lost_records_are_on_the_path_and_said_to_be)
{
	SCENE(scene, .recording = 1);
	begin(&scene, "target");
	sleep_in(&scene, 10 * MS, 100, "read");
	scene_loss(&scene, LOSS_TIMING, 30 * MS, 40 * MS, 5);
	scene_present(&scene, 50 * MS, 101, "found", TASK_RUNNING, "");
	scene_wake(&scene, 90 * MS, 100, 101, "write");
	scene_in(&scene, 90 * MS, 100);
	scene_exit(&scene, 95 * MS, 101);
	end(&scene, 100 * MS);
	assert_folds(&scene, PATH,
		     "found;[no stack] 40\nmain;[no stack] 20\nmain;[no stack];[blocked] 10\n"
		     "main;[no stack];[unknown state] 10\nmain;read;[sleeping] 20\n");
	assert_warns(&scene, PATH, "for 40.0% of the critical path (40.0 ms) records are missing");
	assert_warns(&scene, PATH, "of which 1 guessed");
}

TEST(each_input_has_a_path_of_its_own)
{
	SCENE(first, .recording = 1);
	SCENE(second, .recording = 2);
	write_build(&first);
	write_build(&second);
	CLEANUP(buffer_deinit) struct buffer flags = {0};
	buffer_printf(&flags, PATH " --comm compile %s", second.path);
	assert_folds(&first, buffer_text(&flags), "compile;parse 80\n");
	assert_warns(&first, buffer_text(&flags), "2 separate spans");
	buffer_clear(&flags);
	buffer_printf(&flags, PATH " --comm compile --diff %s", second.path);
	assert_folds(&first, buffer_text(&flags), "compile;parse 40 40\n");
}

TEST(a_path_needs_switches)
{
	SCENE(scene, .recording = 1, .sched = "off");
	scene_begin(&scene, 0);
	scene_present(&scene, 0, 100, "main", TASK_UNKNOWN, "");
	scene_samples(&scene, 0, 100, "work", 3);
	scene_end(&scene, 3 * MS);
	assert_refused(&scene, PATH, "without --no-sched");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_path_follows_exits_and_forks_without_wakers),
		cmocka_unit_test(filters_change_what_is_shown_and_not_the_walk),
		cmocka_unit_test(the_path_can_end_at_any_thread_and_time),
		cmocka_unit_test(a_wake_up_passes_the_path_and_queueing_does_not),
		cmocka_unit_test(an_unexplained_wait_stays_and_is_reported),
		cmocka_unit_test(a_run_that_goes_on_ends_at_its_busiest_thread),
		cmocka_unit_test(the_run_ends_with_its_command),
		cmocka_unit_test(a_vfork_is_ended_by_its_own_child),
		cmocka_unit_test(a_wake_just_before_an_exit_is_a_guess),
		cmocka_unit_test(a_helper_that_is_stopped_does_not_take_the_path),
		cmocka_unit_test(a_large_part_that_was_hardly_awaited_gets_a_warning),
		cmocka_unit_test(a_path_that_starts_late_says_so),
		cmocka_unit_test(lost_records_are_on_the_path_and_said_to_be),
		cmocka_unit_test(each_input_has_a_path_of_its_own),
		cmocka_unit_test(a_path_needs_switches),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
