/* Which samples a weight takes, and what each is worth: periods, types of core, and stand-ins. */
#include "profile/weights.h"
#include "tests/support/folding.h"

static const struct event_source faults = {.name = "page-faults", .frequency = 1000};

static void define(struct scene *scene, struct event_source source)
{
	source.leader = source.use == SOURCE_MEMBER ? source.id - 1 : source.id;
	scene_send(scene, (struct event){EVENT_SOURCE, .source = source});
}

struct batch {
	uint32_t source;
	const char *stack;
	unsigned count;
	uint64_t period;
	uint64_t member; /* the value of the group's one member, if not 0 */
};

/* Sends the samples a microsecond apart. */
static void send(struct scene *scene, uint64_t time, uint32_t tid, struct batch batch)
{
	struct event_sample sample = {
		batch.source, scene_stack(scene, batch.stack), 1, batch.period, batch.member != 0,
		&batch.member};
	for (unsigned i = 0; i < batch.count; i++)
		scene_at(scene, time + i, tid, (struct event){EVENT_SAMPLE, .sample = sample});
}

/* 100 samples and 10,000 faults. */
static void write_faults(struct scene *scene)
{
	scene_begin(scene, 0);
	scene_start(scene, 0, 1, "app");
	scene_start(scene, 0, 2, "other");
	send(scene, 0, 1, (struct batch){0, "start", 10, 1, 0});
	send(scene, 1 * MS, 1, (struct batch){0, "drip", 70, 7, 0});
	send(scene, 2 * MS, 1, (struct batch){0, "gush", 10, 750, 0});
	send(scene, 3 * MS, 2, (struct batch){0, "gush", 10, 200, 0});
	scene_end(scene, 4 * MS);
}

TEST(samples_are_shared_out_by_period_and_keep_their_total)
{
	SCENE(scene, .source = faults);
	write_faults(&scene);
	assert_folds(&scene, "", "app;drip 5\napp;gush 75\nother;gush 20\n");
	assert_folds(&scene, "--unit samples",
		     "app;drip 70\napp;gush 10\napp;start 10\nother;gush 10\n");
	assert_folds(&scene, "--unit events",
		     "app;drip 490\napp;gush 7500\napp;start 10\nother;gush 2000\n");
}

TEST(threads_and_times_choose_the_samples_to_share_and_names_do_not)
{
	SCENE(scene, .source = faults);
	write_faults(&scene);
	assert_folds(&scene, "--comm other", "other;gush 10\n");
	assert_folds(&scene, "--time 2ms,4ms", "app;gush 16\nother;gush 4\n");
	assert_folds(&scene, "--grep drip", "app;drip 5\n");
	assert_refused(&scene, "--grep start", "--unit samples");
	assert_folds(&scene, "--grep start --unit samples", "app;start 10\n");
}

static double effective_samples(struct scene *scene, const char *flags)
{
	FOLDING(folding, scene, flags);
	CLEANUP(profile_weights_deinit) struct profile_weights weights = {0};
	struct error error;
	assert_ok(profile_weigh(&folding.profile, &folding.options.query, &weights, &error),
		  &error);
	return weights.effective_samples;
}

TEST(unlike_periods_are_worth_fewer_samples_even_in_one_stack)
{
	SCENE(scene, .source = faults);
	scene_begin(&scene, 0);
	scene_start(&scene, 0, 1, "app");
	send(&scene, 0, 1, (struct batch){0, "a", 140, 1, 0});
	send(&scene, 1 * MS, 1, (struct batch){0, "a", 30, 1000000, 0});
	send(&scene, 2 * MS, 1, (struct batch){0, "b", 20, 1000000, 0});
	scene_end(&scene, 3 * MS);
	assert_float_equal(effective_samples(&scene, ""), 50, 0.01);
	assert_float_equal(effective_samples(&scene, "--grep ^b"), 20, 0.01);
	assert_float_equal(effective_samples(&scene, "--unit samples"), 190, 0.01);
}

TEST(the_same_events_do_not_differ_because_their_periods_do)
{
	SCENE(base, .source = faults);
	scene_begin(&base, 0);
	scene_start(&base, 0, 1, "app");
	send(&base, 0, 1, (struct batch){0, "gush", 100, 75, 0});
	scene_end(&base, 1 * MS);
	SCENE(later, .source = faults);
	write_faults(&later);
	char flags[128];
	(void)snprintf(flags, sizeof(flags), "--diff %s", base.path);
	assert_folds(&later, flags, "app;drip 0 5\napp;gush 75 75\nother;gush 0 20\n");
}

/* A thread runs for 10 ms. On each type of core, a group's leader has cycles. */
static void write_hybrid(struct scene *scene, const char *const names[4], unsigned on_first)
{
	scene->source = (struct event_source){.name = names[0], .frequency = 1000};
	scene_begin(scene, 0);
	for (uint32_t id = 1; id < 4; id++)
		define(scene,
		       (struct event_source){id, names[id], id % 2 ? SOURCE_MEMBER : SOURCE_SAMPLED,
					     .frequency = id % 2 ? 0 : 1000});
	scene_start(scene, 0, 1, "app");
	send(scene, 1 * MS, 1, (struct batch){0, "small", on_first, 100, 30});
	send(scene, 2 * MS, 1, (struct batch){2, "big", 8, 100, 200});
	scene_end(scene, 10 * MS);
}

static const char *const spellings[][4] = {
	{"cpu_atom/cycles/P", "cpu_atom/instructions/", "cpu_core/cycles/P",
	 "cpu_core/instructions/"},
	{"cpu_atom/cycles:ppp/", "cpu_atom/instructions:u/", "cpu_core/cycles:ppp/",
	 "cpu_core/instructions:u/"},
	{"armv8_cortex_a53/cycles/", "armv8_cortex_a53/instructions/", "armv8_cortex_a72/cycles/",
	 "armv8_cortex_a72/instructions/"},
};

