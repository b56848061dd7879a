#include "event/info.h"
#include "tests/support/story.h"

#define LOCK "libc:pthread_mutex_lock;libc:0x100;k:do_futex;k:futex_wait;k:schedule"
#define UNLOCK "libc:pthread_mutex_unlock;k:futex_wake"

static void record_wakers(struct story *story)
{
	story_info(story, INFO_SCHED, "stacks");
	story_info(story, INFO_WAKERS, "all");
}

STORY_TEST(a_chain_is_followed_in_order)
{
	record_wakers(story);
	story_thread(story, 101, "a");
	story_thread(story, 102, "b");
	story_thread(story, 103, "c");
	story_wait(story, 1, 101, TASK_SLEEPING, "main;in_a;" LOCK);
	story_wait(story, 2, 102, TASK_SLEEPING, "main;brief;" LOCK);
	story_run(story, 3, 102);
	story_wait(story, 4, 102, TASK_SLEEPING, "main;in_b;" LOCK);
	story_wait(story, 10, 103, TASK_UNINTERRUPTIBLE, "main;in_c;libc:fsync;k:io_schedule");
	story_wake(story, 80, 103, 0, "k:blk_complete");
	story_run(story, 81, 103);
	story_wake(story, 90, 102, 103, "main;in_c;" UNLOCK);
	story_run(story, 91, 102);
	story_wake(story, 95, 101, 102, "main;in_b;" UNLOCK);
	story_run(story, 98, 101);
	story_end(story, 100);

	const json_t *sched = story_json(story, "--view sched");
	const json_t *worst = story_element(sched, "worst_waits", 0);
	assert_text(worst, "thread.comm", "a");
	assert_count(worst, "start_ns", STORY_MS);
	assert_count(worst, "duration_ns", 94 * STORY_MS);
	assert_count(worst, "queued_ns", 3 * STORY_MS);
	assert_text(worst, "where", "in_a > pthread_mutex_lock");
	assert_text(worst, "waker.where", "in_b > pthread_mutex_unlock");
	assert_int_equal(json_array_size(value_at(worst, "chain")), 2);
	assert_text(story_element(worst, "chain", 0), "where", "in_b > pthread_mutex_lock");
	assert_count(story_element(worst, "chain", 0), "overlap_ns", 86 * STORY_MS);
	assert_text(story_element(worst, "chain", 1), "cause", "disk");
	assert_text(story_element(worst, "chain", 1), "waker.kind", "interrupt");

	assert_int_equal(json_array_size(value_at(sched, "waits_for")), 3);
	const json_t *pair = story_row(sched, "waits_for", "thread.comm", "b");
	assert_text(pair, "waker.comm", "c");
	assert_count(pair, "ns", 86 * STORY_MS);
}

STORY_TEST(a_pair_names_the_site_that_ends_most_of_its_waiting)
{
	static const char *const waker_stacks[] = {"main;x;give;" UNLOCK, "main;y;give;" UNLOCK,
						   ""};
	record_wakers(story);
	story_thread(story, 101, "a");
	story_thread(story, 102, "b");
	/* The wake-up without a stack ends the longest wait, but not most of the time. */
	for (int i = 0; i < 3; i++) {
		story_wait(story, 20 * i + 1, 101, TASK_SLEEPING, "main;take;" LOCK);
		story_wake(story, 21 * i + 10, 101, 102, waker_stacks[i]);
		story_run(story, 21 * i + 11, 101);
	}
	story_end(story, 100);
	const json_t *pair = story_element(story_json(story, "--view sched"), "waits_for", 0);
	assert_text(pair, "waker.where", "give > pthread_mutex_unlock");
	assert_count(pair, "ns", 30 * STORY_MS);
}

STORY_TEST(a_wait_outside_the_span_explains_nothing)
{
	record_wakers(story);
	story_thread(story, 101, "a");
	story_thread(story, 102, "b");
	story_wait(story, 1, 102, TASK_SLEEPING, "main;earlier;" LOCK);
	story_wait(story, 20, 101, TASK_SLEEPING, "main;in_a;" LOCK);
	story_run(story, 22, 102);
	story_wake(story, 90, 101, 102, "main;in_b;" UNLOCK);
	story_run(story, 91, 101);
	story_end(story, 100);
	const json_t *worst = story_element(story_json(story, "--view sched"), "worst_waits", 0);
	assert_text(worst, "waker.comm", "b");
	assert_int_equal(json_array_size(value_at(worst, "chain")), 0);
}

STORY_TEST(latency_comes_with_its_coverage)
{
	record_wakers(story);
	story_thread(story, 101, "a");
	for (int i = 0; i < 125; i++) {
		story_wait(story, 200 * i + 1, 101, TASK_SLEEPING, "main;" LOCK);
		if (i < 100)
			story_wake(story, 200 * i + 2, 101, 0, "k:timer");
		story_run(story, 200 * i + 3 + i, 101);
	}
	story_end(story, 25000);
	const json_t *sched = story_json(story, "--view sched");
	const json_t *latency = value_at(sched, "wakeup_latency");
	assert_count(latency, "wakeups", 125);
	assert_count(latency, "count", 100);
	assert_float_equal(json_number_value(value_at(latency, "coverage_percent")), 80, 0);
	assert_count(latency, "p50_ns", 50 * STORY_MS);
	assert_count(latency, "p99_ns", 99 * STORY_MS);
	assert_count(latency, "max_ns", 100 * STORY_MS);
	assert_count(story_element(latency, "histogram", 0), "below_ns", 1024000);
	assert_count(story_element(latency, "histogram", 2), "count", 2); /* 3 and 4 ms */
	assert_unmeasured(value_at(sched, "preemption_latency"), "p50_ns");
}

