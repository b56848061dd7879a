/* Whether the summary leads to the cause, in small stand-ins for real programs. */
#include "event/info.h"
#include "tests/support/story.h"

#define LOCK "libc:pthread_mutex_lock;libc:0x100;k:do_futex;k:futex_wait;k:schedule"
#define CONDITION "libc:pthread_cond_wait;k:do_futex;k:futex_wait;k:schedule"
#define UNLOCK "libc:pthread_mutex_unlock;k:futex_wake"

STORY_TEST(an_idle_pool_is_one_line)
{
	story_info(story, INFO_SCHED, "stacks");
	story_thread(story, 100, "busy");
	for (uint32_t tid = 101; tid <= 150; tid++) {
		story_thread(story, tid, "pool");
		story_wait(story, 0, tid, TASK_SLEEPING, "next_job;" CONDITION);
	}
	story_samples(story, 0, 100, 1000, "main;work");
	story_end(story, 1000);
	assert_count(story_json(story, ""), "idle_threads", 50);
	assert_contains(story_text(story, ""),
			"over all threads\n  Idle: 50.0 s (100.0%) in 50 threads: pool, in "
			"next_job > pthread_cond_wait\n\n");
	assert_contains(story_text(story, ""), "--view callers");
	assert_null(strstr(story_text(story, ""), "--no-idle"));
	assert_null(strstr(story_text(story, "--no-idle"), "Idle"));
	assert_null(strstr(story_text(story, "--off-cpu --grep next_job"), "Idle"));
	assert_int_equal(
		json_array_size(value_at(story_json(story, "--view sched"), "worst_waits")), 2);
}

/* Starts threads from tid 101 up, whose names are the prefix and a number from 0. */
static void start_pool(struct story *story, uint32_t count, const char *prefix)
{
	for (uint32_t i = 0; i < count; i++) {
		char comm[16];
		(void)snprintf(comm, sizeof(comm), "%s%u", prefix, i);
		story_thread(story, 101 + i, comm);
	}
}

static const json_t *place_of_kind(const json_t *result, const char *kind, size_t position)
{
	return story_element(story_row(result, "waiting.kinds", "kind", kind), "places", position);
}

#define EPOLL "WaitEventSetWait;libc:epoll_wait;k:ep_poll;k:schedule"
#define ROW_LOCK "heap_update;LockTuple;0x40;ProcSleep;WaitLatch;" EPOLL

/* As in PostgreSQL, every process has one name and waits in one system call, whatever for. */
static void tell_database(struct story *story, const char *in_query)
{
	story_info(story, INFO_SCHED, "stacks");
	for (uint32_t tid = 101; tid <= 106; tid++)
		story_thread(story, tid, "db");
	story_wait(story, 0, 105, TASK_SLEEPING, "main;Checkpointer;WaitLatch;" EPOLL);
	story_wait(story, 0, 106, TASK_SLEEPING, "main;Vacuum;WaitLatch;" EPOLL);
	for (int ms = 0; ms < 1000; ms += 100) {
		for (uint32_t tid = 101; tid <= 104; tid++) {
			story_wait(story, ms, tid, TASK_SLEEPING,
				   "main;Backend;secure_read;" EPOLL);
			story_run(story, ms + 60, tid);
			story_samples(story, ms + 60, tid, 5, "main;Backend;Execute");
			story_wait(story, ms + 70, tid, TASK_SLEEPING, in_query);
			story_run(story, ms + 100, tid);
		}
	}
	story_end(story, 1000);
}

STORY_TEST(a_row_lock_is_told_from_a_wait_for_the_client)
{
	tell_database(story, "main;Backend;Execute;" ROW_LOCK);
	const json_t *summary = story_json(story, "");
	const json_t *lock = place_of_kind(summary, "held_up", 0);
	assert_text(lock, "cause", "lock");
	assert_true(json_is_true(value_at(lock, "cause_guessed")));
	assert_text(lock, "where", "heap_update > LockTuple > ... > ProcSleep > WaitLatch > ...");
	assert_count(lock, "ns", 1200 * STORY_MS);
	assert_count(lock, "thread_count", 4);
	const json_t *client = place_of_kind(summary, "for_work", 0);
	assert_text(client, "where", "secure_read > WaitEventSetWait > epoll_wait");
	assert_count(client, "ns", 2400 * STORY_MS);
	assert_count(story_row(summary, "waiting.kinds", "kind", "idle"), "thread_count", 2);

	const char *text = story_text(story, "");
	assert_contains(text,
			"WHERE\n  Held up: 1.20 s (21.4%)\n  21.4%  1.20 s     40  lock?  db (4)");
	assert_contains(text, "  Idle: 2.00 s (35.7%) in 2 threads: db\n");
	assert_contains(text, "is a guess");
	assert_contains(text,
			"\nLikely bottleneck: waiting for a lock, which took 1.20 s (30.0% of ");
	assert_contains(strstr(text, "LockTuple"), "\nRunning: ");
	assert_contains(text, "record --wakers -- COMMAND");

	lock = place_of_kind(story_json(story, "--hide Lock|Sleep|Wait"), "held_up", 0);
	assert_text(lock, "cause", "lock");
	assert_text(lock, "where", "heap_update > app+0x40 > epoll_wait");
}

