/* The sums of the annotate view, on made-up lines. */
#include "event/info.h"
#include "report/analysis/annotate/loops.h"
#include "report/analysis/annotate/x86_length.h"
#include "tests/support/story.h"

/* Gives the program's code at `address` its levels, innermost first. */
#define PLACE(story, address, ...)                                                               \
	do {                                                                                     \
		const struct event_line levels[] = {__VA_ARGS__};                                \
		story_send(story, 0,                                                             \
			   (struct event){EVENT_LINES,                                           \
					  .lines = {1, address, ARRAY_LENGTH(levels), levels}}); \
	} while (0)
#define AT(function, number)                                \
	{                                                   \
		function, "/absent/app.c", .line = (number) \
	}

static void define_places(struct story *story)
{
	story_info(story, INFO_SCHED, "stacks");
	story_info(story, INFO_WAKERS, "target");
	story_thread(story, 100, "app");
	story_send(story, 0,
		   (struct event){EVENT_SYMBOL, .symbol = {1, 0x20, 0x10, .name = "walk"}});
	PLACE(story, 0x10, AT("main", 50));
	PLACE(story, 0x20, AT("walk", 10));
	PLACE(story, 0x21, AT("walk", 11));
	PLACE(story, 0x22, AT("walk", 12));
	PLACE(story, 0x23, AT("mix", 3), AT("step", 6), AT("walk", 13));
	PLACE(story, 0x24, AT("walk", 0));
}

static const json_t *line(const json_t *result, uint64_t number)
{
	const json_t *lines = value_at(result, "lines");
	for (size_t i = 0; i < json_array_size(lines); i++)
		if (value_count_at(json_array_get(lines, i), "line") == number)
			return json_array_get(lines, i);
	fail_msg("there is no line %d", (int)number);
	return NULL;
}

#define assert_weights(row, self, total)           \
	do {                                       \
		assert_count(row, "self", self);   \
		assert_count(row, "total", total); \
	} while (0)

static void assert_adds_up(struct story *story, const char *flags)
{
	char all[128];
	(void)snprintf(all, sizeof(all), "--view annotate --function walk%s", flags);
	const json_t *lines = value_at(story_json(story, all), "lines");
	uint64_t self = 0, total = 0;
	for (size_t i = 0; i < json_array_size(lines); i++) {
		self += value_count_at(json_array_get(lines, i), "self");
		total += value_count_at(json_array_get(lines, i), "total");
	}
	(void)snprintf(all, sizeof(all), "--view top%s", flags);
	assert_weights(story_row(story_json(story, all), "functions", "name", "walk"), self, total);
}

static void tell_samples(struct story *story)
{
	define_places(story);
	story_samples(story, 0, 100, 10, "0x10;0x20");
	story_samples(story, 10, 100, 40, "0x10;0x21;libc:memcpy");
	story_samples(story, 50, 100, 20, "0x10;0x23");
	story_samples(story, 70, 100, 5, "0x10;0x23;k:page_fault");
	story_samples(story, 75, 100, 2, "0x10;0x24");
	story_samples(story, 77, 100, 23, "0x10;0x20");
	story_end(story, 100);
}

STORY_TEST(lines_come_heaviest_first_with_inlined_code_below_its_call)
{
	tell_samples(story);
	const json_t *result = story_json(story, "--view annotate --function walk");
	assert_count(story_element(result, "lines", 0), "line", 11);
	assert_weights(line(result, 10), 33, 33);
	assert_weights(line(result, 11), 0, 40);
	assert_weights(line(result, 13), 0, 25);
	assert_weights(line(result, 0), 2, 2);
	assert_unmeasured(line(result, 0), "line");
	assert_unmeasured(line(result, 10), "text");
	const json_t *step = story_row(line(result, 13), "inlined", "function", "step");
	assert_count(step, "line", 6);
	assert_weights(story_row(step, "inlined", "function", "mix"), 20, 25);
	assert_text(story_element(result, "sources", 0), "status", "missing");
	assert_adds_up(story, "");
}

STORY_TEST(an_inlined_function_has_its_own_lines)
{
	tell_samples(story);
	assert_weights(line(story_json(story, "--view annotate --function mix"), 3), 20, 25);
}

