/* The path view and the trace's track, on runs whose path is known. */
#include "event/info.h"
#include "tests/support/story.h"

#define WAIT4 "main;reap;libc:wait4"

static void start(struct story *story, double ms, uint32_t creator, uint32_t pid, const char *comm,
		  const char *line)
{
	story_send(story, ms,
		   (struct event){EVENT_TASK, pid,
				  .task = {TASK_FORKED, pid, creator, .comm = "make"}});
	story_run(story, ms, pid);
	story_send(story, ms,
		   (struct event){EVENT_TASK, pid, .task = {TASK_EXECUTED, pid, .comm = comm}});
	story_send(story, ms, (struct event){EVENT_ARGV, pid, .argv = {pid, .text = line}});
}

static void finish(struct story *story, double ms, uint32_t pid)
{
	story_send(story, ms, (struct event){EVENT_EXIT, .tid = pid});
}

static void write_build(struct story *story)
{
	story_info(story, INFO_SCHED, "stacks");
	story_info(story, INFO_ARGV, "on");
	start(story, 0, 0, 100, "make", "make -j2");
	start(story, 1, 100, 101, "cc1", "cc1 'slow\033[2J.c'");
	start(story, 1, 100, 102, "cc1", "cc1 beside.c");
	story_wait(story, 2, 100, TASK_SLEEPING, WAIT4);
	story_samples(story, 10, 101, 9, "main;optimize;libc:memcpy");
	story_samples(story, 20, 101, 2, "main;parse");
	finish(story, 500, 102);
	finish(story, 601, 101);
	story_run(story, 602, 100);
	start(story, 603, 100, 103, "fetch", "fetch it");
	story_wait(story, 604, 100, TASK_SLEEPING, "main;reap;libc:pselect");
	story_wait(story, 605, 103, TASK_SLEEPING, "main;ask;libc:recv");
	story_run(story, 995, 103);
	finish(story, 998, 103);
	story_run(story, 999, 100);
	finish(story, 1000, 100);
	story_end(story, 1000);
}

STORY_TEST(the_steps_meet_end_to_end_and_say_how_they_are_linked)
{
	write_build(story);
	const json_t *path = story_json(story, "--view path");
	uint64_t reached = 0;
	for (size_t i = 0; i < json_array_size(value_at(path, "steps")); i++) {
		assert_count(story_element(path, "steps", i), "start_ns", reached);
		reached += value_count_at(story_element(path, "steps", i), "duration_ns");
	}
	assert_int_equal(reached, 1000 * STORY_MS);
	assert_count(path, "duration_ns", reached);
	assert_count(path, "step_count", json_array_size(value_at(path, "steps")));
	assert_count(path, "hand_offs", 4);
	assert_count(path, "guessed_hand_offs", 1);
	assert_count(path, "unexplained.ns", 390 * STORY_MS);
	assert_text(path, "unexplained.flag", "--wakers");

	const json_t *compile = story_row(path, "steps", "thread.comm", "cc1");
	assert_count(compile, "duration_ns", 600 * STORY_MS);
	assert_text(compile, "state", "running");
	assert_text(compile, "where", "optimize");
	assert_text(compile, "hand_off", "fork");
	assert_int_equal(json_array_size(value_at(compile, "argv")), 2);
	const json_t *asking = story_row(path, "steps", "ended_by", "unexplained");
	assert_text(asking, "where", "ask > recv");
	assert_unmeasured(asking, "hand_off");
	assert_true(json_is_false(value_at(story_row(path, "steps", "cause", "child"), "guessed")));
	assert_true(json_is_true(value_at(story_row(path, "steps", "cause", "poll"), "guessed")));
}

STORY_TEST(the_text_names_commands_and_what_is_not_known)
{
	write_build(story);
	const char *text = story_text(story, "--critical-path");
	assert_contains(text, "Critical path: 1.00 s, with 4 hand-offs, ending at make/100");
	assert_contains(text, "[2J.c");
	assert_contains(text, ", in optimize");
	assert_contains(text, "fetch it, unexplained wait (network) in ask > recv");
	assert_contains(text, "39.0% of the critical path");
	assert_contains(text, "of which 1 guessed");
	assert_null(strstr(text, "beside.c"));
	assert_null(strchr(text, '\033'));
	assert_null(strstr(text, "--argv"));
	assert_int_equal(story_try(story, "--view path --off-cpu"), -EINVAL);
}

