/* What counts as one function and as a call, in tables, comparisons and reshaped stacks. */
#include "event/info.h"
#include "report/write.h"
#include "tests/support/story.h"

enum {
	FIRST = STORY_SPARE_MODULE,
	SECOND,
	TID = 100,
};

/* A build of 0 has no build id. */
static void add_module(struct story *story, uint32_t id, enum module_kind kind, const char *path,
		       uint8_t build)
{
	story_send(story, 0,
		   (struct event){.type = EVENT_MODULE,
				  .module = {id, kind, MODULE_PACKED, path, &build, build != 0,
					     kind == MODULE_JIT ? id : 0, 0}});
}

/* Sends `count` samples of a function of its own, with no caller. */
static void sample(struct story *story, uint32_t module, uint64_t start, const char *raw,
		   uint32_t count)
{
	story_send(
		story, 0,
		(struct event){.type = EVENT_SYMBOL, .symbol = {module, start, 0x10, raw, 0, 0}});
	uint32_t frame = scene_frame(&story->scene, module, start + 1, NULL), stack;
	assert_true(stack_table_add_stack(&story->scene.stacks, 0, frame, &stack, &story->error) >=
		    0);
	struct event event = {.type = EVENT_SAMPLE,
			      .tid = TID,
			      .sample = {.stack = stack, .count = 1, .period = STORY_MS}};
	while (count--)
		story_send(story, 1, event);
}

/* Compares a list with "NAME NUMBER, NAME NUMBER", where each number is a row's `key`. */
static void assert_rows(const json_t *result, const char *list, const char *key,
			const char *expected)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	const json_t *rows = value_at(result, list);
	for (size_t i = 0; i < json_array_size(rows); i++) {
		const json_t *row = json_array_get(rows, i);
		buffer_printf(&text, "%s%s %lld", i ? ", " : "", value_text_at(row, "unique_name"),
			      (long long)json_integer_value(value_at(row, key)));
	}
	assert_string_equal(buffer_text(&text), expected);
}

static void assert_top(struct story *story, const char *flags, const char *expected)
{
	char all[128];
	(void)snprintf(all, sizeof(all), "--view top%s%s", *flags ? " " : "", flags);
	assert_rows(story_json(story, all), "functions", "self", expected);
}

static const json_t *first_function(struct story *story, const char *flags)
{
	return json_array_get(value_at(story_json(story, flags), "functions"), 0);
}

STORY_TEST(each_program_has_its_own_main)
{
	add_module(story, FIRST, MODULE_PROGRAM, "/bin/alpha", 1);
	add_module(story, SECOND, MODULE_PROGRAM, "/a/beta", 2);
	add_module(story, SECOND + 1, MODULE_PROGRAM, "/b/beta", 3);
	add_module(story, SECOND + 2, MODULE_PROGRAM, "/copied/alpha", 1);
	add_module(story, SECOND + 3, MODULE_PROGRAM, "/bin/alpha", 4);
	story_thread(story, TID, "sh");
	sample(story, FIRST, 0x100, "main", 16);
	sample(story, SECOND, 0x100, "main", 8);
	sample(story, SECOND + 1, 0x100, "main", 4);
	sample(story, SECOND + 2, 0x100, "main", 2);
	sample(story, SECOND + 3, 0x200, "main", 1);
	story_end(story, 2);
	assert_top(story, "",
		   "main in alpha 19, main [/a/beta] in beta 8, main [/b/beta] in beta 4");
	assert_text(first_function(story, "--view top"), "name", "main");
	assert_text(first_function(story, "--view top"), "qualified_name", "main");
}

