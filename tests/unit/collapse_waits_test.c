/* Wakers, losses, segments, and how time is shared out, as folded lines show them. */
#include "base/units.h"
#include "event/info.h"
#include "profile/warnings.h"
#include "tests/support/folding.h"

TEST(a_wait_is_joined_to_its_waker)
{
	SCENE(scene, .recording = 1);
	scene_begin(&scene, 0);
	scene_start(&scene, 0, 100, "waiter");
	scene_task(&scene, 0, 200, TASK_OUTSIDE, "holder");
	scene_out(&scene, 0, 100, TASK_SLEEPING, "lock;k:schedule;k:perf_trace_sched_switch");
	scene_wake(&scene, 90, 100, 200, "run;unlock;k:wake;k:__traceiter_sched_waking");
	scene_wake(&scene, 95, 100, 200, "duplicate");
	scene_in(&scene, 100, 100);
	scene_out(&scene, 100, 100, TASK_SLEEPING, "nap");
	scene_wake(&scene, 300, 100, 0, "k:victim;k:asm_sysvec_apic_timer_interrupt;k:hrtimer");
	scene_in(&scene, 300, 100);
	scene_out(&scene, 300, 100, TASK_SLEEPING, "poll");
	scene_in(&scene, 600, 100);
	scene_out(&scene, 600, 100, TASK_RUNNABLE, "spin");
	scene_end(&scene, 1000);
	assert_folds(
		&scene, "--wakers",
		"waiter;lock;schedule;[runnable];--;wake;unlock;run;holder 10\n"
		"waiter;lock;schedule;[sleeping];--;wake;unlock;run;holder 90\n"
		"waiter;nap;[sleeping];--;hrtimer;asm_sysvec_apic_timer_interrupt;[interrupt] 200\n"
		"waiter;poll;[sleeping];--;[unknown waker] 300\n"
		"waiter;spin;[runnable] 400\n");
	assert_folds(
		&scene, "--wakers --tid --grep unlock --state sleeping",
		"waiter-100/100;lock;schedule;[sleeping];--;wake;unlock;run;holder-100/200 90\n");
	assert_refused(&scene, "--off-cpu --grep unlock", "no waits passed");
}

TEST(running_time_is_shared_among_a_threads_samples)
{
	SCENE(scene, .recording = 1);
	scene_begin(&scene, 0);
	scene_start(&scene, 0, 100, "sh");
	scene_task(&scene, 300, 100, TASK_EXECUTED, "app");
	scene_samples(&scene, 1 * MS, 100, "a", 3);
	scene_samples(&scene, 4 * MS, 100, "b", 1);
	scene_end(&scene, 8300);
	assert_folds(&scene, "--wall", "app;a 6000\napp;b 2000\nsh;[no stack] 300\n");
	assert_folds(&scene, "--wall --grep b", "app;b 2000\n");
	assert_folds(&scene, "", "app;a 3\napp;b 1\n");
}

TEST(running_time_that_the_samples_miss_is_pointed_out)
{
	SCENE(scene, .recording = 1);
	scene_begin(&scene, 0);
	for (uint32_t i = 0; i < 100; i++) {
		scene_start(&scene, i * 500ULL, 200 + i, "brief");
		scene_samples(&scene, i * 500ULL, 200 + i, "main", i % 10 == 0);
		scene_exit(&scene, (i + 1) * 500ULL, 200 + i);
	}
	scene_end(&scene, 50 * MS);
	assert_warns(&scene, "", "samples cover only 20% of the running time");
}

static void tell_a_gap_in_samples(struct scene *scene, uint64_t lost)
{
	scene_begin(scene, 0);
	scene_start(scene, 0, 100, "app");
	scene_samples(scene, 0, 100, "main", 60);
	if (lost) {
		scene_loss(scene, LOSS_STACKS, 60 * MS, 70 * MS, 0);
		scene_loss(scene, LOSS_STACKS, 60 * MS, 100 * MS, lost);
	}
	scene_end(scene, 100 * MS);
}