STORY_TEST(what_is_hidden_or_not_told_apart_is_the_lines_own)
{
	tell_samples(story);
	assert_weights(line(story_json(story, "--view annotate --function walk --hide memcpy"), 11),
		       40, 40);
	assert_weights(line(story_json(story, "--view annotate --function walk --no-inline"), 13),
		       20, 25);
	assert_adds_up(story, " --hide step|mix");
	assert_adds_up(story, " --focus walk --exclude memcpy");
}

STORY_TEST(the_text_has_the_hottest_lines_and_then_the_listing)
{
	tell_samples(story);
	assert_string_equal(
		story_text(story, "--view annotate --limit 3"),
		"Running: 100 samples of cpu-clock (100 ms)\n"
		"\n"
		"walk in app: 100.0% total, 35.0% self\n"
		"The shares below are of its total.\n"
		"\n"
		"Hottest lines\n"
		"   SELF  TOTAL     TIME  LINE      SOURCE\n"
		"         40.0%  40.0 ms  app.c:11\n"
		"  33.0%  33.0%  33.0 ms  app.c:10\n"
		"         25.0%  25.0 ms  app.c:13\n"
		"\n"
		"/absent/app.c is missing\n"
		"   SELF  TOTAL     TIME  LINE  SOURCE\n"
		"  33.0%  33.0%  33.0 ms    10\n"
		"         40.0%  40.0 ms    11\n"
		"         25.0%  25.0 ms    13\n"
		"         25.0%  25.0 ms          > step (app.c:6)\n"
		"  20.0%  25.0%  25.0 ms            > mix (app.c:3)\n"
		"  (1 more; --limit 0 shows all)\n"
		"\n"
		"A sample often lands just after the slow instruction (skid), which may be on another line.\n");
}

STORY_TEST(a_recursive_stack_counts_once_for_each_of_its_lines)
{
	define_places(story);
	story_samples(story, 0, 100, 30, "0x10;0x21;0x21;0x22;0x20");
	story_samples(story, 30, 100, 10, "0x10;0x20");
	story_end(story, 40);
	const json_t *result = story_json(story, "--view annotate --function walk");
	assert_true(json_is_true(value_at(result, "function.recursive")));
	assert_weights(line(result, 10), 40, 40);
	assert_weights(line(result, 11), 0, 30);
	assert_weights(line(result, 12), 0, 30);
	assert_adds_up(story, " --fold-recursion");
}

STORY_TEST(waits_and_wakers_add_up_however_they_are_rounded)
{
	define_places(story);
	story_thread(story, 101, "other");
	static const char *const stacks[] = {"0x10;0x20;k:schedule",
					     "0x10;0x21;libc:read;k:schedule",
					     "0x10;0x22;k:schedule", "0x10;0x23;k:schedule"};
	for (int i = 0; i < 4; i++) {
		story_wait(story, 10 * i, 100, TASK_SLEEPING, stacks[i]);
		story_wake(story, 10 * i + 1.4004, 100, 101, "0x10;0x22;libc:write");
		story_run(story, 10 * i + 1.4004, 100);
		story_samples(story, 10 * i + 2, 100, i + 1, "0x10;0x21");
	}
	story_end(story, 40);
	const json_t *result = story_json(story, "--view annotate --function walk --off-cpu");
	assert_in_range(value_count_at(line(result, 10), "self"), 1400, 1401);
	assert_count(line(result, 11), "self", 0);
	assert_adds_up(story, " --off-cpu");
	assert_adds_up(story, " --off-cpu --unit ms");
	assert_adds_up(story, " --wall --unit ms");
	assert_adds_up(story, " --critical-path=100");
	result = story_json(story, "--view annotate --function walk --wakers");
	assert_in_range(value_count_at(line(result, 12), "total"), 5601, 5602);
	assert_true(json_is_false(value_at(result, "function.recursive")));
	assert_contains(story_text(story, "--view annotate --function walk --wakers"),
			"It both waits and wakes");
}

