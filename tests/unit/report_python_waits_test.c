/* The causes and places of Python's waits, and who held the GIL. */
#include "event/info.h"
#include "tests/support/story.h"

/* The spare module is the interpreter. A number is a function of a stripped build. */
#define EVAL "spare:_PyEval_EvalFrameDefault;"
#define IN(function) EVAL "py:" function "@/app/a.py;"
#define LIB(function, file) "py:" function "@/usr/lib/python3.10/" file ".py;"
#define LOCK "spare:0x100;spare:PyThread_acquire_lock_timed;"
#define TAKE_GIL "spare:0x200;libc:pthread_cond_timedwait"
#define DROP_GIL "spare:0x300;libc:pthread_cond_signal"

static void begin(struct story *story, uint32_t threads)
{
	story_info(story, INFO_SCHED, "stacks");
	story_python(story, "/usr/bin/python3.10");
	for (uint32_t tid = 1; tid <= threads; tid++) {
		char comm[16];
		(void)snprintf(comm, sizeof(comm), "t%u", tid);
		story_thread(story, tid, comm);
	}
}

STORY_TEST(each_wait_has_its_cause_and_the_users_function)
{
	static const struct {
		const char *cause, *where, *stack;
		bool guessed;
	} cases[] = {
		{"gil", "f (a.py)", IN("f") TAKE_GIL, false},
		{"gil", "f (a.py)", IN("f") TAKE_GIL ";libc:0x10;k:futex_wait", false},
		{"gil", "f (a.py) > Lock.wait (threading.py)",
		 IN("f") LIB("Lock.wait", "threading") "spare:PyEval_RestoreThread;spare:take_gil;"
						       "libc:pthread_cond_timedwait",
		 false},
		{"condition", "f (a.py) > pool_wait", IN("f") "pool_wait;libc:pthread_cond_wait",
		 false},
		{"lock", "__init__ (a.py)", IN("__init__") LOCK "libc:sem_wait", false},
		{"lock", "f (a.py)", IN("f") LOCK "libc:0x10", false},
		{"lock", "f (a.py)", IN("f") "spare:0x100;spare:_PyParkingLot_Park;libc:0x10",
		 true},
		{"condition", "f (a.py) > Queue.get (queue.py)",
		 IN("f") LIB("Queue.get", "queue") LIB("Condition.wait", "threading") LOCK
		 "libc:0x10;k:futex_wait",
		 false},
		{"condition", "Timer.run (threading.py) > Event.wait (threading.py)",
		 EVAL LIB("Timer.run", "threading") LIB("Event.wait", "threading")
			 LIB("Condition.wait", "threading") LOCK "libc:sem_wait",
		 false},
		{"condition", "_worker (thread.py)",
		 EVAL LIB("_worker", "concurrent/futures/thread") LOCK "libc:sem_wait", false},
		{"condition", "worker (pool.py) > get (queues.py)",
		 IN("f") LIB("_bootstrap", "multiprocessing/process")
			 LIB("worker", "multiprocessing/pool") LIB("get", "multiprocessing/queues")
				 LIB("__enter__",
				     "multiprocessing/synchronize") "spare:0x400;libc:sem_wait",
		 false},
		{"child", "f (a.py) > join (threading.py)",
		 IN("f") LIB("join", "threading") LIB("_wait_for_tstate_lock", "threading") LOCK
		 "libc:sem_wait",
		 false},
		{"child", "f (a.py) > run (subprocess.py) > ... > poll",
		 IN("f") LIB("run", "subprocess") LIB("communicate", "subprocess")
			 LIB("select", "selectors") "spare:0x400;libc:poll",
		 false},
		{"timer", "select (a.py) > select", IN("select") "spare:time_sleep;libc:select",
		 false},
		{"timer", "f (a.py) > select", IN("f") "spare:0x400;libc:select", true},
		{"network", "f (a.py) > readinto (socket.py) > poll",
		 IN("f") LIB("readinto", "socket") "spare:0x400;libc:poll", false},
		{"network", "f (a.py) > poll", IN("f") "spare:0x400;libc:poll", true},
		{"poll", "f (a.py) > select (selectors.py) > poll",
		 IN("f") LIB("select", "selectors") "spare:0x400;libc:poll", false},
		{"timer", "lock (a.py) > clock_nanosleep",
		 IN("lock") "spare:0x400;libc:clock_nanosleep", false},
	};
	begin(story, ARRAY_LENGTH(cases));
	for (uint32_t i = 0; i < ARRAY_LENGTH(cases); i++)
		story_wait(story, 0, 1 + i, TASK_SLEEPING, cases[i].stack);
	story_end(story, 10);
	for (int shows = 0; shows < 2; shows++) {
		const json_t *sched =
			story_json(story, shows ? "--view sched --limit 0 --runtime-frames show"
						: "--view sched --limit 0");
		for (uint32_t i = 0; i < ARRAY_LENGTH(cases); i++) {
			char comm[16];
			(void)snprintf(comm, sizeof(comm), "t%u", 1 + i);
			const json_t *row = story_row(sched, "places", "comm", comm);
			assert_text(row, "where", cases[i].where);
			assert_text(row, "cause", cases[i].cause);
			assert_int_equal(json_is_true(value_at(row, "cause_guessed")),
					 cases[i].guessed);
		}
	}
}

