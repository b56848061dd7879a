#include "base/hash.h"
#include "base/units.h"
#include "base/vector.h"
#include "event/info.h"
#include "sched/tracker.h"
#include "tests/support/unit.h"

enum {
	TID = 7,
	SEEDS = 2000,
	STEPS = 200,
};

struct life {
	uint64_t start;
	uint64_t reached;
	uint64_t time[TASK_STATE_COUNT];
};

struct bench {
	struct sched_tracker *tracker;
	VECTOR(struct life) lives;
	VECTOR(struct sched_interval) intervals; /* those that have a length */
	uint64_t random;
};

static int number_thread(void *context, const struct event *event, uint32_t *thread,
			 struct error *error UNUSED)
{
	struct bench *bench = context;
	*thread = (uint32_t)bench->lives.count;
	return vector_append(&bench->lives,
			     (struct life){.start = event->time, .reached = event->time});
}

/* Whatever the test, each interval must begin where the thread's last one ended. */
static int take_interval(void *context, struct sched_interval *interval, struct error *error UNUSED)
{
	struct bench *bench = context;
	struct life *life = &bench->lives.items[interval->thread];
	assert_int_equal(interval->start, life->reached);
	assert_true(interval->end >= interval->start);
	assert_true(sched_is_wait(interval->state) || !interval->stack);
	life->reached = interval->end;
	life->time[interval->state] += interval->end - interval->start;
	return interval->end > interval->start ? vector_append(&bench->intervals, *interval) : 0;
}

static uint32_t push(struct bench *bench, struct event event)
{
	struct error error = {0};
	uint32_t thread = SCHED_NO_THREAD;
	assert_ok(sched_tracker_push(bench->tracker, &event, &thread, &error), &error);
	return thread;
}

static void bench_init(struct bench *bench)
{
	bench->tracker =
		sched_tracker_create(&(struct sched_listener){number_thread, take_interval, bench});
	assert_non_null(bench->tracker);
	push(bench, (struct event){.type = EVENT_INFO, .info = {INFO_SCHED, "stacks"}});
}

static void bench_deinit(struct bench *bench)
{
	sched_tracker_destroy(bench->tracker);
	vector_deinit(&bench->lives);
	vector_deinit(&bench->intervals);
}

#define BENCH(name)                                    \
	CLEANUP(bench_deinit) struct bench name = {0}; \
	bench_init(&name)

static void finish(struct bench *bench, uint64_t time)
{
	struct error error = {0};
	assert_ok(sched_tracker_finish(bench->tracker, time, &error), &error);
}

static struct event task(uint64_t time, enum task_reason reason, enum task_state state)
{
	return (struct event){EVENT_TASK, TID, 0, time, .task = {reason, TID, .now.state = state}};
}

static struct event in(uint64_t time, uint32_t cpu)
{
	return (struct event){.type = EVENT_SWITCH_IN, .tid = TID, .cpu = cpu, .time = time};
}

static struct event out(uint64_t time, uint32_t cpu, enum task_state state)
{
	return (struct event){EVENT_SWITCH_OUT, TID, cpu, time, .wait = {state, WAIT_AT_SWITCH, 5}};
}

static struct event woken(uint64_t time)
{
	return (struct event){EVENT_WAKE, TID, 0, time,
			      .wake = {.kind = WAKER_INTERRUPT, .stack = 9}};
}

static struct event loss(uint64_t since, uint64_t until, uint32_t cpu)
{
	return (struct event){EVENT_LOSS, 0, cpu, until,
			      .loss = {LOSS_TIMING, since, until, 1, false}};
}

/* Plays the events and ends at 100. `expected` is each interval's state and end. */
static void play(struct bench *bench, const struct event *events, size_t count,
		 const char *expected)
{
	char text[512] = "";
	size_t size = 0;
	for (size_t i = 0; i < count; i++)
		push(bench, events[i]);
	finish(bench, 100);
	vector_for_each(interval, &bench->intervals)
		size += (size_t)snprintf(text + size, sizeof(text) - size, "%s%s %u",
					 size ? ", " : "", task_state_name(interval->state),
					 (unsigned)interval->end);
	assert_string_equal(text, expected);
}