TEST(time_whose_samples_were_lost_has_no_stack)
{
	SCENE(scene, .recording = 1);
	tell_a_gap_in_samples(&scene, 40);
	assert_folds(&scene, "", "app;[no stack] 40\napp;main 60\n");
	assert_folds(&scene, "--wall", "app;[no stack] 40000\napp;main 60000\n");
	FOLDING(folding, &scene, "");
	assert_int_equal(folding.profile.losses[LOSS_STACKS].times, 1);
	assert_memory_equal(buffer_text(&folding.warnings), "40 samples", 10);
}

TEST(kernel_time_that_could_not_be_sampled_is_shown_as_such)
{
	SCENE(scene, .source.flags = SOURCE_NO_KERNEL);
	SCENE(lossy, .source.flags = SOURCE_NO_KERNEL);
	tell_a_gap_in_samples(&scene, 0);
	tell_a_gap_in_samples(&lossy, 10);
	assert_folds(&scene, "", "app;[unsampled kernel] 40\napp;main 60\n");
	assert_folds(&scene, "--time 0,61ms --wall", "app;main 61000\n");
	assert_folds(&lossy, "--wall --unit ms",
		     "app;[no stack] 10\napp;[unsampled kernel] 30\napp;main 60\n");
}

/* Gives the time at which the wait ends. */
static uint64_t subsampled_wait(struct scene *scene, uint64_t time, uint64_t length,
				const char *stack)
{
	scene_out(scene, time, 100, *stack ? TASK_SLEEPING : TASK_BLOCKED, stack);
	scene_in(scene, time + length, 100);
	return time + length;
}

TEST(subsampled_waits_take_the_stacks_of_their_like)
{
	SCENE(scene, .origin = WAIT_SUBSAMPLED);
	scene_begin(&scene, 0);
	scene_start(&scene, 0, 100, "app");
	uint64_t time = 0;
	/* The draw happens to take one in 10 of the quick waits, and one in 2 of the slow. */
	for (unsigned i = 0; i < 400; i++)
		time = subsampled_wait(&scene, time, 2, i % 10 ? "" : i % 40 ? "read" : "write");
	for (unsigned i = 0; i < 2; i++)
		time = subsampled_wait(&scene, time, 500, i ? "" : "poll");
	scene_out(&scene, time, 100, TASK_BLOCKED, "");
	scene_snapshot(&scene, time + 8 * MS, 100, "nap");
	scene_in(&scene, time += 9 * MS, 100);
	time = subsampled_wait(&scene, time, 30 * MS, "drawn_but_long");
	time = subsampled_wait(&scene, time, 50 * MS, "");
	time = subsampled_wait(&scene, time, 9 * MS, "");
	scene_end(&scene, time);
	assert_folds(&scene, "--off-cpu",
		     "app;[no stack];[blocked] 59000\n"
		     "app;drawn_but_long;[sleeping] 30000\n"
		     "app;nap;[sleeping] 9000\n"
		     "app;poll;[sleeping] 1000\n"
		     "app;read;[sleeping] 600\n"
		     "app;write;[sleeping] 200\n");
	assert_warns(&scene, "--off-cpu", "shared out among a subsample");
}

/* Thread 100 sleeps, is woken, and queues for 1 us. Gives the time at which it runs again. */
static uint64_t woken_wait(struct scene *scene, uint64_t time, uint64_t length, const char *stack,
			   uint32_t waker, const char *waker_stack)
{
	scene_out(scene, time, 100, *stack ? TASK_SLEEPING : TASK_BLOCKED, stack);
	scene_wake(scene, time + length, 100, waker, waker_stack);
	scene_in(scene, time + length + 1, 100);
	return time + length + 1;
}

static void begin_storm(struct scene *scene)
{
	scene->origin = WAIT_SUBSAMPLED;
	scene->subsamples_wakers = true;
	scene_begin(scene, 0);
	scene_info(scene, INFO_WAKERS, "target");
	scene_start(scene, 0, 100, "app");
	scene_task(scene, 0, 200, TASK_OUTSIDE, "busy");
	scene_task(scene, 0, 201, TASK_OUTSIDE, "rare");
}