STORY_TEST(pieces_and_variants_stay_with_their_overload)
{
	add_module(story, FIRST, MODULE_PROGRAM, "/bin/alpha", 1);
	story_thread(story, TID, "alpha");
	sample(story, FIRST, 0x100, "_Z4overi", 64);
	sample(story, FIRST, 0x200, "_Z4overd", 32);
	sample(story, FIRST, 0x300, "_Z4overi.cold", 16);
	sample(story, FIRST, 0x400, "_Z4overd.part.0", 8);
	sample(story, FIRST, 0x500, "_ZN1AD0Ev", 4);
	sample(story, FIRST, 0x600, "_ZN1AD2Ev", 2);
	sample(story, FIRST, 0x700, "_ZN4core4swap17h0123456789abcdefE", 2);
	sample(story, FIRST, 0x800, "_ZN4core4swap17hfedcba9876543210E", 1);
	sample(story, FIRST, 0x900, "free@plt", 1);
	sample(story, FIRST, 0xa00, "free@plt", 1);
	story_end(story, 2);
	assert_top(story, "", "over(int) 80, over(double) 40, A::~A 6, core::swap 3, free@plt 2");
	assert_rows(story_json(story, "--function over"), "functions", "self",
		    "over(int) 80, over(double) 40");
	assert_rows(story_json(story, "--function over(double)"), "functions", "self",
		    "over(double) 40");
	assert_rows(story_json(story, "--function ver(i"), "functions", "self", "over(int) 80");
	assert_int_equal(story_try(story, "--function alpha"), -ENODATA);
	assert_top(story, "--focus ^over.d", "over(double) 40");
	assert_int_equal(story_try(story, "--view top --focus double"), -ENODATA);
	assert_top(story, "--focus over(double)", "over(double) 40");
}

STORY_TEST(a_kernel_functions_padding_is_part_of_it)
{
	add_module(story, FIRST, MODULE_KERNEL, "[ext4]", 1);
	story_thread(story, TID, "alpha");
	sample(story, FIRST, 0x0f0, "show", 1);
	sample(story, FIRST, 0x100, "show", 4);
	sample(story, FIRST, 0x900, "show", 2);
	story_end(story, 2);
	assert_top(story, "", "show [0x100] 5, show [0x900] 2");
}

STORY_TEST(generated_code_is_one_function_wherever_it_is_compiled)
{
	add_module(story, FIRST, MODULE_JIT, "/tmp/perf-1.map", 0);
	add_module(story, SECOND, MODULE_JIT, "/tmp/perf-2.map", 0);
	story_thread(story, TID, "node");
	sample(story, FIRST, 0x100, "work", 4);
	sample(story, FIRST, 0x200, "work", 2);
	sample(story, SECOND, 0x100, "work", 1);
	story_end(story, 2);
	assert_top(story, "", "work 7");
}

struct function {
	const char *path;
	uint64_t start;
	const char *raw;
	uint32_t samples;
};

/* `functions` end with a zeroed one. Those of one path must follow each other. */
static void tell_side(struct story *story, uint8_t build, const struct function *functions)
{
	story_thread(story, TID, "app");
	for (uint32_t module = FIRST - 1, i = 0; functions[i].path; i++) {
		const char *path = functions[i].path;
		if (!i || strcmp(path, functions[i - 1].path) != 0)
			add_module(story, ++module,
				   strstr(path, ".so") ? MODULE_LIBRARY : MODULE_PROGRAM, path,
				   build);
		sample(story, module, functions[i].start, functions[i].raw, functions[i].samples);
	}
	story_end(story, 2);
}

static void tear_down_story(void **state)
{
	story_tear_down(state);
}

/* The base is build 1. `expected` has each function's change in samples. */
static void assert_changes(const struct function *before, uint8_t build,
			   const struct function *after, const char *expected)
{
	CLEANUP(tear_down_story) void *base = NULL, *later = NULL;
	assert_int_equal(story_set_up(&base) | story_set_up(&later), 0);
	tell_side(base, 1, before);
	tell_side(later, build, after);
	char flags[128];
	(void)snprintf(flags, sizeof(flags), "--diff %s", ((struct story *)base)->scene.path);
	assert_rows(story_json(later, flags), "by_self", "change", expected);
}