/* Its timer wakes a thread that wants the GIL, and it goes on waiting. */
static void time_out(struct story *story, uint32_t tid, double ms)
{
	story_wake(story, ms, tid, 0, "k:hrtimer_wakeup");
	story_run(story, ms, tid);
	story_wait(story, ms, tid, TASK_SLEEPING, IN("serve") TAKE_GIL);
}

/* One thread keeps the GIL for 102 ms. The first of two that wait then has it for only 1 ms. */
static void tell_hog(struct story *story, bool with_wakers)
{
	begin(story, 3);
	story_wait(story, 0, 2, TASK_SLEEPING, IN("serve") TAKE_GIL);
	story_wait(story, 0, 3, TASK_SLEEPING, IN("serve") TAKE_GIL);
	for (int ms = 0; ms < 100; ms += 5) {
		story_samples(story, ms, 1, 5, IN("hog") "spare:0x500");
		for (uint32_t tid = 2; with_wakers && tid <= 3; tid++)
			time_out(story, tid, ms + 5);
	}
	if (with_wakers)
		story_wake(story, 102, 2, 1, IN("hog") DROP_GIL);
	story_run(story, 102, 2);
	if (with_wakers)
		story_wake(story, 103, 3, 2, IN("serve") DROP_GIL);
	story_run(story, 103, 3);
	story_end(story, 104);
}

STORY_TEST(the_holder_of_the_gil_gets_all_the_waiting_before_its_hand_over)
{
	story_info(story, INFO_WAKERS, "yes");
	tell_hog(story, true);
	assert_contains(story_text(story, ""), "--view sched");
	assert_contains(story->output, "# who held the GIL");
	const json_t *sched = story_json(story, "--view sched --limit 0");
	const json_t *first = story_element(sched, "gil_holders", 0);
	assert_text(first, "where", "hog (a.py)");
	assert_text(first, "comm", "t1");
	assert_count(first, "ns", 204 * STORY_MS);
	assert_count(story_row(sched, "gil_holders", "where", "serve (a.py)"), "ns", STORY_MS);
	assert_text(story_element(sched, "waker_places", 0), "waker.kind", "task");
	assert_contains(story_text(story, "--view sched"),
			" in serve (a.py) > pthread_cond_timedwait");
	assert_null(strstr(story->output, "serve (a.py) > serve (a.py)"));
}

STORY_TEST(the_summary_explains_the_gil)
{
	tell_hog(story, false);
	const json_t *summary = story_json(story, "");
	assert_text(summary, "bottleneck.cause", "gil");
	assert_count(summary, "waiting.gil.ns", 205 * STORY_MS);
	assert_contains(story_text(story, ""), "Likely bottleneck: waiting for Python's GIL");
	assert_contains(story->output, "more threads will not help");
	assert_contains(story->output, "flamerec record --wakers");
	assert_null(strstr(story->output, "await"));
	assert_unmeasured(story_json(story, "--view sched"), "gil_holders");
}

#define LOOP           \
	IN("<module>") \
	LIB("run_forever", "asyncio/base_events") LIB("_run_once", "asyncio/base_events")

STORY_TEST(a_blocking_call_in_a_handler_is_told_from_the_loops_own_wait)
{
	begin(story, 1);
	for (int ms = 0; ms < 100; ms += 20) {
		story_wait(story, ms, 1, TASK_SLEEPING,
			   LOOP LIB("select", "selectors") "spare:0x400;libc:epoll_wait");
		story_run(story, ms + 5, 1);
		story_wait(story, ms + 6, 1, TASK_SLEEPING,
			   LOOP LIB("_run", "asyncio/events")
				   IN("handle") "spare:0x400;libc:nanosleep");
		story_run(story, ms + 19, 1);
	}
	story_end(story, 100);
	const json_t *summary = story_json(story, "");
	const json_t *other = story_row(summary, "waiting.kinds", "kind", "other");
	assert_count(story_row(other, "places", "where", "handle (a.py) > nanosleep"), "ns",
		     65 * STORY_MS);
	assert_count(story_row(summary, "waiting.kinds", "kind", "for_work"), "ns", 25 * STORY_MS);
	assert_true(json_is_true(value_at(summary, "waiting.has_event_loop")));
	assert_contains(story_text(story, ""), "an await is not a thread's wait");
}

STORY_TEST(a_stall_is_named_by_the_users_function)
{
	begin(story, 1);
	for (int ms = 0; ms < 400; ms += 2) {
		story_wait(story, ms + 0.1, 1, TASK_SLEEPING,
			   LOOP LIB("select", "selectors") "spare:0x400;libc:epoll_wait");
		story_run(story, ms + 2, 1);
		if (ms != 200)
			continue;
		story_samples(story, ms + 2, 1, 100,
			      LOOP "task_step;" IN("handle") "py:render@/app/a.py;" LIB(
				      "dumps", "json/__init__") LIB("encode", "json/encoder")
				      LIB("iterencode", "json/encoder") "0x40");
		ms += 100;
	}
	story_end(story, 401);
	assert_text(story_element(story_json(story, "--view stalls"), "stalls", 0), "where",
		    "handle (a.py) > render (a.py) > dumps (__init__.py)");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORY(each_wait_has_its_cause_and_the_users_function),
		STORY(the_holder_of_the_gil_gets_all_the_waiting_before_its_hand_over),
		STORY(the_summary_explains_the_gil),
		STORY(a_blocking_call_in_a_handler_is_told_from_the_loops_own_wait),
		STORY(a_stall_is_named_by_the_users_function),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