TEST(subsampled_wake_ups_take_the_stacks_of_their_like)
{
	SCENE(scene, .recording = 1);
	begin_storm(&scene);
	uint64_t time = 0;
	/* The subsample has one in 10 of the quick wake-ups, and one in 2 of the slower. */
	for (unsigned i = 0; i < 400; i++)
		time = woken_wait(&scene, time, 2, i % 7 ? "" : "take", 200,
				  i % 10   ? ""
				  : i % 40 ? "give"
					   : "flush");
	for (unsigned i = 0; i < 2; i++)
		time = woken_wait(&scene, time, 500, "take", 200, i ? "" : "batch");
	scene_end(&scene, time);
	assert_folds(&scene, "--wakers --state sleeping",
		     "app;take;[sleeping];--;batch;busy 1000\n"
		     "app;take;[sleeping];--;flush;busy 200\n"
		     "app;take;[sleeping];--;give;busy 600\n");
	assert_folds(&scene, "--wakers --state runnable",
		     "app;take;[runnable];--;batch;busy 2\n"
		     "app;take;[runnable];--;flush;busy 100\n"
		     "app;take;[runnable];--;give;busy 300\n");
	assert_folds(&scene, "--off-cpu --unit ns",
		     "app;take;[runnable] 402000\napp;take;[sleeping] 1800000\n");
	assert_warns(&scene, "--wakers",
		     "for 72% of the waiting time the waker's stack is an estimate");
}

TEST(a_rare_wake_up_never_takes_the_stack_of_a_common_one)
{
	SCENE(scene, .recording = 1);
	begin_storm(&scene);
	uint64_t time = woken_wait(&scene, 0, 900, "common", 200, "give");
	time = woken_wait(&scene, time, 900, "common", 200, "");
	time = woken_wait(&scene, time, 900, "other_thread", 201, "");
	time = woken_wait(&scene, time, 900, "interrupt", 0, "");
	time = woken_wait(&scene, time, 900, "unnamed", 300, "k:stranger");
	time = woken_wait(&scene, time, 900, "unnamed", 301, "");
	time = woken_wait(&scene, time, 2 * MS, "slow", 200, "");
	time = woken_wait(&scene, time, 10 * MS, "long", 200, "shut_down");
	time = woken_wait(&scene, time, 11 * MS, "long", 200, "");
	scene.origin = WAIT_AT_SWITCH;
	time = woken_wait(&scene, time, 900, "known_place", 200, "");
	scene.origin = WAIT_SUBSAMPLED;
	scene.subsamples_wakers = false;
	time = woken_wait(&scene, time, 900, "after_storm", 200, "clean_up");
	scene_end(&scene, time);
	assert_folds(&scene, "--wakers --grep give|shut_down|stranger|clean_up",
		     "app;after_storm;[runnable];--;clean_up;busy 1\n"
		     "app;after_storm;[sleeping];--;clean_up;busy 900\n"
		     "app;common;[runnable];--;give;busy 2\n"
		     "app;common;[sleeping];--;give;busy 1800\n"
		     "app;long;[runnable];--;shut_down;busy 1\n"
		     "app;long;[sleeping];--;shut_down;busy 10000\n"
		     "app;unnamed;[runnable];--;stranger;[unknown waker] 1\n"
		     "app;unnamed;[sleeping];--;stranger;[unknown waker] 900\n");
}

TEST(lost_switches_give_unknown_time)
{
	SCENE(scene, .recording = 1);
	scene_begin(&scene, 0);
	scene_present(&scene, 0, 100, "app", TASK_SLEEPING, "before");
	scene_loss(&scene, LOSS_TIMING, 10, 40, 6);
	scene_snapshot(&scene, 50, 100, "after");
	scene_end(&scene, 100);
	assert_folds(&scene, "--wall",
		     "app;[no stack];[blocked] 10\napp;[no stack];[unknown state] 30\n"
		     "app;after;[sleeping] 50\napp;before;[sleeping] 10\n");
	assert_folds(&scene, "--off-cpu --exclude no.stack",
		     "app;after;[sleeping] 50\napp;before;[sleeping] 10\n");
	assert_warns(&scene, "--off-cpu", "6 switches");
}