STORY_TEST(many_hand_offs_still_fit_a_screen)
{
	enum {
		ROUNDS = 20000
	};
	story_info(story, INFO_SCHED, "stacks");
	story_info(story, INFO_WAKERS, "target");
	story_thread(story, 100, "ping");
	story_thread(story, 101, "pong");
	story_wait(story, 0, 101, TASK_SLEEPING, "libc:read");
	double now = 0;
	for (uint32_t round = 0; round < ROUNDS; round++) {
		uint32_t from = 100 + round % 2, to = 101 - round % 2;
		/* Thirty turns are long, and each is longer than the one before. */
		now += round % 600 == 0 && round < 18000 ? 200 + round / 100.0 : 0.125;
		story_wake(story, now, to, from, "libc:write");
		story_wait(story, now, from, TASK_SLEEPING, "libc:read");
		story_run(story, now, to);
	}
	story_end(story, now + 1);
	const json_t *path = story_json(story, "--critical-path=100 --limit 2");
	assert_count(path, "hand_offs", ROUNDS);
	assert_int_equal(json_array_size(value_at(path, "outline")), 5);
	assert_count(story_element(path, "outline", 1), "duration_ns", 368 * STORY_MS);
	assert_count(story_element(path, "outline", 2), "legs", 599);
	assert_count(story_element(path, "outline", 3), "duration_ns", 374 * STORY_MS);
	size_t lines = 0;
	for (const char *at = story_text(story, "--critical-path=100"); (at = strchr(at, '\n'));
	     at++)
		lines++;
	assert_in_range(lines, 20, 45);
}

STORY_TEST(a_path_that_mostly_queues_says_so)
{
	story_info(story, INFO_SCHED, "stacks");
	story_thread(story, 100, "crowded");
	story_wait(story, 40, 100, TASK_RUNNABLE, "main");
	story_run(story, 100, 100);
	story_end(story, 100);
	assert_contains(story_text(story, "--view path"), "60% of the critical path is queueing");
	assert_null(strstr(story_text(story, "--view path --time 0,50ms"), "is queueing"));
}

static size_t count_stays(struct story *story, const char *flags)
{
	size_t count = 0;
	for (const char *at = story_text(story, flags); (at = strstr(at, "\"critical_path\""));
	     at++)
		count++;
	return count;
}

STORY_TEST(the_trace_marks_the_path_among_all_threads)
{
	write_build(story);
	assert_int_equal(count_stays(story, "--format trace"), 5);
	assert_contains(story->output, "\"name\":\"fetch it\",\"dur\":395000.0");
	assert_contains(story->output, "\"guessed\":true");
	assert_int_equal(count_stays(story, "--format trace --critical-path=101"), 2);
	assert_contains(story->output, "\"tid\":103");
	assert_int_equal(count_stays(story, "--format trace --comm fetch"), 1);
	assert_int_equal(count_stays(story, "--format trace --off-cpu"), 0);
}

STORY_TEST(a_trace_needs_no_temporary_file)
{
	enum {
		NAPS = 120000 /* more than the walk keeps in memory */
	};
	story_info(story, INFO_SCHED, "stacks");
	story_thread(story, 100, "napper");
	story_thread(story, 101, "other");
	for (uint32_t nap = 0; nap < NAPS; nap++) {
		story_wait(story, nap + 0.5, 100, TASK_SLEEPING, "libc:nanosleep");
		story_run(story, nap + 1, 100);
	}
	story_end(story, NAPS + 1);
	assert_int_equal(setenv("TMPDIR", "/dev/null", true), 0);
	assert_contains(story_text(story, "--format trace --time 0,2ms"),
			"the trace has no critical path: cannot use a temporary file");
	assert_contains(story->output, "\"name\":\"sleeping\"");
	assert_true(story_try(story, "--format trace --time 0,2ms --critical-path") < 0);
	assert_int_equal(unsetenv("TMPDIR"), 0);
}

STORY_TEST(the_weight_serves_the_other_views)
{
	write_build(story);
	const json_t *top = story_json(story, "--view top --critical-path");
	assert_text(top, "weight.kind", "critical-path");
	assert_count(top, "weight.total_ns", 1000 * STORY_MS);
	assert_contains(story_text(story, "--function recv --critical-path"), "ask");
	assert_contains(story_text(story, "--format svg --critical-path"), "Critical path");
	/* A view that takes no weight is not cut down to the path. */
	const json_t *threads = story_json(story, "--view threads --critical-path");
	assert_int_equal(json_array_size(value_at(threads, "threads")), 4);
}

STORY_TEST(the_path_of_a_filtered_copy_is_in_doubt)
{
	write_build(story);
	story_keep_only(story, "--min-wait 500ms");
	const json_t *path = story_json(story, "--view path");
	assert_contains(json_string_value(story_element(path, "warnings", 0)), "filtered copy");
	assert_true(value_count_at(path, "unexplained.ns") > 0);
	assert_unmeasured(value_at(path, "unexplained"), "flag");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORY(the_steps_meet_end_to_end_and_say_how_they_are_linked),
		STORY(the_text_names_commands_and_what_is_not_known),
		STORY(many_hand_offs_still_fit_a_screen),
		STORY(a_path_that_mostly_queues_says_so),
		STORY(the_trace_marks_the_path_among_all_threads),
		STORY(a_trace_needs_no_temporary_file),
		STORY(the_weight_serves_the_other_views),
		STORY(the_path_of_a_filtered_copy_is_in_doubt),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