TEST(the_types_of_core_are_one_event)
{
	for (size_t i = 0; i < ARRAY_LENGTH(spellings); i++) {
		SCENE(scene);
		write_hybrid(&scene, spellings[i], 2);
		FOLDING(all, &scene, "");
		assert_string_equal(all.lines, "app;big 8\napp;small 2\n");
		assert_null(strstr(buffer_text(&all.warnings), "--event"));
		assert_folds(&scene, "--wall", "app;big 8000\napp;small 2000\n");
		assert_folds(&scene, "--event cycles", "app;big 800\napp;small 200\n");
		assert_folds(&scene, "--event instructions", "app;big 1600\napp;small 60\n");
		char flags[64];
		(void)snprintf(flags, sizeof(flags), "--event %s", spellings[i][0]);
		assert_folds(&scene, flags, "app;small 200\n");
	}
}

TEST(a_type_of_core_may_have_no_samples)
{
	SCENE(scene);
	write_hybrid(&scene, spellings[0], 0);
	assert_folds(&scene, "", "app;big 8\n");
	assert_folds(&scene, "--wall", "app;big 10000\n");
	assert_folds(&scene, "--event cpu_core/cycles/", "app;big 800\n");
}

TEST(codes_and_other_devices_are_not_types_of_core)
{
	static const char *const names[][4] = {
		{"cpu_atom/event=0x3c/", "a", "cpu_core/event=0x3c/", "b"},
		{"cpu_atom/r3c/", "a", "cpu_core/r3c/", "b"},
		{"arm_dsu_0/cycles/", "a", "arm_dsu_1/cycles/", "b"},
		{"cpu_core/cycles/", "a", "cpu_core/cycles,period=9/", "b"},
	};
	for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
		SCENE(scene);
		write_hybrid(&scene, names[i], 2);
		assert_folds(&scene, "", "app;small 2\n");
	}
}

TEST(an_empty_event_is_not_the_default)
{
	SCENE(scene, .source = {.name = "cycles", .frequency = 1000});
	scene_begin(&scene, 0);
	define(&scene, (struct event_source){1, "instructions", .period = 5});
	define(&scene, (struct event_source){2, "task-clock", .unit = UNIT_NANOSECONDS});
	scene_start(&scene, 0, 1, "app");
	send(&scene, 1 * MS, 1, (struct batch){1, "counted", 3, 5, 0});
	send(&scene, 2 * MS, 1, (struct batch){2, "timed", 4, 1000000, 0});
	scene_end(&scene, 4 * MS);
	assert_folds(&scene, "", "app;timed 4\n");
	assert_folds(&scene, "--wall", "app;timed 4000\n");
	assert_refused(&scene, "--event cycles", "gave no samples");
}

static void write_off_cpu(struct scene *scene)
{
	scene->sched = "off";
	scene_begin(scene, 0);
	define(scene, (struct event_source){1, "offcpu-time", .unit = UNIT_NANOSECONDS,
					    .flags = SOURCE_NEVER_ON_CPU});
	scene_task(scene, 0, 1, TASK_PRESENT, "app");
	send(scene, 1 * MS, 1, (struct batch){0, "work", 3, 1000000, 0});
	send(scene, 8 * MS, 1, (struct batch){1, "nap", 2, 2000000, 0});
	send(scene, 9 * MS, 1, (struct batch){1, "blink", 1, 5000, 0});
	scene_end(scene, 10 * MS);
}

TEST(off_cpu_samples_are_waits)
{
	SCENE(scene);
	write_off_cpu(&scene);
	assert_folds(&scene, "", "app;work 3\n");
	assert_folds(&scene, "--off-cpu", "app;blink;[blocked] 5\napp;nap;[blocked] 4000\n");
	assert_folds(&scene, "--off-cpu --min-wait 1ms", "app;nap;[blocked] 4000\n");
	assert_folds(&scene, "--event offcpu-time", "app;blink 5000\napp;nap 4000000\n");
	FOLDING(wall, &scene, "--wall");
	assert_string_equal(wall.lines,
			    "app;blink;[blocked] 5\napp;nap;[blocked] 4000\napp;work 3000\n");
	assert_refused(&scene, "--wakers", "record --wakers");
}

TEST(beside_off_cpu_samples_cycles_are_time_only_at_a_known_frequency)
{
	SCENE(timed, .source = {.name = "cycles", .frequency = 500});
	write_off_cpu(&timed);
	assert_folds(&timed, "--wall --grep work", "app;work 6000\n");
	SCENE(untimed, .source = {.name = "cycles", .period = 1000000});
	write_off_cpu(&untimed);
	assert_refused(&untimed, "--wall", "--off-cpu");
	assert_folds(&untimed, "--off-cpu --grep nap", "app;nap;[blocked] 4000\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(samples_are_shared_out_by_period_and_keep_their_total),
		cmocka_unit_test(threads_and_times_choose_the_samples_to_share_and_names_do_not),
		cmocka_unit_test(unlike_periods_are_worth_fewer_samples_even_in_one_stack),
		cmocka_unit_test(the_same_events_do_not_differ_because_their_periods_do),
		cmocka_unit_test(the_types_of_core_are_one_event),
		cmocka_unit_test(a_type_of_core_may_have_no_samples),
		cmocka_unit_test(codes_and_other_devices_are_not_types_of_core),
		cmocka_unit_test(an_empty_event_is_not_the_default),
		cmocka_unit_test(off_cpu_samples_are_waits),
		cmocka_unit_test(beside_off_cpu_samples_cycles_are_time_only_at_a_known_frequency),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