STORY_TEST(of_several_matches_the_heaviest_is_shown_and_the_others_are_named)
{
	define_places(story);
	PLACE(story, 0x30, AT("walk_back", 20));
	story_samples(story, 0, 100, 3, "0x20");
	story_samples(story, 3, 100, 5, "0x30");
	story_end(story, 8);
	const json_t *result = story_json(story, "--view annotate --function wal");
	assert_text(result, "function.name", "walk_back");
	assert_text(story_element(result, "other_functions", 0), "unique_name", "walk");
	assert_count(story_json(story, "--view annotate --function walk"), "other_function_count",
		     0);
}

STORY_TEST(a_python_function_has_lines_and_no_instructions)
{
	story_python(story, "/lib/other.so");
	story_thread(story, 100, "python3");
	story_samples(story, 0, 100, 7, "py:Shop.total@/absent/shop.py:10+2");
	story_samples(story, 7, 100, 3, "py:Shop.total@/absent/shop.py:10+3;py:tax@<string>:2+1");
	story_end(story, 10);
	const json_t *result = story_json(story, "--asm --function Shop.total");
	assert_weights(line(result, 12), 7, 7);
	assert_weights(line(result, 13), 0, 3);
	assert_count(result, "instruction_count", 0);
	assert_contains(story->output, "no instructions: it is Python code");
	result = story_json(story, "--view annotate --function tax");
	assert_text(story_element(result, "sources", 0), "status", "no-file");
	assert_null(strstr(story->output, "--source-dir"));
}

#define IN_WORK(line) "spare:_PyEval_EvalFrameDefault;py:work@/absent/a.py:10+" #line ";"

STORY_TEST(a_wait_for_the_gil_is_at_the_line_that_wanted_it)
{
	story_info(story, INFO_SCHED, "stacks");
	story_python(story, "/usr/bin/python3.11");
	story_thread(story, 100, "python3");
	story_wait(story, 0, 100, TASK_SLEEPING,
		   IN_WORK(1) "spare:take_gil;libc:pthread_cond_timedwait");
	story_run(story, 30, 100);
	story_wait(story, 30, 100, TASK_SLEEPING,
		   IN_WORK(2) "spare:time_sleep;libc:clock_nanosleep");
	story_run(story, 40, 100);
	story_end(story, 40);
	const json_t *result = story_json(story, "--view annotate --function work --off-cpu");
	assert_weights(line(result, 11), 0, 30000);
	assert_weights(line(result, 12), 0, 10000);
	result = story_json(story, "--view annotate --function work --off-cpu --hide pthread|nano");
	assert_weights(line(result, 11), 0, 30000);
	assert_weights(line(result, 12), 10000, 10000);
}

STORY_TEST(the_interpreters_end_is_not_the_function_to_annotate)
{
	story_python(story, "/usr/bin/python3.11");
	story_thread(story, 100, "python3");
	story_samples(story, 0, 100, 3, IN_WORK(1) "spare:0x100");
	story_samples(story, 3, 100, 7, "spare:Py_RunMain;spare:Py_FinalizeEx;spare:0x200");
	story_end(story, 10);
	assert_text(story_element(story_json(story, ""), "running.own_functions", 0), "name",
		    "Py_FinalizeEx");
	assert_text(story_json(story, "--view annotate"), "function.name", "work (a.py)");
}

static void assert_refused(struct story *story, const char *flags, int number, const char *words)
{
	assert_int_equal(story_try(story, flags), -number);
	assert_contains(story->error.message, words);
}

STORY_TEST(what_cannot_be_shown_is_explained)
{
	define_places(story);
	story_samples(story, 0, 100, 1, "[truncated];bare;k:clear_page");
	story_end(story, 1);
	assert_refused(story, "--view annotate --function absent", ENODATA, "--view top lists");
	assert_refused(story, "--view annotate --function bare", ENODATA, "build it with -g");
	assert_refused(story, "--view annotate --function truncated", ENODATA, "not a function");
	assert_refused(story, "--asm --function bare", ENODATA, "does not say which build");
	assert_refused(story, "--asm --function clear_page", ENODATA, "vmlinux");
	assert_refused(story, "--asm --view top", EINVAL, "--view annotate");
	assert_refused(story, "--view annotate --lines", EINVAL, "always has lines");
	assert_refused(story, "--embed-source", EINVAL, "-o flame.html");
	assert_refused(story, "--embed-source --lines --format html", EINVAL, "no source pane");
	assert_refused(story, "--embed-source --redact --format frec", EINVAL, "give only one");
}