#define PLAY(bench, expected, ...)                                     \
	do {                                                           \
		const struct event events_[] = {__VA_ARGS__};          \
		play(bench, events_, ARRAY_LENGTH(events_), expected); \
	} while (0)

#define EXPECT(...)                         \
	do {                                \
		BENCH(bench_);              \
		PLAY(&bench_, __VA_ARGS__); \
	} while (0)

TEST(a_wake_up_splits_a_wait)
{
	BENCH(bench);
	PLAY(&bench, "runnable 5, running 10, sleeping 40, runnable 50, running 100",
	     task(0, TASK_FORKED, 0), in(5, 0), woken(7), out(10, 0, TASK_SLEEPING), woken(40),
	     woken(45), in(50, 3));
	const struct sched_interval *all = bench.intervals.items;
	assert_int_equal(all[0].cause, SCHED_FORKED);
	assert_int_equal(all[2].waker.stack, 9);
	assert_int_equal(all[3].cause, SCHED_WOKEN);
	assert_int_equal(all[3].stack, 5);
	assert_int_equal(all[3].cpu, 3);
	assert_true(all[4].migrated && all[4].unfinished);
	assert_false(all[1].migrated || all[1].unfinished);
}

TEST(a_snapshot_replaces_the_stack_that_was_cut_at_the_switch)
{
	BENCH(bench);
	struct event snapshot = {EVENT_WAIT_STACK, TID, EVENT_NO_CPU, 20,
				 .wait = {TASK_SLEEPING, WAIT_SNAPSHOT, 6}};
	PLAY(&bench, "runnable 5, running 10, sleeping 100", task(0, TASK_FORKED, 0), in(5, 0),
	     out(10, 0, TASK_SLEEPING), snapshot);
	assert_int_equal(bench.intervals.items[2].stack, 6);
	assert_int_equal(bench.intervals.items[2].origin, WAIT_SNAPSHOT);
}

TEST(the_first_event_shows_what_came_before)
{
	struct event sample = {.type = EVENT_SAMPLE, .tid = TID, .time = 30};
	EXPECT("blocked 30, running 100", task(0, TASK_PRESENT, TASK_UNKNOWN), in(30, 0));
	EXPECT("running 30, stopped 100", task(0, TASK_PRESENT, TASK_UNKNOWN),
	       out(30, 0, TASK_STOPPED));
	EXPECT("runnable 30, running 100", task(0, TASK_PRESENT, TASK_RUNNING), in(30, 0));
	EXPECT("running 30, running 100", task(0, TASK_PRESENT, TASK_RUNNABLE), sample);
	EXPECT("unknown 100", task(0, TASK_PRESENT, TASK_UNKNOWN));
	EXPECT("", task(0, TASK_OUTSIDE, 0), woken(10));
}

TEST(contradictions_and_losses_are_unknown)
{
	EXPECT("unknown 30, running 100", in(0, 0), in(30, 0));
	EXPECT("unknown 30, sleeping 100", out(0, 0, TASK_SLEEPING), out(30, 0, TASK_SLEEPING));
	EXPECT("sleeping 20, unknown 40, blocked 60, running 100", out(0, 0, TASK_SLEEPING),
	       loss(20, 40, 1), in(60, 0));
	EXPECT("sleeping 20, unknown 40, unknown 100", out(0, 0, TASK_SLEEPING), loss(20, 40, 1));
	EXPECT("running 20, unknown 40, running 60, sleeping 100", in(0, 0), loss(20, 40, 0),
	       out(60, 0, TASK_SLEEPING));
	/* Its own CPU's ring would have shown it leaving. */
	EXPECT("running 60, sleeping 100", in(0, 0), loss(20, 40, 1), out(60, 0, TASK_SLEEPING));
	/* The tid is used again, and no exit was seen. */
	EXPECT("unknown 50, runnable 100", out(0, 0, TASK_SLEEPING), task(50, TASK_FORKED, 0));
}