STORY_TEST(a_service_is_recorded_again_by_attaching)
{
	story_info(story, INFO_TARGET, "process");
	tell_database(story, "main;Backend;Execute;" ROW_LOCK);
	assert_contains(story_text(story, ""), "flamerec record --wakers -p PID ");
}

STORY_TEST(a_loaded_machine_does_not_hide_the_next_step_for_a_lock)
{
	story_info(story, INFO_SCHED, "stacks");
	story_thread(story, 101, "app");
	story_wait(story, 10, 101, TASK_RUNNABLE, "main;work");
	story_run(story, 70, 101);
	story_wait(story, 80, 101, TASK_SLEEPING, "main;log;" LOCK);
	story_end(story, 100);
	assert_unmeasured(story_json(story, ""), "bottleneck");
	assert_contains(story_text(story, ""), "# who holds the locks");
}

STORY_TEST(a_disk_is_no_bottleneck_beside_longer_sleeps)
{
	story_info(story, INFO_SCHED, "stacks");
	story_thread(story, 101, "app");
	story_wait(story, 10, 101, TASK_UNINTERRUPTIBLE, "main;save;libc:fsync");
	story_run(story, 40, 101);
	story_wait(story, 41, 101, TASK_SLEEPING, "main;pace;libc:nanosleep");
	story_end(story, 100);
	assert_unmeasured(story_json(story, ""), "bottleneck");
	assert_text(story_json(story, "--exclude pace"), "bottleneck.cause", "disk");
}

/* As in Redis, one thread does all the work, and those beside it must not make it look asleep. */
STORY_TEST(a_saturated_server_is_shown_running)
{
	story_info(story, INFO_SCHED, "stacks");
	story_thread(story, 100, "server");
	for (uint32_t i = 0; i < 9; i++) {
		char comm[16];
		(void)snprintf(comm, sizeof(comm), "housekeeper_%c", 'a' + i);
		story_thread(story, 101 + i, comm);
		story_wait(story, 0, 101 + i, TASK_SLEEPING, "next_job;" CONDITION);
	}
	story_samples(story, 0, 100, 90, "main;keysCommand");
	story_wait(story, 90, 100, TASK_SLEEPING, "main;log;" LOCK);
	story_end(story, 100);
	const json_t *summary = story_json(story, "");
	assert_unmeasured(summary, "bottleneck");
	assert_count(story_row(summary, "states", "state", "sleeping"), "ns", 910 * STORY_MS);
	const char *text = story_text(story, "");
	assert_contains(text,
			"Time of the busy thread, without 9 idle\n   90.0%   90.0 ms  running");
	assert_contains(strstr(text, "keysCommand"), "\nWaiting: ");
	assert_contains(text, "housekeeper_c, housekeeper_d, ...\n");
	assert_unmeasured(story_json(story, "--grep log"), "bottleneck");
}

STORY_TEST(go_threads_without_a_goroutine_wait_for_work)
{
	story_info(story, INFO_SCHED, "stacks");
	start_pool(story, 2, "go");
	story_wait(story, 5, 101, TASK_SLEEPING,
		   "runtime.stopm;runtime.mPark;runtime.notesleep;runtime.futex.abi0;k:do_futex");
	story_wait(story, 5, 102, TASK_SLEEPING, "runtime.sysmon;runtime.usleep;k:do_nanosleep");
	story_end(story, 10);
	assert_count(story_row(story_json(story, ""), "waiting.kinds", "kind", "for_work"), "ns",
		     10 * STORY_MS);
	assert_contains(story_text(story, ""), "A goroutine's waits");
}