TEST(a_jump_backwards_is_a_loop_only_if_it_can_be_reached_again)
{
	static const struct decoded code[] = {
		{1, FLOW_BRANCH, .target = 107}, /* to a rare case */
		{1, .flow = FLOW_NEXT},		 {1, .flow = FLOW_CALL},
		{1, FLOW_BRANCH, .target = 102}, {1, FLOW_BRANCH, .target = 101},
		{1, FLOW_BRANCH, .target = 101}, {1, .flow = FLOW_STOP},
		{1, FLOW_JUMP, .target = 101}, /* back from it */
	};
	static const uint32_t depths[ARRAY_LENGTH(code)] = {0, 1, 2, 2, 1, 1, 0, 0};
	struct instruction all[ARRAY_LENGTH(code)];
	for (size_t i = 0; i < ARRAY_LENGTH(code); i++)
		all[i] = (struct instruction){.address = 100 + i, .is = code[i]};
	assert_int_equal(loops_mark(all, ARRAY_LENGTH(all)), 0);
	for (size_t i = 0; i < ARRAY_LENGTH(all); i++) {
		assert_int_equal(all[i].loop_depth, depths[i]);
		assert_int_equal(all[i].starts_loop, i == 1 || i == 2);
		assert_int_equal(all[i].ends_loop, i == 3 || i == 5);
	}
}

TEST(starting_again_after_growing_the_stack_is_no_loop)
{
	struct instruction all[] = {
		{.address = 100, .is = {1, FLOW_BRANCH, .target = 102}},
		{.address = 101, .is = {1, .flow = FLOW_STOP}},
		{.address = 102, .is = {1, .flow = FLOW_CALL}},
		{.address = 103, .is = {1, FLOW_JUMP, .target = 100}},
	};
	assert_int_equal(loops_mark(all, ARRAY_LENGTH(all)), 0);
	assert_int_equal(all[1].loop_depth, 0);
}

#define assert_measured(bytes)                                                                     \
	do {                                                                                       \
		const uint8_t *code = (const uint8_t *)bytes "\x90";                               \
		assert_int_equal(x86_length_of_extension(code, sizeof(bytes)), sizeof(bytes) - 1); \
		assert_int_equal(x86_length_of_extension(code, sizeof(bytes) - 2), 0);             \
	} while (0)

TEST(instructions_that_capstone_may_lack_are_measured)
{
	assert_measured("\xc5\xf8\x77");		     /* vzeroupper */
	assert_measured("\xc5\xfb\x93\xc0");		     /* kmovd %k0, %eax */
	assert_measured("\x62\xf3\x7d\x20\x3f\x47\x01\x00"); /* vpcmpeqb 32(%rdi), %ymm16, %k0 */
	assert_measured(
		"\xc4\xe2\x7d\x00\x04\x25\x01\x02\x03\x04"); /* vpshufb, at a fixed address */
	assert_measured("\xf3\x48\x0f\x1e\xc8");	     /* rdsspq %rax */
	assert_int_equal(x86_length_of_extension((const uint8_t *)"\x48\x89\xf8\xc3", 4), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORY(lines_come_heaviest_first_with_inlined_code_below_its_call),
		STORY(an_inlined_function_has_its_own_lines),
		STORY(what_is_hidden_or_not_told_apart_is_the_lines_own),
		STORY(the_text_has_the_hottest_lines_and_then_the_listing),
		STORY(a_recursive_stack_counts_once_for_each_of_its_lines),
		STORY(waits_and_wakers_add_up_however_they_are_rounded),
		STORY(of_several_matches_the_heaviest_is_shown_and_the_others_are_named),
		STORY(a_python_function_has_lines_and_no_instructions),
		STORY(a_wait_for_the_gil_is_at_the_line_that_wanted_it),
		STORY(the_interpreters_end_is_not_the_function_to_annotate),
		STORY(what_cannot_be_shown_is_explained),
		cmocka_unit_test(a_jump_backwards_is_a_loop_only_if_it_can_be_reached_again),
		cmocka_unit_test(starting_again_after_growing_the_stack_is_no_loop),
		cmocka_unit_test(instructions_that_capstone_may_lack_are_measured),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