#define SIDE(...) ((const struct function[]){__VA_ARGS__, {0}})

static void a_comparison_pairs_functions_that_moved(void **state UNUSED)
{
	assert_changes(SIDE({"/old/a", 0x100, "_Z1fi", 10}, {"/old/a", 0x200, "_Z1fd", 20}), 2,
		       SIDE({"/new/a", 0x100, "_Z1fd", 21}, {"/new/a", 0x300, "_Z1fi", 13},
			    {"/new/a", 0x400, "_Z1fc", 2}),
		       "f(int) 3, f(char) 2, f(double) 1");
	assert_changes(SIDE({"/a", 0x100, "put", 10}, {"/a", 0x200, "put", 20}), 2,
		       SIDE({"/a", 0x200, "put", 12}, {"/a", 0x300, "put", 21}),
		       "put [0x200] 2, put [0x300] 1");
	/* A library was renamed, a program was renamed, and a function got another parameter. */
	assert_changes(SIDE({"/x.so.1", 0x100, "_Z1fi", 10}, {"/x.so.1", 0x200, "_Z1fd", 20}), 2,
		       SIDE({"/x.so.2", 0x200, "_Z1fi", 12}, {"/x.so.2", 0x100, "_Z1fd", 21}),
		       "f(int) 2, f(double) 1");
	assert_changes(SIDE({"/v1", 0x100, "_Z1fi", 10}), 2, SIDE({"/v2", 0x200, "_Z1fii", 11}),
		       "f 1");
}

static void a_comparison_pairs_no_two_functions_that_differ(void **state UNUSED)
{
	assert_changes(SIDE({"/a", 0x100, "_Z1fi", 2}), 1, SIDE({"/a", 0x200, "_Z1fd", 3}),
		       "f(double) 3, f(int) -2");
	assert_changes(SIDE({"/a", 0x100, "main", 9}, {"/b", 0x100, "main", 2}), 2,
		       SIDE({"/a", 0x100, "main", 6}), "main in a -3, main in b -2");
	assert_changes(SIDE({"/a", 0x100, "main", 2}), 2,
		       SIDE({"/a", 0x200, "other", 1}, {"/b", 0x100, "main", 3}),
		       "main in b 3, main in a -2, other 1");
	/* Nothing says which of the two the later build's is, so they are summed. */
	assert_changes(SIDE({"/a", 0x100, "put", 10}, {"/a", 0x200, "put", 20}), 2,
		       SIDE({"/a", 0x200, "put", 31}), "put 1");
}

/* One function that holds two inlined closures of one name, which are defined at those lines. */
static void tell_closures(struct story *story, uint8_t build, uint32_t first, uint32_t second)
{
	static const char *const raws[] = {"_ZN3app7closure17h0123456789abcdefE",
					   "_ZN3app7closure17hfedcba9876543210E"};
	story_thread(story, TID, "app");
	add_module(story, FIRST, MODULE_PROGRAM, "/app", build);
	for (uint32_t i = 0; i < 2; i++) {
		uint64_t start = 0x100 * (i + 1ULL);
		const struct event_line levels[] = {
			{raws[i], "macro.rs", 1, i ? second : first, first ? "main.rs" : NULL},
			{0}};
		story_send(story, 0,
			   (struct event){.type = EVENT_LINES,
					  .lines = {FIRST, start + 1, 2, levels}});
		sample(story, FIRST, start, i ? "second" : "first", 10 * (i + 1) + build);
	}
	story_end(story, 2);
}

STORY_TEST(a_copy_says_where_inlined_functions_are_defined)
{
	tell_closures(story, 1, 5, 9);
	assert_top(story, "--limit 2", "app::closure [main.rs:9] 21, app::closure [main.rs:5] 11");
}