STORY_TEST(waits_while_starting_up_do_not_make_a_housekeeper_busy)
{
	story_info(story, INFO_SCHED, "stacks");
	start_pool(story, 2, "t");
	story_samples(story, 0, 101, 100, "main;work");
	for (int i = 0; i < 10; i++) {
		story_wait(story, 10 * i, 102, TASK_SLEEPING,
			   i < 2 ? "await_start;" CONDITION : "tick;libc:nanosleep");
		story_run(story, 10 * i + 10, 102);
	}
	story_end(story, 100);
	assert_count(story_json(story, ""), "busy.idle_count", 1);
}

STORY_TEST(a_lock_holder_is_found_among_any_number_of_pairs_of_waiter_and_waker)
{
	enum {
		FIRST = 101,
		HOLDER = 150,
		WAITER,
		BUSY
	};
	story_info(story, INFO_SCHED, "stacks");
	story_info(story, INFO_WAKERS, "target");
	start_pool(story, BUSY - FIRST + 1, "t");
	story_samples(story, 0, BUSY, 100, "main;work");
	double ms = 0;
	for (uint32_t tid = FIRST; tid <= HOLDER; tid++)
		for (uint32_t waker = FIRST; waker <= HOLDER; waker++) {
			if (waker == tid)
				continue;
			story_wait(story, ms += 0.001, tid, TASK_SLEEPING, "next_job;" CONDITION);
			story_wake(story, ms += 0.001, tid, waker, "add_job");
			story_run(story, ms += 0.001, tid);
		}
	for (uint32_t tid = FIRST; tid <= HOLDER; tid++)
		story_wait(story, 10, tid, TASK_SLEEPING, "next_job;" CONDITION);
	story_wait(story, 10, WAITER, TASK_SLEEPING, "update;" LOCK);
	story_run(story, 9998, HOLDER);
	story_wake(story, 9999, WAITER, HOLDER, "update;" UNLOCK);
	story_run(story, 9999, WAITER);
	story_end(story, 10000);
	static const char *const flags[] = {"--view threads", "--view sched"};
	for (size_t i = 0; i < ARRAY_LENGTH(flags); i++) {
		const json_t *result = story_json(story, flags[i]);
		assert_true(json_is_true(
			value_at(story_row(result, "threads", "comm", "t48"), "idle")));
		assert_true(json_is_false(
			value_at(story_row(result, "threads", "comm", "t49"), "idle")));
	}
}

STORY_TEST(a_wait_in_the_middle_of_work_is_not_one_for_work)
{
	tell_database(story, "main;Backend;Execute;fetch_remote;" EPOLL);
	const json_t *summary = story_json(story, "");
	assert_text(place_of_kind(summary, "other", 0), "where",
		    "fetch_remote > WaitEventSetWait > epoll_wait");
	assert_count(story_row(summary, "waiting.kinds", "kind", "for_work"), "ns",
		     2400 * STORY_MS);
}

STORY_TEST(callers_make_separate_places_but_not_too_many)
{
	static const char *const callers[] = {"a", "b", "c", "d", "e"};
	story_info(story, INFO_SCHED, "stacks");
	story_thread(story, 101, "app");
	for (int i = 0; i < 5; i++) {
		char stack[128];
		(void)snprintf(stack, sizeof(stack), "main;%s;log;append;" LOCK, callers[i]);
		story_wait(story, 100 * i, 101, TASK_SLEEPING, stack);
		story_run(story, 100 * i + 50 - 10 * i, 101);
	}
	story_end(story, 500);
	const json_t *sched = story_json(story, "--view sched");
	assert_int_equal(json_array_size(value_at(sched, "places")), 4);
	assert_count(story_row(sched, "places", "where", "a > ... > append > pthread_mutex_lock"),
		     "ns", 50 * STORY_MS);
	assert_count(story_row(sched, "places", "where", "append > pthread_mutex_lock"), "ns",
		     30 * STORY_MS);
}