STORY_TEST(causes_come_from_the_kernel_or_else_from_libc)
{
	static const char *const cases[][2] = {
		{"lock", "f;" LOCK},
		{"condition", "f;libc:__GI___pthread_cond_wait;libc:__futex_abstimed_wait_common"},
		{"lock", "f;libc:read;k:ext4_file_read_iter;k:rwsem_down_read_slowpath"},
		{"timer", "f;libc:0x10;k:hrtimer_nanosleep;k:do_nanosleep;k:schedule"},
		{"timer", "f;usleep;__nanosleep;clock_nanosleep"},
		{"disk", "f;libc:read;k:filemap_read;k:folio_wait_bit_common;k:io_schedule"},
		{"pipe", "f;libc:read;k:vfs_read;k:anon_pipe_read;k:schedule"},
		{"pipe", "f;libc:write;k:pipe_write;k:schedule"},
		{"network", "f;libc:read;k:tcp_recvmsg;k:sk_wait_data;k:schedule_timeout"},
		{"network", "f;libc:accept4"},
		{"child", "f;libc:waitpid;k:kernel_wait4;k:do_wait;k:schedule"},
		{"child", "f;libc:__pthread_clockjoin_ex;k:futex_wait;k:schedule"},
		{"poll", "f;libc:epoll_wait;k:ep_poll;k:schedule_hrtimeout_range_clock"},
		{"poll", "f;libc:ppoll;k:do_sys_poll;k:poll_schedule_timeout.constprop.0"},
		{"io", "f;libc:__GI___libc_read"},
		{"other", "f;libc:ioctl;k:mystery;k:schedule_timeout"},
		{"unknown", NULL},
		{"futex", "f;libc:syscall;k:do_futex;k:schedule"},
		{"condition", "f;libc:sem_wait;k:do_futex;k:schedule"},
		{"lock", "f;libc:pthread_cond_wait;libc:__lll_lock_wait;k:do_futex;k:schedule"},
	};
	story_info(story, INFO_SCHED, "stacks");
	for (uint32_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		char comm[16];
		(void)snprintf(comm, sizeof(comm), "%u", i);
		story_thread(story, 101 + i, comm);
		story_wait(story, 0, 101 + i, TASK_SLEEPING, cases[i][1]);
	}
	story_end(story, 10);
	const json_t *sched = story_json(story, "--view sched --limit 0");
	for (uint32_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		char comm[16];
		(void)snprintf(comm, sizeof(comm), "%u", i);
		assert_text(story_row(sched, "places", "comm", comm), "cause", cases[i][0]);
	}
	assert_text(story_row(sched, "places", "comm", "4"), "where", "f > usleep");
	assert_count(story_row(sched, "causes", "cause", "lock"), "ns", 30 * STORY_MS);
	assert_unmeasured(sched, "waits_for");
}

STORY_TEST(schedstat_reveals_starvation_that_looks_like_sleep)
{
	story_info(story, INFO_SCHED, "stacks");
	story_thread(story, 101, "starved");
	story_thread(story, 102, "rested");
	for (uint32_t tid = 101; tid <= 102; tid++)
		story_wait(story, 1, tid, TASK_SLEEPING, "main;libc:nanosleep");
	for (uint32_t tid = 101; tid <= 102; tid++) {
		story_run(story, 800, tid);
		story_send(story, 800,
			   (struct event){.type = EVENT_TASK_TIMES,
					  .tid = tid,
					  .task_times = {1000 * STORY_MS, STORY_MS,
							 tid == 101 ? 600 * STORY_MS : STORY_MS}});
	}
	story_end(story, 800);
	const json_t *summary = story_json(story, "");
	assert_int_equal(json_array_size(value_at(summary, "starved")), 1);
	assert_count(story_row(summary, "starved", "comm", "starved"), "hidden_ns", 600 * STORY_MS);
	assert_contains(story_text(story, ""), "starved/101 queued for 600 ms (75.0% of its life)");
}

STORY_TEST(a_wait_of_unknown_kind_is_not_zero_sleep)
{
	story_info(story, INFO_SCHED, "switches");
	story_thread(story, 101, "a");
	story_wait(story, 1, 101, TASK_BLOCKED, NULL);
	story_end(story, 10);
	const json_t *thread = story_element(story_json(story, "--view sched"), "threads", 0);
	assert_count(thread, "blocked_ns", 9 * STORY_MS);
	assert_unmeasured(thread, "sleeping_ns");
	assert_unmeasured(thread, "uninterruptible_ns");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORY(a_chain_is_followed_in_order),
		STORY(a_pair_names_the_site_that_ends_most_of_its_waiting),
		STORY(a_wait_outside_the_span_explains_nothing),
		STORY(latency_comes_with_its_coverage),
		STORY(causes_come_from_the_kernel_or_else_from_libc),
		STORY(schedstat_reveals_starvation_that_looks_like_sleep),
		STORY(a_wait_of_unknown_kind_is_not_zero_sleep),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
