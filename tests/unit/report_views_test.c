#include "event/info.h"
#include "tests/support/story.h"

/* 100 samples, with direct and mutual recursion. */
static void tell_recursion(struct story *story)
{
	story_thread(story, 100, "app");
	story_samples(story, 0, 100, 50, "main;walk;walk;walk;leaf");
	story_samples(story, 50, 100, 20, "main;walk;visit;walk;visit");
	story_samples(story, 70, 100, 20, "main;leaf");
	story_samples(story, 90, 100, 10, "main;libc:0x1000;libc:0x2000");
	story_end(story, 100);
}

static const json_t *function(const json_t *result, const char *name)
{
	return story_row(result, "functions", "name", name);
}

STORY_TEST(top_counts_recursion_once)
{
	tell_recursion(story);
	const json_t *top = story_json(story, "--view top");
	assert_count(top, "weight.total", 100);
	assert_text(json_array_get(value_at(top, "functions"), 0), "name", "leaf");
	assert_count(function(top, "leaf"), "self", 70);
	assert_count(function(top, "leaf"), "self_ns", 70 * STORY_MS);
	assert_count(function(top, "walk"), "self", 0);
	assert_count(function(top, "walk"), "total", 70);
	assert_count(function(top, "visit"), "self", 20);
	assert_count(function(top, "visit"), "total", 20);
	assert_count(function(top, "main"), "total", 100);
}

STORY_TEST(a_shortened_list_says_so)
{
	tell_recursion(story);
	assert_string_equal(story_text(story, "--view top --limit 2"),
			    "Running: 100 samples of cpu-clock (100 ms)\n"
			    "   SELF     TIME  TOTAL     TIME  MODULE  FUNCTION\n"
			    "  70.0%  70.0 ms  70.0%  70.0 ms  app     leaf\n"
			    "  20.0%  20.0 ms  20.0%  20.0 ms  app     visit\n"
			    "  (4 more; --limit 0 shows all)\n");
}

/* 35 of 2,264 is 1.546%, and 1 of 2,264 is 0.044%. */
STORY_TEST(a_share_is_rounded_once)
{
	story_thread(story, 100, "app");
	story_samples(story, 0, 100, 35, "rare");
	story_samples(story, 35, 100, 1, "speck");
	story_samples(story, 36, 100, 2228, "usual");
	story_end(story, 2264);
	const char *text = story_text(story, "--view top");
	assert_non_null(strstr(text, " 1.5%  35.0 ms "));
	assert_non_null(strstr(text, " <0.1%  1.00 ms "));
	assert_non_null(
		strstr(story_text(story, "--view top --format json"), "\"self_percent\": 1.55,"));
}

STORY_TEST(callers_count_each_call_once_a_stack)
{
	tell_recursion(story);
	const json_t *walk = function(story_json(story, "--function walk"), "walk");
	assert_count(story_row(walk, "callers", "name", "main"), "weight", 70);
	assert_count(story_row(walk, "callers", "name", "walk"), "weight", 50);
	assert_count(story_row(walk, "callers", "name", "visit"), "weight", 20);
	assert_count(story_row(walk, "callees", "name", "visit"), "weight", 20);
	assert_count(story_row(walk, "callees", "name", "leaf"), "weight", 50);
}

STORY_TEST(a_whole_name_wins_over_a_part)
{
	story_thread(story, 100, "app");
	story_samples(story, 0, 100, 5, "main;read_all;read");
	story_end(story, 5);
	assert_count(story_json(story, "--function read"), "function_count", 1);
	assert_count(story_json(story, "--function rea"), "function_count", 2);
	assert_int_equal(story_try(story, "--function write"), -ENODATA);
	assert_contains(story->error.message, "--view top");
}

STORY_TEST(a_wait_is_charged_outside_the_kernel)
{
	story_info(story, INFO_SCHED, "stacks");
	story_thread(story, 100, "app");
	story_wait(story, 10, 100, TASK_SLEEPING, "main;libc:read;k:pipe_read;k:schedule");
	story_run(story, 40, 100);
	story_end(story, 50);
	const json_t *top = story_json(story, "--view top --off-cpu");
	assert_count(function(top, "read"), "self", 30000);
	assert_count(function(top, "[sleeping]"), "self", 0);
	assert_count(function(top, "[sleeping]"), "total", 30000);
}

STORY_TEST(what_was_not_measured_is_not_zero)
{
	tell_recursion(story);
	const json_t *thread =
		story_row(story_json(story, "--view threads"), "threads", "comm", "app");
	assert_count(thread, "samples", 100);
	static const char *const keys[] = {"life_ns",  "running_ns", "waiting_ns", "sleeping_ns",
					   "switches", "migrations", "schedstat",  "starved"};
	for (size_t i = 0; i < ARRAY_LENGTH(keys); i++)
		assert_unmeasured(thread, keys[i]);
	assert_contains(story_text(story, "--view threads"), "-        -        -  app\n");
	const json_t *summary = story_json(story, "");
	assert_unmeasured(summary, "states");
	assert_unmeasured(summary, "waiting");
}

