/* Comparing two profiles: matching, units, and telling change from noise. */
#include <math.h>

#include "base/hash.h"
#include "base/units.h"
#include "diff/diff.h"
#include "event/info.h"
#include "tests/support/folding.h"

/* `stacks` is "main;f 10 main;g 20". */
static void tell(struct scene *scene, const char *program, const char *stacks)
{
	AUTO_FREE char *copy = strdup(stacks);
	uint64_t time = 0;
	scene_begin(scene, 0);
	scene_info(scene, INFO_PROGRAM, program);
	scene_start(scene, 0, 100, basename(program));
	for (char *rest = copy; rest;) {
		const char *stack = strsep(&rest, " ");
		unsigned count = (unsigned)strtoul(rest ? strsep(&rest, " ") : "0", NULL, 10);
		scene_samples(scene, time, 100, stack, count);
		time += count * MS;
	}
	scene_end(scene, time);
}

struct flags {
	char text[256];
};

static struct flags against(const struct scene *base, const char *more)
{
	struct flags flags;
	(void)snprintf(flags.text, sizeof(flags.text), "--diff %s %s", base->path, more);
	return flags;
}

/* `expected` is a part of why --fail-above fails, or NULL if it must not. */
static void assert_verdict(const char *before, const char *after, const char *flags,
			   const char *expected)
{
	SCENE(base, .recording = 1);
	SCENE(later, .recording = 2);
	tell(&base, "app", before);
	tell(&later, "app", after);
	FOLDING(folding, &later, against(&base, flags).text);
	assert_null(strstr(folding.lines, "error: "));
	if (expected)
		assert_contains(folding.lines, expected);
	else
		assert_null(strstr(folding.lines, "regression"));
}

TEST(lines_have_both_weights_and_all_stacks_of_either)
{
	SCENE(base, .recording = 1);
	SCENE(later, .recording = 2);
	tell(&base, "app", "main;kept 10 main;old 10");
	tell(&later, "app", "main;kept 30 main;new 10");
	assert_folds(&later, against(&base, "").text,
		     "app;main;kept 10 30\napp;main;new 0 10\napp;main;old 10 0\n");
	assert_folds(&later, against(&base, "--normalize").text,
		     "app;main;kept 20 30\napp;main;new 0 10\napp;main;old 20 0\n");
	assert_folds(&later, against(&base, "--grep old").text, "app;main;old 10 0\n");
	assert_warns(&later, against(&base, "--grep new").text, "the base has nothing to show");
	assert_refused(&later, against(&base, "--grep neither").text, "no samples passed --grep");
	assert_refused(&later, against(&base, "--grep new --normalize").text, "no samples passed");
	assert_refused(&later, "--normalize", "needs --diff");
	assert_refused(&later, against(&base, "--fail-above -5").text, "not a percentage");
}

TEST(names_match_across_builds)
{
	SCENE(base, .recording = 1);
	SCENE(later, .recording = 2);
	tell(&base, "/old/app-1", "main;f.constprop.0 1 main;p:10;p:20 2 main;p:30 3");
	tell(&later, "app-2", "main;f.isra.3 4 main;p:50 5");
	assert_folds(&later, against(&base, "").text, "app-2;main;app+? 5 5\napp-2;main;f 1 4\n");
}

TEST(rates_convert_and_other_units_do_not)
{
	SCENE(slow, .source.period = 10 * NS_PER_MS);
	SCENE(cycles, .source = {.name = "cycles", .period = 1000});
	SCENE(later, .recording = 2);
	tell(&slow, "app", "main 2");
	tell(&cycles, "app", "main 2");
	tell(&later, "app", "main 20");
	assert_folds(&later, against(&slow, "").text, "app;main 20000 20000\n");
	assert_refused(&later, against(&cycles, "").text, "cannot compare cycles (events) of /");
	assert_refused(&later, against(&cycles, "").text, " with cpu-clock (time) of /");
}

TEST(the_function_to_blame_is_named_rather_than_its_callers_or_callees)
{
	const char *before = "main;run;f 1000 main;run;g 1000 main;h 1000";
	const char *slower = "main;run;f 1300 main;run;g 1000 main;h 1000";
	assert_verdict(before, slower, "--fail-above 10%", "regression: f grew by 30.0%");
	assert_verdict(before, slower, "--fail-above 10 --normalize", "regression: f grew");
	assert_verdict(before, slower, "--fail-above 31", NULL);
	assert_verdict(slower, before, "--fail-above 0", NULL);
	assert_verdict("main;f;f;leaf 1000 main;g;leaf 2000", "main;f;f;leaf 1300 main;g;leaf 2000",
		       "--fail-above 10", "regression: f grew by 30.0%");
	assert_verdict("main;f 1000", "main;f 1000 main;g 100", "--fail-above 50",
		       "g grew from nothing");
}