TEST(a_thread_that_calls_exec_takes_over_its_leaders_tid)
{
	struct event second = task(0, TASK_PRESENT, TASK_RUNNING);
	struct event leader_ends = {.type = EVENT_EXIT, .tid = TID, .time = 20};
	second.tid = TID + 1;
	EXPECT("running 20, running 30, running 100", task(0, TASK_PRESENT, TASK_RUNNING), second,
	       leader_ends, task(30, TASK_EXECUTED, 0));
}

#define EXPECT_WITH_UNWATCHED_CPUS(...)                                 \
	do {                                                            \
		BENCH(bench_);                                          \
		sched_tracker_set_unwatched_cpus(bench_.tracker, true); \
		PLAY(&bench_, __VA_ARGS__);                             \
	} while (0)

TEST(only_a_switch_or_a_sample_proves_running_if_some_cpus_are_unwatched)
{
	struct event exec = task(30, TASK_EXECUTED, 0);
	struct event sample = {.type = EVENT_SAMPLE, .tid = TID, .time = 50};
	struct event end = {.type = EVENT_EXIT, .tid = TID, .time = 90};
	EXPECT_WITH_UNWATCHED_CPUS("running 10, unknown 30, unknown 90", in(0, 0),
				   out(10, 0, TASK_RUNNABLE), exec, end);
	EXPECT_WITH_UNWATCHED_CPUS("unknown 100", task(0, TASK_PRESENT, TASK_RUNNING));
	EXPECT_WITH_UNWATCHED_CPUS("unknown 90", task(0, TASK_PRESENT, TASK_SLEEPING), end);
	EXPECT_WITH_UNWATCHED_CPUS("running 30, running 90", in(0, 0), exec, end);
	EXPECT_WITH_UNWATCHED_CPUS("running 50, running 90", exec, sample, end);
	EXPECT_WITH_UNWATCHED_CPUS("running 50, sleeping 100", exec, out(50, 0, TASK_SLEEPING));
}

static uint32_t below(struct bench *bench, uint32_t limit)
{
	return (uint32_t)(hash_u64(hash_u64(bench->random++)) % limit);
}

static struct event random_event(struct bench *bench, uint64_t now)
{
	static const enum event_type types[] = {
		EVENT_TASK,	  EVENT_EXIT,	   EVENT_SAMPLE,    EVENT_SWITCH_OUT,
		EVENT_SWITCH_OUT, EVENT_SWITCH_IN, EVENT_SWITCH_IN, EVENT_WAIT_STACK,
		EVENT_WAKE,	  EVENT_LOSS,
	};
	struct event event = {.type = types[below(bench, ARRAY_LENGTH(types))]};
	struct event_wait wait = {.state = below(bench, TASK_STATE_COUNT)};
	wait.stack = below(bench, 3);
	event.tid = 1 + below(bench, 3);
	event.cpu = below(bench, 2);
	event.time = now - below(bench, 30);
	if (event.type == EVENT_TASK)
		event.task =
			(struct event_task){below(bench, TASK_OUTSIDE), event.tid, .now = wait};
	else if (event.type == EVENT_LOSS)
		event.loss = (struct event_loss){.kind = wait.state % LOSS_KIND_COUNT,
						 .since = now - below(bench, 200),
						 .until = now};
	else if (event.type == EVENT_WAKE)
		event.wake.tid = below(bench, 4);
	else if (event.type != EVENT_SAMPLE)
		event.wait = wait;
	return event;
}

static uint64_t sum_of_states(const struct life *life)
{
	uint64_t sum = 0;
	for (size_t state = 0; state < TASK_STATE_COUNT; state++)
		sum += life->time[state];
	return sum;
}