STORY_TEST(every_empty_result_fails)
{
	static const char *const views[] = {"summary", "top",	 "callers",   "threads",
					    "sched",   "stalls", "processes", "events"};
	tell_recursion(story);
	for (size_t i = 0; i < ARRAY_LENGTH(views); i++) {
		char flags[64];
		(void)snprintf(flags, sizeof(flags), "--view %s --off-cpu", views[i]);
		assert_int_equal(story_try(story, flags), -ENODATA);
		assert_contains(story->error.message, "flamerec record");
		(void)snprintf(flags, sizeof(flags), "--view %s --grep absent", views[i]);
		assert_int_equal(story_try(story, flags), -ENODATA);
		assert_string_equal(story->output, "");
	}
	assert_int_equal(story_try(story, "--format svg --comm absent"), -ENODATA);
}

STORY_TEST(the_summary_lists_modules_without_names)
{
	tell_recursion(story);
	const json_t *modules = value_at(story_json(story, ""), "unnamed_modules");
	assert_int_equal(json_array_size(modules), 1);
	assert_text(json_array_get(modules, 0), "path", "/lib/libc.so.6");
	assert_contains(story_text(story, ""), "libc.so.6 (10.0% self, 10.0% total)");
}

STORY_TEST(events_come_in_order_after_the_losses)
{
	story_info(story, INFO_SCHED, "stacks");
	story_thread(story, 100, "app");
	story_samples(story, 1, 100, 1, "main;before");
	story_wait(story, 2, 100, TASK_SLEEPING, "main;nap");
	story_run(story, 5, 100);
	story_samples(story, 6, 100, 1, "main;after");
	story_send(story, 7,
		   (struct event){.type = EVENT_LOSS,
				  .loss = {.kind = LOSS_STACKS,
					   .since = 1006 * STORY_MS,
					   .until = 1007 * STORY_MS,
					   .count = 3}});
	story_end(story, 8);
	const json_t *result = story_json(story, "--view events");
	assert_count(story_row(result, "sources", "name", "cpu-clock"), "samples", 2);
	assert_count(story_row(result, "losses", "kind", "stacks"), "count", 3);
	assert_count(result, "event_count", json_array_size(value_at(result, "events")));
	assert_contains(story_text(story, "--view events"),
			"  0.001000  app/100  [0]  sample of cpu-clock, period 1,000,000\n"
			"      before\n      main\n"
			"  0.002000  app/100  [100]  sleeping for 3.00 ms\n"
			"      nap\n      main\n"
			"  0.005000  app/100  [100]  running for");
	assert_count(story_json(story, "--view events --off-cpu"), "event_count", 1);
}

/* A box gives its depth, start and weight, and then its name. */
STORY_TEST(the_flame_graph_places_its_boxes)
{
	story_send(story, 0, (struct event){.type = EVENT_NOTE, .note.text = "a caveat"});
	tell_recursion(story);
	const char *svg = story_text(story, "--format svg");
	assert_contains(svg, "\"0 0 100\"><title>all\n100 samples, 100.00%");
	assert_contains(svg, "\"3 0 20\"><title>leaf\n");
	assert_contains(svg, "\"3 30 70\"><title>walk\n");
	assert_contains(svg, "\"6 50 50\"><title>leaf\n");
	assert_contains(svg, "Warning: a caveat");

	svg = story_text(story, "--reverse --countname ticks");
	assert_contains(svg, "\"1 0 70\"><title>leaf\n70 ticks");
	assert_contains(svg, "\"2 0 20\"><title>main\n");
	assert_contains(svg, "\"2 20 50\"><title>walk\n");
	assert_contains(svg, "\"6 20 50\"><title>app\n");

	svg = story_text(story, "--minwidth 25%");
	assert_null(strstr(svg, "<title>visit"));
	assert_contains(svg, "\"3 30 70\"><title>walk\n");
	assert_contains(svg, "data-omitted=\"1\"");
}

static size_t occurrences(const char *text, const char *part)
{
	size_t count = 0;
	for (const char *end = text + strlen(text);
	     (text = memmem(text, (size_t)(end - text), part, strlen(part))); text++)
		count++;
	return count;
}

STORY_TEST(a_long_list_is_one_table)
{
	story_send(
		story, 0,
		(struct event){EVENT_SOURCE, .source = {1, "cycles", SOURCE_COUNTED, .leader = 1}});
	for (uint32_t tid = 1; tid <= 5001; tid++) {
		story_thread(story, tid, "worker");
		story_samples(story, tid, tid, 1, "main");
		if (tid <= 1001)
			story_send(story, tid,
				   (struct event){EVENT_COUNTER, .counter = {1, 0, 777777, 1, 1}});
	}
	story_end(story, 6000);
	const char *text = story_text(story, "--view threads");
	assert_int_equal(occurrences(text, "worker\n"), 5001);
	assert_int_equal(occurrences(text, "THREAD\n"), 1);
	size_t width = strcspn(text, "\n") + 1;
	assert_int_equal(strlen(text), 5002 * width);
	text = story_text(story, "--view counters");
	assert_int_equal(occurrences(text, " 777,777\n"), 1001);
	assert_int_equal(occurrences(text, "Over time"), 1);
	assert_int_equal(occurrences(text, "UNTIL"), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORY(top_counts_recursion_once),
		STORY(a_shortened_list_says_so),
		STORY(a_share_is_rounded_once),
		STORY(callers_count_each_call_once_a_stack),
		STORY(a_whole_name_wins_over_a_part),
		STORY(a_wait_is_charged_outside_the_kernel),
		STORY(what_was_not_measured_is_not_zero),
		STORY(every_empty_result_fails),
		STORY(the_summary_lists_modules_without_names),
		STORY(events_come_in_order_after_the_losses),
		STORY(the_flame_graph_places_its_boxes),
		STORY(a_long_list_is_one_table),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