TEST(a_thousand_samples_are_enough_if_the_rest_stands_still)
{
	assert_verdict("main;f 350 main;g 350 main;h 350", "main;f 455 main;g 350 main;h 350",
		       "--fail-above 10", "regression: f grew");
}

TEST(truncation_on_one_side_is_no_change)
{
	const char *whole = "main;run;f 1000 main;run;g 1000";
	assert_verdict(whole, "[truncated];run;f 1000 [truncated];run;g 1000", "--fail-above 0",
		       NULL);
	assert_verdict("[truncated];run;f 1000 [truncated];run;g 1000", whole, "--fail-above 0",
		       NULL);
	assert_verdict(whole, "[truncated];run;f 1300 [truncated];run;g 1000", "--fail-above 0",
		       "f grew");
}

TEST(a_gap_on_one_side_is_no_change)
{
	const char *whole = "main;run;f 1000 main;run;g 1000";
	const char *with_gaps = "main;[gap];f 1000 main;[gap];g 1000";
	assert_verdict(whole, with_gaps, "--fail-above 0", NULL);
	assert_verdict(with_gaps, whole, "--fail-above 0", NULL);
	assert_verdict(whole, "main;[gap];f 1300 main;[gap];g 1000", "--fail-above 0", "f grew");
}

TEST(an_even_slowdown_is_blamed_on_no_function)
{
	const char *before = "main;f 2000 main;g 1000";
	const char *after = "main;f 2600 main;g 1300";
	assert_verdict(before, after, "--fail-above 10", "regression: the total grew by 30.0%");
	assert_verdict(before, after, "--fail-above 10 --normalize", NULL);
	assert_verdict("main;f 20 main;g 10", "main;f 30 main;g 10", "--fail-above 0", NULL);
}

TEST(a_wait_is_blamed_on_its_innermost_frame_outside_the_kernel)
{
	SCENE(base, .recording = 1);
	SCENE(later, .recording = 2);
	struct scene *scenes[] = {&base, &later};
	for (uint64_t i = 0; i < 2; i++) {
		scene_begin(scenes[i], 0);
		scene_present(scenes[i], 0, 100, "app", TASK_SLEEPING, "main;nap;k:schedule");
		scene_in(scenes[i], 1000 * MS, 100);
		scene_out(scenes[i], 1000 * MS, 100, TASK_SLEEPING, "main;lock;k:futex;k:schedule");
		scene_end(scenes[i], (1500 + i * 1500) * MS);
	}
	FOLDING(folding, &later, against(&base, "--off-cpu --fail-above 10").text);
	assert_contains(folding.lines, "regression: lock grew by 300.0%");
}

/* 40 functions of unlike weights, sampled at random. */
static void tell_at_random(struct scene *scene, uint64_t seed)
{
	scene_begin(scene, 0);
	scene_start(scene, 0, 100, "app");
	for (uint64_t i = 0; i < 1500; i++) {
		char stack[32];
		(void)snprintf(stack, sizeof(stack), "main;f%d",
			       (int)sqrt((double)(hash_u64(hash_pair(seed, i)) % 1600)));
		scene_samples(scene, i * MS, 100, stack, 1);
	}
	scene_end(scene, 1500 * MS);
}

TEST(sampling_alone_seldom_makes_any_of_many_functions_significant)
{
	unsigned alarms = 0;
	for (uint64_t seed = 0; seed < 100; seed++) {
		SCENE(base, .recording = 1);
		SCENE(later, .recording = 2);
		tell_at_random(&base, 2 * seed);
		tell_at_random(&later, 2 * seed + 1);
		FOLDING(folding, &later, against(&base, "--fail-above 0").text);
		assert_contains(folding.lines, "app;main;f39 ");
		alarms += strstr(folding.lines, "regression") != NULL;
	}
	assert_in_range(alarms, 0, 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(lines_have_both_weights_and_all_stacks_of_either),
		cmocka_unit_test(names_match_across_builds),
		cmocka_unit_test(rates_convert_and_other_units_do_not),
		cmocka_unit_test(the_function_to_blame_is_named_rather_than_its_callers_or_callees),
		cmocka_unit_test(a_thousand_samples_are_enough_if_the_rest_stands_still),
		cmocka_unit_test(truncation_on_one_side_is_no_change),
		cmocka_unit_test(a_gap_on_one_side_is_no_change),
		cmocka_unit_test(an_even_slowdown_is_blamed_on_no_function),
		cmocka_unit_test(a_wait_is_blamed_on_its_innermost_frame_outside_the_kernel),
		cmocka_unit_test(sampling_alone_seldom_makes_any_of_many_functions_significant),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