static void tell_part(struct scene *scene, uint64_t start, uint64_t end)
{
	scene_begin(scene, start);
	scene_present(scene, start, 100, "app", TASK_SLEEPING, "main;nap");
	scene_segment(scene, (start + end) / 2);
	scene_present(scene, (start + end) / 2, 100, "app", TASK_SLEEPING, "main;nap");
	scene_end(scene, end);
}

TEST(a_restated_wait_counts_once_across_segments_and_files)
{
	SCENE(first, .recording = 7);
	SCENE(second, .recording = 7, .sequence = 2);
	SCENE(fourth, .recording = 7, .sequence = 6);
	tell_part(&first, 0, 100);
	tell_part(&second, 100, 200);
	tell_part(&fourth, 300, 400);
	char flags[256];
	(void)snprintf(flags, sizeof(flags), "%s --min-wait 200us", second.path);
	assert_folds(&first, flags, "app;main;nap;[sleeping] 200\n");

	(void)snprintf(flags, sizeof(flags), "%s %s --off-cpu", fourth.path, second.path);
	FOLDING(shuffled, &first, flags);
	assert_string_equal(shuffled.lines, "app;main;nap;[sleeping] 300\n");
	assert_int_equal(shuffled.profile.threads.count, 1);
	assert_int_equal(shuffled.profile.duration, 300 * NS_PER_US);
}

TEST(a_reused_tid_is_another_thread)
{
	SCENE(scene, .recording = 1);
	scene_begin(&scene, 0);
	scene_start(&scene, 0, 4194303, "old");
	scene_exit(&scene, 10, 4194303);
	scene_out(&scene, 11, 4194303, TASK_BLOCKED, "k:do_exit");
	scene_start(&scene, 50, 4194303, "new");
	scene_end(&scene, 70);
	FOLDING(folding, &scene, "--wall");
	assert_string_equal(folding.lines, "new;[no stack] 20\nold;[no stack] 10\n");
	assert_int_equal(folding.profile.threads.count, 2);
}

TEST(idle_threads_can_be_left_out)
{
	SCENE(scene, .recording = 1);
	scene_begin(&scene, 0);
	for (uint32_t tid = 200; tid < 220; tid++)
		scene_present(&scene, 0, tid, "pool", TASK_SLEEPING, "park");
	scene_present(&scene, 0, 101, "disk", TASK_UNINTERRUPTIBLE, "read");
	scene_present(&scene, 0, 102, "starved", TASK_RUNNABLE, "spin");
	scene_start(&scene, 0, 100, "app");
	scene_samples(&scene, 0, 100, "work", 100);
	scene_end(&scene, 100 * MS);
	FOLDING(folding, &scene, "--wall");
	assert_int_equal(profile_idle_hint(&folding.profile), 20);
	assert_folds(
		&scene, "--wall --no-idle --unit ms",
		"app;work 100\ndisk;read;[uninterruptible] 100\nstarved;spin;[runnable] 100\n");
}

TEST(time_on_another_cpu_is_not_a_wait)
{
	SCENE(scene, .recording = 1);
	scene_begin(&scene, 0);
	scene_start(&scene, 0, 100, "app");
	scene_out(&scene, 10, 100, TASK_SLEEPING, "here");
	scene.cpu = 1;
	scene_in(&scene, 30, 100);
	scene_out(&scene, 500, 100, TASK_SLEEPING, "there");
	scene_end(&scene, 1000);
	assert_folds(&scene, "--wall --cpu 0", "app;[no stack] 10\napp;here;[sleeping] 20\n");
}