/* Times step backwards too, so the end of a life is known only to within that step. */
TEST(states_add_up_to_the_observed_life_for_any_order_of_events)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		BENCH(bench);
		uint64_t ends[STEPS] = {0};
		uint32_t holders[4] = {SCHED_NO_THREAD, SCHED_NO_THREAD, SCHED_NO_THREAD,
				       SCHED_NO_THREAD};
		uint64_t now = 1000;
		bench.random = seed << 32;
		for (unsigned step = 0; step < STEPS; step++) {
			now += below(&bench, 50);
			struct event event = random_event(&bench, now);
			uint32_t thread = push(&bench, event);
			uint32_t before = holders[event.tid];
			if (thread == SCHED_NO_THREAD)
				continue;
			if (before != SCHED_NO_THREAD && !ends[before] &&
			    (before != thread || event.type == EVENT_EXIT))
				ends[before] = event.time;
			holders[event.tid] = thread;
		}
		finish(&bench, now);
		for (size_t i = 0; i < bench.lives.count; i++) {
			const struct life *life = &bench.lives.items[i];
			uint64_t end = ends[i] ? ends[i] : now;
			assert_int_equal(sum_of_states(life), life->reached - life->start);
			assert_in_range(life->reached, end, MIN(end + 29, now));
		}
	}
}

/* One thread's true life, with a stretch of it dropped and announced as a loss. */
static void play_with_a_loss(struct bench *bench, enum task_state *truth, uint64_t length)
{
	uint64_t since = 1 + below(bench, (uint32_t)length / 2);
	uint64_t until = since + below(bench, (uint32_t)length / 2);
	enum task_state state = TASK_RUNNABLE;
	push(bench, task(0, TASK_FORKED, 0));
	for (uint64_t time = 0; time < length; time++) {
		if (time == until)
			push(bench, loss(since, until, EVENT_NO_CPU));
		if (below(bench, 8) == 0) {
			struct event event = state == TASK_SLEEPING ? woken(time) : in(time, 0);
			enum task_state next =
				state == TASK_SLEEPING ? TASK_RUNNABLE : TASK_RUNNING;
			if (state == TASK_RUNNING) {
				next = below(bench, 2) ? TASK_SLEEPING : TASK_RUNNABLE;
				event = out(time, 0, next);
			}
			state = next;
			if (time < since || time >= until)
				push(bench, event);
		}
		truth[time] = state;
	}
	finish(bench, length);
}

TEST(a_loss_never_invents_a_state)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		BENCH(bench);
		enum task_state truth[STEPS];
		bench.random = seed << 32;
		play_with_a_loss(&bench, truth, STEPS);
		assert_int_equal(sum_of_states(bench.lives.items), STEPS);
		vector_for_each(interval, &bench.intervals)
			for (uint64_t time = interval->start; time < interval->end; time++)
				if (interval->state == TASK_BLOCKED)
					assert_true(sched_is_wait(truth[time]));
				else if (interval->state != TASK_UNKNOWN)
					assert_int_equal(interval->state, truth[time]);
	}
}

TEST(threads_that_have_ended_are_forgotten)
{
	CLEANUP(bench_deinit) struct bench bench = {0};
	bench_init(&bench);
	for (uint32_t tid = 1; tid <= 100; tid++) {
		push(&bench, (struct event){.type = EVENT_SWITCH_IN, .tid = tid, .time = tid});
		if (tid % 10)
			push(&bench, (struct event){.type = EVENT_EXIT, .tid = tid, .time = tid});
	}
	assert_int_equal(sched_tracker_forget_ended(bench.tracker, 2 * NS_PER_S), 0);
	for (uint32_t tid = 1; tid <= 100; tid++)
		assert_int_equal(push(&bench, (struct event){.type = EVENT_TASK_TIMES, .tid = tid}),
				 tid % 10 ? SCHED_NO_THREAD : tid - 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_wake_up_splits_a_wait),
		cmocka_unit_test(a_snapshot_replaces_the_stack_that_was_cut_at_the_switch),
		cmocka_unit_test(the_first_event_shows_what_came_before),
		cmocka_unit_test(contradictions_and_losses_are_unknown),
		cmocka_unit_test(a_thread_that_calls_exec_takes_over_its_leaders_tid),
		cmocka_unit_test(
			only_a_switch_or_a_sample_proves_running_if_some_cpus_are_unwatched),
		cmocka_unit_test(states_add_up_to_the_observed_life_for_any_order_of_events),
		cmocka_unit_test(a_loss_never_invents_a_state),
		cmocka_unit_test(threads_that_have_ended_are_forgotten),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