/* The base's closures are at `first` and `second`, where 0 is unknown. */
static void assert_closures(uint32_t first, uint32_t second, uint8_t build, const char *expected)
{
	CLEANUP(tear_down_story) void *base = NULL, *later = NULL;
	assert_int_equal(story_set_up(&base) | story_set_up(&later), 0);
	tell_closures(base, 1, first, second);
	tell_closures(later, build, 7, 11);
	char flags[128];
	(void)snprintf(flags, sizeof(flags), "--diff %s", ((struct story *)base)->scene.path);
	assert_rows(story_json(later, flags), "by_self", "change", expected);
}

static void a_comparison_goes_by_what_both_sides_know(void **state UNUSED)
{
	assert_closures(5, 9, 2, "app::closure [main.rs:7] 1, app::closure [main.rs:11] 1");
	/* Line 7 has another place in the order, so each side may have missed a closure. */
	assert_closures(5, 7, 2, "app::closure 2");
	assert_closures(0, 0, 2, "app::closure 2");
	assert_closures(0, 0, 1, "app::closure 0");
}

STORY_TEST(a_flame_graph_fails_for_the_same_function_as_the_table)
{
	CLEANUP(tear_down_story) void *base = NULL;
	assert_int_equal(story_set_up(&base), 0);
	tell_side(base, 1, SIDE({"/a", 0x100, "_Z1fi", 100}, {"/a", 0x200, "_Z1fd", 300}));
	tell_side(story, 2, SIDE({"/a", 0x100, "_Z1fi", 300}, {"/a", 0x200, "_Z1fd", 100}));
	char *words[] = {"report",	    story->scene.path, "--format=svg",
			 "--fail-above=50", "--diff",	       ((struct story *)base)->scene.path};
	CLEANUP(report_options_deinit) struct report_options options = {0};
	assert_ok(report_options_parse(&options, ARRAY_LENGTH(words), words, &story->error),
		  &story->error);
	AUTO_FCLOSE FILE *out = tmpfile();
	CLEANUP(report_deinit) struct report report = {.options = &options};
	assert_ok(report_write(&report, out, &story->error), &story->error);
	assert_contains(report.regression.why.message, "f(int) grew by 200.0%");
}

STORY_TEST(a_wakers_stack_is_read_backwards)
{
	story_info(story, INFO_SCHED, "stacks");
	story_info(story, INFO_WAKERS, "target");
	story_thread(story, TID, "taker");
	story_thread(story, TID + 1, "giver");
	story_wait(story, 0, TID, TASK_SLEEPING, "main;take;k:schedule");
	story_wake(story, 4, TID, TID + 1, "main;give;post");
	story_run(story, 4, TID);
	story_wait(story, 4, TID, TASK_SLEEPING, "main;take;k:schedule");
	story_wake(story, 6, TID, 0, NULL);
	story_run(story, 6, TID);
	story_wait(story, 6, TID, TASK_SLEEPING, "main;take;k:schedule");
	story_wake(story, 7, TID, TID + 1, NULL);
	story_run(story, 7, TID);
	story_end(story, 7);

	const json_t *top = story_json(story, "--view top --wakers --unit ms");
	assert_rows(top, "functions", "total",
		    "take 7, main 7, schedule 7, [sleeping] 7, post 4, give 4");
	assert_rows(top, "functions", "woke",
		    "take 0, main 4, schedule 0, [sleeping] 0, post 4, give 4");
	const json_t *give = first_function(story, "--function give --wakers --unit ms");
	assert_rows(give, "callers", "weight", "main 4");
	assert_rows(give, "callees", "weight", "post 4");
	const json_t *outermost = first_function(story, "--function main --wakers --unit ms");
	assert_rows(outermost, "callers", "weight", "");
	assert_rows(outermost, "callees", "weight", "take 7, give 4");

	/* Of the two stacks, each is cut only if it has a match. */
	assert_rows(story_json(story, "--view top --wakers --unit ms --focus give --hide post"),
		    "functions", "woke", "take 0, main 0, schedule 0, [sleeping] 0, give 4");
}