STORY_TEST(callers_names_say_what_a_general_wait_was_for)
{
	static const char *const cases[][2] = {
		{"lock", "f;LWLockAcquire;PGSemaphoreLock;libc:sem_wait"},
		{"lock", "f;<std::sys::sync::mutex::futex::Mutex>::lock_contended;libc:syscall"},
		{"lock", "f;runtime.lock2;runtime.futexsleep;runtime.futex.abi0;k:do_futex"},
		{"lock", "f;a.b.ReentrantLock.lock;a.b.Sync.acquire;Parker::park;" CONDITION},
		{"gil", "f;take_gil.constprop.0;libc:pthread_cond_timedwait"},
		{"gil", "f;_PyEval_EvalFrameDefault;0x60;libc:pthread_cond_timedwait"},
		{"poll", "f;_PyEval_EvalFrameDefault;0x70;libc:poll"},
		{"timer", "f;JavaThread::sleep;Event::park;libc:pthread_cond_timedwait"},
		{"timer", "f;take_lock;libc:nanosleep"},
		{"condition", "f;a.b.locks.LockSupport.park;Parker::park;" CONDITION},
		{"condition", "f;Queue::wait(std::unique_lock<std::mutex>&);" CONDITION},
		{"condition",
		 "f;lock_PyThread_acquire_lock;PyThread_acquire_lock_timed;libc:sem_wait"},
		{"condition", "f;<std::sync::Condvar>::wait;libc:syscall;k:do_futex"},
		{"condition", "f;ProcSleep;" CONDITION},
		{"poll", "with_lock;libc:poll"},
		{"poll", "f;read_block;clock_wait;libc:poll"},
		{"poll", "lock_table;talk;libc:poll"},
		{"disk", "f;lock_file;libc:fsync"},
	};
	story_info(story, INFO_SCHED, "stacks");
	start_pool(story, ARRAY_LENGTH(cases), "t");
	for (uint32_t i = 0; i < ARRAY_LENGTH(cases); i++)
		story_wait(story, 0, 101 + i, TASK_SLEEPING, cases[i][1]);
	story_end(story, 10);
	const json_t *sched = story_json(story, "--view sched --limit 0");
	for (uint32_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		char comm[16];
		(void)snprintf(comm, sizeof(comm), "t%u", i);
		assert_text(story_row(sched, "places", "comm", comm), "cause", cases[i][0]);
	}
}

/* Four workers sleep in turn while they hold a lock, and the first never has to queue for it. */
static void tell_turns(struct story *story, const char *queueing, const char *holding)
{
	story_info(story, INFO_SCHED, "stacks");
	start_pool(story, 4, "worker-");
	story_thread(story, 100, "main");
	story_thread(story, 110, "collector");
	story_wait(story, 0, 110, TASK_SLEEPING, "collect;Monitor::wait;" CONDITION);
	story_samples(story, 0, 100, 20, "main;start_up");
	for (uint32_t turn = 0; turn < 12; turn++) {
		for (uint32_t i = 0; i < 4; i++) {
			bool holds = i == turn % 4;
			story_wait(story, 100 * turn, 101 + i, TASK_SLEEPING,
				   holds || !i ? holding : queueing);
			story_run(story, 100 * turn + 100, 101 + i);
		}
	}
	story_end(story, 1200);
}

static size_t threads_left(struct story *story, const char *flags)
{
	char all_flags[128];
	(void)snprintf(all_flags, sizeof(all_flags), "--view threads %s", flags);
	return value_count_at(story_json(story, all_flags), "thread_count");
}

#define JAVA_SLEEP "run;JVM_Sleep;Event::park;libc:pthread_cond_timedwait"

STORY_TEST(workers_that_queue_for_a_monitor_are_one_row_and_not_idle)
{
	tell_turns(story, "run;ObjectMonitor::enter;Event::park;libc:pthread_cond_wait",
		   JAVA_SLEEP);
	const json_t *summary = story_json(story, "");
	const json_t *lock = place_of_kind(summary, "held_up", 0);
	assert_text(lock, "comm", "worker-*");
	assert_text(lock, "cause", "lock");
	assert_count(lock, "ns", 2700 * STORY_MS);
	assert_text(place_of_kind(summary, "other", 0), "cause", "timer");
	assert_count(story_row(summary, "waiting.places", "comm", "worker-1"), "ns",
		     900 * STORY_MS);
	assert_contains(story_text(story, ""), "in 1 thread: collector, in collect > ");
	assert_int_equal(threads_left(story, "--no-idle"), 5);
	assert_int_equal(threads_left(story, "--comm worker-*"), 4);
}

STORY_TEST(threads_that_take_turns_are_pointed_out_without_calling_it_a_lock)
{
	tell_turns(story, "run;0x50;" CONDITION, JAVA_SLEEP);
	const json_t *queue = place_of_kind(story_json(story, ""), "other", 0);
	assert_text(queue, "cause", "condition");
	assert_true(json_is_true(value_at(queue, "in_turns")));
	assert_contains(story_text(story, ""), "they take turns");
	assert_int_equal(threads_left(story, "--no-idle --comm main,worker-[123]"), 4);
}