static void tell_one_cpu_of_two(struct scene *scene, uint64_t running_in_all)
{
	scene_begin(scene, 0);
	scene_info(scene, INFO_CPUS, "0-1");
	scene_info(scene, INFO_CPU_FILTER, "0");
	scene_start(scene, 0, 100, "app");
	scene_out(scene, 10 * MS, 100, TASK_SLEEPING, "nap");
	scene_in(scene, 100 * MS, 100);
	struct event_task_times times = {.since = scene_time(0), .running = running_in_all};
	scene_at(scene, 100 * MS, 100,
		 (struct event){.type = EVENT_TASK_TIMES, .task_times = times});
	scene_end(scene, 100 * MS);
}

TEST(unwatched_cpus_leave_waits_unknown_unless_the_kernel_vouches)
{
	SCENE(stayed, .recording = 1);
	SCENE(left, .recording = 1);
	tell_one_cpu_of_two(&stayed, 10 * NS_PER_MS);
	tell_one_cpu_of_two(&left, 60 * NS_PER_MS);
	assert_folds(&stayed, "--off-cpu", "app;nap;[sleeping] 90000\n");
	assert_refused(&left, "--off-cpu", "recorded with -C");
	assert_folds(&left, "--state unknown", "app;[no stack];[unknown state] 90000\n");
}

TEST(an_exec_on_an_unwatched_cpu_starts_no_running_time)
{
	SCENE(scene, .recording = 1);
	scene_begin(&scene, 0);
	scene_info(&scene, INFO_CPUS, "0-1");
	scene_info(&scene, INFO_CPU_FILTER, "0");
	scene_start(&scene, 0, 100, "app");
	scene_out(&scene, 10, 100, TASK_RUNNABLE, "move");
	scene_task(&scene, 20, 100, TASK_EXECUTED, "app");
	struct event_task_times times = {.since = scene_time(0), .running = 20 * NS_PER_US};
	scene_at(&scene, 900, 100, (struct event){.type = EVENT_TASK_TIMES, .task_times = times});
	scene_exit(&scene, 900, 100);
	scene_end(&scene, 1000);
	assert_warns(&scene, "--wall", "only some CPUs were recorded");
	assert_folds(&scene, "--wall", "app;[no stack] 10\napp;[no stack];[unknown state] 890\n");
}

TEST(queueing_that_only_the_kernel_saw_is_pointed_out)
{
	SCENE(scene, .recording = 1);
	scene_begin(&scene, 0);
	scene_present(&scene, 0, 100, "app", TASK_SLEEPING, "nap");
	struct event_task_times times = {.since = scene_time(0), .queued = 60 * NS_PER_MS};
	scene_at(&scene, 100 * MS, 100,
		 (struct event){.type = EVENT_TASK_TIMES, .task_times = times});
	scene_end(&scene, 100 * MS);
	assert_warns(&scene, "--off-cpu", "was spent waiting for a CPU");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_wait_is_joined_to_its_waker),
		cmocka_unit_test(running_time_is_shared_among_a_threads_samples),
		cmocka_unit_test(running_time_that_the_samples_miss_is_pointed_out),
		cmocka_unit_test(time_whose_samples_were_lost_has_no_stack),
		cmocka_unit_test(kernel_time_that_could_not_be_sampled_is_shown_as_such),
		cmocka_unit_test(subsampled_waits_take_the_stacks_of_their_like),
		cmocka_unit_test(subsampled_wake_ups_take_the_stacks_of_their_like),
		cmocka_unit_test(a_rare_wake_up_never_takes_the_stack_of_a_common_one),
		cmocka_unit_test(lost_switches_give_unknown_time),
		cmocka_unit_test(a_restated_wait_counts_once_across_segments_and_files),
		cmocka_unit_test(a_reused_tid_is_another_thread),
		cmocka_unit_test(idle_threads_can_be_left_out),
		cmocka_unit_test(time_on_another_cpu_is_not_a_wait),
		cmocka_unit_test(unwatched_cpus_leave_waits_unknown_unless_the_kernel_vouches),
		cmocka_unit_test(an_exec_on_an_unwatched_cpu_starts_no_running_time),
		cmocka_unit_test(queueing_that_only_the_kernel_saw_is_pointed_out),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