static uint32_t add_marked_frame(struct scene *scene, const char *name)
{
	if (!strcmp(name, "gap"))
		return scene_frame(scene, 0, MARKER_GAP, NULL);
	uint64_t address = strtoull(name, NULL, 0);
	return scene_frame(scene, FIRST, address, address ? NULL : name);
}

static void sample_stack(struct story *story, const char *stack)
{
	story_send(story, 1,
		   (struct event){.type = EVENT_SAMPLE,
				  .tid = TID,
				  .sample = {.stack = scene_stack_in(&story->scene, stack,
								     add_marked_frame),
					     .count = 1,
					     .period = STORY_MS}});
}

static void assert_event_stack(struct story *story, const char *flags, const char *expected)
{
	char all[128];
	(void)snprintf(all, sizeof(all), "--view events %s", flags);
	const json_t *event = json_array_get(value_at(story_json(story, all), "events"), 0);
	AUTO_FREE char *text = json_dumps(value_at(event, "stack"), JSON_COMPACT);
	assert_string_equal(text, expected);
}

STORY_TEST(reshaping_parts_inlined_frames_and_keeps_markers)
{
	add_module(story, FIRST, MODULE_PROGRAM, "/bin/alpha", 1);
	story_thread(story, TID, "alpha");
	sample(story, FIRST, 0x100, "walk", 0);
	const struct event_line levels[] = {{.function = "leaf"}, {.function = "visit"}, {0}};
	story_send(story, 0,
		   (struct event){.type = EVENT_LINES, .lines = {FIRST, 0x101, 3, levels}});
	sample_stack(story, "0x102;gap;0x102;0x101");
	story_end(story, 2);
	assert_event_stack(story, "--fold-recursion",
			   "[\"walk\",\"[gap]\",\"walk\",\"visit\",\"leaf\"]");
	assert_event_stack(story, "--focus visit", "[\"visit\",\"leaf\"]");
	assert_event_stack(story, "--hide walk|leaf|gap", "[\"[gap]\",\"visit\"]");
	assert_event_stack(story, "--focus visit --hide .", "[\"[hidden]\"]");
	assert_top(story, "--focus visit --hide .", "[hidden] 1");
	assert_contains(story_text(story, "--format trace --hide leaf"), "\"name\":\"visit\"");
	assert_contains(story_text(story, "--format trace --focus leaf --hide leaf"),
			"\"name\":\"[hidden]\"");
	assert_contains(story_text(story, "--format json --focus visit"), "gap_percent");
}

STORY_TEST(a_call_to_an_overload_is_no_recursion)
{
	add_module(story, FIRST, MODULE_PROGRAM, "/bin/alpha", 1);
	story_thread(story, TID, "alpha");
	sample(story, FIRST, 0x100, "_Z1fi", 0);
	sample(story, FIRST, 0x200, "_Z1fd", 0);
	sample_stack(story, "0x101;0x201;0x202;0x203");
	story_end(story, 2);
	assert_event_stack(story, "--fold-recursion", "[\"f\",\"f\"]");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORY(each_program_has_its_own_main),
		STORY(pieces_and_variants_stay_with_their_overload),
		STORY(a_kernel_functions_padding_is_part_of_it),
		STORY(generated_code_is_one_function_wherever_it_is_compiled),
		cmocka_unit_test(a_comparison_pairs_functions_that_moved),
		cmocka_unit_test(a_comparison_pairs_no_two_functions_that_differ),
		STORY(a_copy_says_where_inlined_functions_are_defined),
		cmocka_unit_test(a_comparison_goes_by_what_both_sides_know),
		STORY(a_flame_graph_fails_for_the_same_function_as_the_table),
		STORY(a_wakers_stack_is_read_backwards),
		STORY(reshaping_parts_inlined_frames_and_keeps_markers),
		STORY(a_call_to_an_overload_is_no_recursion),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