STORY_TEST(turns_show_when_one_lock_is_reached_in_several_ways)
{
	story_info(story, INFO_SCHED, "stacks");
	start_pool(story, 4, "worker-");
	for (uint32_t turn = 0; turn < 12; turn++) {
		for (uint32_t i = 0; i < 4; i++) {
			if (i == turn % 4)
				continue;
			story_wait(story, 100 * turn, 101 + i, TASK_SLEEPING,
				   turn < 6 ? "post;park;" CONDITION : "save;park;" CONDITION);
			story_run(story, 100 * turn + 100, 101 + i);
		}
	}
	story_end(story, 1200);
	const json_t *summary = story_json(story, "");
	for (size_t i = 0; i < 2; i++)
		assert_true(json_is_true(value_at(place_of_kind(summary, "other", i), "in_turns")));
}

STORY_TEST(comm_takes_globs_and_brackets_as_they_are)
{
	story_info(story, INFO_SCHED, "stacks");
	start_pool(story, 12, "[io]-");
	story_thread(story, 200, "a[1]");
	story_thread(story, 201, "back\\slash");
	story_end(story, 10);
	assert_int_equal(threads_left(story, "--comm [io]-3"), 1);
	assert_int_equal(threads_left(story, "--comm [io]-*"), 12);
	assert_int_equal(threads_left(story, "--comm *-1?"), 2);
	assert_int_equal(threads_left(story, "--comm a[1],back\\slash"), 2);
	assert_int_equal(story_try(story, "--view threads --comm io*"), -ENODATA);
}

STORY_TEST(who_waits_for_whom_goes_by_place_and_comes_before_the_histograms)
{
	story_info(story, INFO_SCHED, "stacks");
	story_info(story, INFO_WAKERS, "all");
	start_pool(story, 3, "teller-");
	story_thread(story, 110, "auditor");
	for (uint32_t i = 0; i < 6; i++) {
		story_wait(story, 20 * i, 101 + i % 3, TASK_SLEEPING, "main;post;" LOCK);
		story_wake(story, 20 * i + 10, 101 + i % 3, 110,
			   i < 4 ? "main;save;" UNLOCK : "main;check;" UNLOCK);
		story_run(story, 20 * i + 11, 101 + i % 3);
	}
	story_end(story, 120);
	const json_t *sched = story_json(story, "--view sched");
	assert_int_equal(json_array_size(value_at(sched, "waker_places")), 2);
	const json_t *pair = story_element(sched, "waker_places", 0);
	assert_text(pair, "comm", "teller-*");
	assert_text(pair, "where", "post > pthread_mutex_lock");
	assert_count(pair, "ns", 40 * STORY_MS);
	const char *text = story_text(story, "--view sched");
	const char *waker = strstr(text, "woken by auditor in save > pthread_mutex_unlock\n");
	assert_non_null(waker);
	assert_contains(waker, "Run-queue latency");
}

STORY_TEST(min_wait_leaves_running_out_of_the_events)
{
	story_info(story, INFO_SCHED, "stacks");
	story_thread(story, 101, "a");
	story_wait(story, 100, 101, TASK_SLEEPING, "main;libc:nanosleep");
	story_run(story, 200, 101);
	story_end(story, 300);
	const json_t *events = story_json(story, "--view events --min-wait 50ms");
	assert_count(events, "event_count", 1);
	assert_text(story_element(events, "events", 0), "state", "sleeping");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORY(an_idle_pool_is_one_line),
		STORY(a_row_lock_is_told_from_a_wait_for_the_client),
		STORY(a_service_is_recorded_again_by_attaching),
		STORY(a_loaded_machine_does_not_hide_the_next_step_for_a_lock),
		STORY(a_disk_is_no_bottleneck_beside_longer_sleeps),
		STORY(a_saturated_server_is_shown_running),
		STORY(go_threads_without_a_goroutine_wait_for_work),
		STORY(waits_while_starting_up_do_not_make_a_housekeeper_busy),
		STORY(a_lock_holder_is_found_among_any_number_of_pairs_of_waiter_and_waker),
		STORY(a_wait_in_the_middle_of_work_is_not_one_for_work),
		STORY(callers_make_separate_places_but_not_too_many),
		STORY(callers_names_say_what_a_general_wait_was_for),
		STORY(workers_that_queue_for_a_monitor_are_one_row_and_not_idle),
		STORY(threads_that_take_turns_are_pointed_out_without_calling_it_a_lock),
		STORY(turns_show_when_one_lock_is_reached_in_several_ways),
		STORY(comm_takes_globs_and_brackets_as_they_are),
		STORY(who_waits_for_whom_goes_by_place_and_comes_before_the_histograms),
		STORY(min_wait_leaves_running_out_of_the_events),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
