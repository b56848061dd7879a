/* Weights, filters, names and merging, as folded lines show them. */
#include "base/units.h"
#include "event/info.h"
#include "profile/timeline.h"
#include "tests/support/folding.h"
#include "tree/tree.h"

/* `app` runs for 10 ms, sleeps for 20 and is preempted for 5. `helper` reads a disk on CPU 1. */
static void tell_two_threads(struct scene *scene)
{
	scene_begin(scene, 0);
	scene_start(scene, 0, 100, "app");
	scene_samples(scene, 0, 100, "main;parse", 6);
	scene_samples(scene, 6 * MS, 100, "main;write;k:vfs_write", 2);
	scene_out(scene, 8 * MS, 100, TASK_SLEEPING, "main;nap;k:schedule");
	scene->cpu = 1;
	scene_start(scene, 10 * MS, 101, "helper");
	scene_samples(scene, 10 * MS, 101, "start;load", 4);
	scene_out(scene, 14 * MS, 101, TASK_UNINTERRUPTIBLE, "start;load;k:io_schedule");
	scene->cpu = 0;
	scene_in(scene, 28 * MS, 100);
	scene_samples(scene, 28 * MS, 100, "main;parse", 2);
	scene_out(scene, 30 * MS, 100, TASK_RUNNABLE, "main;parse");
	scene_in(scene, 35 * MS, 100);
	scene_exit(scene, 35 * MS, 100);
	scene_end(scene, 40 * MS);
}

TEST(each_weight_selects_its_own_time)
{
	SCENE(scene, .recording = 1);
	tell_two_threads(&scene);
	assert_folds(&scene, "",
		     "app;main;parse 8\napp;main;write;vfs_write 2\nhelper;start;load 4\n");
	assert_folds(&scene, "--unit us --comm helper", "helper;start;load 4000\n");
	assert_folds(&scene, "--event cpu-clock --comm helper", "helper;start;load 4000000\n");
	assert_folds(&scene, "--off-cpu",
		     "app;main;nap;schedule;[sleeping] 20000\n"
		     "app;main;parse;[runnable] 5000\n"
		     "helper;start;load;io_schedule;[uninterruptible] 26000\n");
	assert_folds(&scene, "--wall --unit ms --only-tid 100",
		     "app;main;nap;schedule;[sleeping] 20\n"
		     "app;main;parse 8\n"
		     "app;main;parse;[runnable] 5\n"
		     "app;main;write;vfs_write 2\n");
}

TEST(filters_select_and_clip)
{
	SCENE(scene, .recording = 1);
	tell_two_threads(&scene);
	assert_folds(&scene, "--only-pid 7,100 --cpu 1", "helper;start;load 4\n");
	assert_folds(&scene, "--grep ^vfs_ --grep load",
		     "app;main;write;vfs_write 2\nhelper;start;load 4\n");
	assert_folds(&scene, "--grep main --exclude wri.e", "app;main;parse 8\n");
	assert_folds(&scene, "--state runnable", "app;main;parse;[runnable] 5000\n");
	assert_folds(&scene, "--time 5ms,7ms", "app;main;parse 1\napp;main;write;vfs_write 1\n");
	assert_folds(&scene, "--off-cpu --time 20ms,31ms --comm app",
		     "app;main;nap;schedule;[sleeping] 8000\napp;main;parse;[runnable] 1000\n");
	/* A wait's whole length decides, not what is left of it. */
	assert_folds(&scene, "--min-wait 21ms --time 0.039,",
		     "helper;start;load;io_schedule;[uninterruptible] 1000\n");
}

TEST(the_flags_of_the_perl_script_keep_their_meaning)
{
	SCENE(scene, .recording = 1);
	scene_begin(&scene, 0);
	scene_start(&scene, 0, 101, "app");
	scene_samples(&scene, 0, 101, "p:1a0;j:40;k:read", 1);
	struct event_symbol hot = {.module = SCENE_JIT, .start = 0x40, .size = 8, .name = "hot"};
	struct event_symbol unnamed = {.module = SCENE_PROGRAM, .start = 0x180, .size = 0x40};
	scene_send(&scene, (struct event){.type = EVENT_SYMBOL, .symbol = hot});
	scene_send(&scene, (struct event){.type = EVENT_SYMBOL, .symbol = unnamed});
	scene_end(&scene, MS);
	assert_folds(&scene, "--pid --kernel", "app-100;app+0x180;hot;read_[k] 1\n");
	assert_folds(&scene, "--tid --pid --jit", "app-100/101;app+0x180;hot_[j];read 1\n");
	assert_folds(&scene, "--all --addrs", "app;[app <1a0>];hot_[j];read_[k] 1\n");
	assert_folds(&scene, "--event-filter=cpu-clock --unit samples",
		     "app;app+0x180;hot;read 1\n");
}

TEST(inline_frames_and_lines_follow_their_flags)
{
	SCENE(scene, .recording = 1);
	const struct event_line levels[] = {{"_Z5innerv", "/src/b.h", 7, 0, NULL},
					    {"", "/src/a.c", 3, 0, NULL}};
	scene_begin(&scene, 0);
	scene_start(&scene, 0, 100, "app");
	scene_samples(&scene, 0, 100, "p:10", 1);
	scene_send(&scene, (struct event){.type = EVENT_SYMBOL,
					  .symbol = {SCENE_PROGRAM, 0, 0x20, "outer", 0, 0}});
	scene_send(&scene,
		   (struct event){.type = EVENT_LINES, .lines = {SCENE_PROGRAM, 0x10, 2, levels}});
	scene_end(&scene, MS);
	assert_folds(&scene, "", "app;outer;inner 1\n");
	assert_folds(&scene, "--no-inline", "app;outer 1\n");
	assert_folds(&scene, "--no-demangle", "app;outer;_Z5innerv 1\n");
	assert_folds(&scene, "--lines --grep ^inner$", "app;outer (a.c:3);inner (b.h:7) 1\n");
}

TEST(lines_are_in_byte_order_and_names_are_harmless)
{
	SCENE(scene, .recording = 1);
	scene_begin(&scene, 0);
	scene_start(&scene, 0, 100, "a;b\n\033[2J");
	const char *stacks[] = {"f;g", "f_x", "f.cold;h", "f", "k:f", "tab\there"};
	for (size_t i = 0; i < ARRAY_LENGTH(stacks); i++)
		scene_samples(&scene, i * MS, 100, stacks[i], 1);
	scene_end(&scene, 6 * MS);
	assert_folds(&scene, "",
		     "a:b__[2J;f 2\na:b__[2J;f.cold;h 1\na:b__[2J;f;g 1\na:b__[2J;f_x 1\n"
		     "a:b__[2J;tab_here 1\n");
}

TEST(functions_of_one_name_show_as_the_heaviest)
{
	SCENE(scene, .recording = 1);
	scene_begin(&scene, 0);
	scene_start(&scene, 0, 100, "app");
	scene_samples(&scene, 0, 100, "k:start", 2);
	for (unsigned i = 0; i < 20; i++)
		scene_samples(&scene, 2 * MS, 100,
			      (char[]){'s', 't', 'a', 'r', 't', ';', (char)('a' + i), 0}, 1);
	scene_end(&scene, 3 * MS);
	FOLDING(folding, &scene, "");
	CLEANUP(profile_tree_deinit) struct profile_tree tree = {0};
	struct error error = {0};
	assert_ok(profile_tree_build(&tree, &folding.profile, &folding.options.query, &error),
		  &error);
	assert_int_equal(tree.nodes.count, 23);
	assert_int_equal(profile_tree_label(&tree, 2)->kind, LABEL_PROGRAM);
}

TEST(rounding_keeps_the_total)
{
	SCENE(scene, .source.period = 400 * NS_PER_US);
	scene_begin(&scene, 0);
	scene_start(&scene, 0, 100, "app");
	for (unsigned i = 0; i < 100; i++)
		scene_samples(&scene, i * 400ULL, 100,
			      (char[]){'f', (char)('0' + i / 10), ';', (char)('0' + i % 10), 0}, 1);
	scene_end(&scene, 40 * MS);
	FOLDING(folding, &scene, "--unit ms");
	CLEANUP(profile_tree_deinit) struct profile_tree tree = {0};
	struct error error = {0};
	assert_ok(profile_tree_build(&tree, &folding.profile, &folding.options.query, &error),
		  &error);
	assert_int_equal(tree.nodes.items[0].total, 40);
	vector_for_each(node, &tree.nodes)
		assert_int_equal(node->total, node->depth == 3 ? 1 : node->depth == 2 ? 4 : 40);
	assert_int_equal(tree.entry_nodes.count, 100);
	vector_for_each(node, &tree.entry_nodes)
		assert_in_range(tree.nodes.items[*node].depth, 2, 3);
}

TEST(jit_names_depend_on_the_time_and_may_come_late)
{
	SCENE(scene, .recording = 1);
	scene_begin(&scene, 0);
	scene_start(&scene, 0, 100, "vm");
	scene_samples(&scene, 0, 100, "main;j:44", 10);
	scene_segment(&scene, 10 * MS);
	const struct event_symbol symbols[] = {
		{SCENE_JIT, 0x40, 8, "first", scene_time(1 * MS), 0},
		{SCENE_JIT, 0x40, 8, "second", scene_time(4 * MS), 0},
	};
	for (size_t i = 0; i < ARRAY_LENGTH(symbols); i++)
		scene_send(&scene, (struct event){.type = EVENT_SYMBOL, .symbol = symbols[i]});
	scene_end(&scene, 10 * MS);
	assert_folds(&scene, "--time 1ms,", "vm;main;first 3\nvm;main;second 6\n");
}

TEST(memory_follows_stacks_rather_than_samples)
{
	SCENE(scene, .recording = 1);
	scene_begin(&scene, 0);
	scene_start(&scene, 0, 100, "vm");
	scene_samples(&scene, 0, 100, "main;j:44", 150000);
	scene_end(&scene, 150000 * MS);
	FOLDING(folding, &scene, "");
	assert_contains(folding.lines, " 150000\n");
	assert_int_equal(folding.profile.entries.count, 1);
	assert_false(folding.recording.options.replayable);
}

static void tell_one_sample(struct scene *scene)
{
	scene_begin(scene, 0);
	scene_start(scene, 0, 100, "app");
	scene_samples(scene, 0, 100, "main", 1);
	scene_end(scene, MS);
}

TEST(inputs_merge_if_their_units_convert)
{
	SCENE(fast, .recording = 1);
	SCENE(again, .recording = 2);
	SCENE(slow, .recording = 3, .source.period = 10 * NS_PER_MS);
	SCENE(cycles, .recording = 4, .source = {.name = "cycles", .period = 1000});
	tell_one_sample(&fast);
	tell_one_sample(&again);
	tell_one_sample(&slow);
	tell_one_sample(&cycles);
	assert_folds(&fast, again.path, "app;main 2\n");
	assert_folds(&fast, slow.path, "app;main 11000\n");
	assert_warns(&fast, slow.path, "different rates");
	assert_refused(&fast, cycles.path, "cpu-clock (time) of /");
	assert_refused(&fast, cycles.path, "cycles (events) of /");
	assert_folds(&cycles, "--event cycles", "app;main 1000\n");
	assert_folds(&cycles, "--unit us", "app;main 1000\n");
}

TEST(a_group_member_is_weighed_by_its_values)
{
	SCENE(scene, .source = {.name = "cycles:u", .period = 100});
	scene_begin(&scene, 0);
	const char *members[] = {"instructions:u", "branches:u"};
	for (uint32_t i = 0; i < ARRAY_LENGTH(members); i++)
		scene_send(&scene, (struct event){.type = EVENT_SOURCE,
						  .source = {.id = i + 1,
							     .name = members[i],
							     .use = SOURCE_MEMBER}});
	scene_start(&scene, 0, 100, "app");
	struct event_sample sample = {0, scene_stack(&scene, "main"), 1, 100,
				      2, (uint64_t[]){70, 9}};
	for (uint64_t time = 0; time < 3; time++)
		scene_at(&scene, time, 100, (struct event){.type = EVENT_SAMPLE, .sample = sample});
	scene_end(&scene, MS);
	assert_folds(&scene, "--event cycles", "app;main 300\n");
	assert_folds(&scene, "--event instructions:u", "app;main 210\n");
	assert_folds(&scene, "--event branches", "app;main 27\n");
}

TEST(page_faults_do_not_stand_for_running_time)
{
	SCENE(scene, .source = {.name = "page-faults", .period = 1});
	tell_one_sample(&scene);
	assert_folds(&scene, "", "app;main 1\n");
	assert_folds(&scene, "--wall", "app;[no stack] 1000\n");
	assert_refused(&scene, "--unit us", "does not convert to us");
}

TEST(imported_fractions_keep_their_total)
{
	SCENE(scene, .sched = "off",
	      .source = {.name = "folded", .unit = UNIT_UNKNOWN, .decimals = 1});
	scene_begin(&scene, 0);
	scene_task(&scene, 0, 100, TASK_PRESENT, "app");
	for (const char *name = "abc"; *name; name++) {
		struct event_sample sample = {.stack = scene_stack(&scene, (char[]){*name, 0}),
					      .count = 14};
		scene_at(&scene, 0, 100, (struct event){.type = EVENT_SAMPLE, .sample = sample});
	}
	scene_end(&scene, 0);
	assert_folds(&scene, "", "app;a 1\napp;b 2\napp;c 1\n");
	assert_refused(&scene, "--unit us", "does not convert");
}

TEST(an_empty_result_says_why_and_what_to_run)
{
	SCENE(scene, .recording = 1);
	SCENE(unscheduled, .sched = "off");
	SCENE(asleep, .recording = 1);
	SCENE(busy, .recording = 1);
	tell_two_threads(&scene);
	tell_one_sample(&busy);
	scene_begin(&unscheduled, 0);
	scene_end(&unscheduled, MS);
	scene_begin(&asleep, 0);
	scene_present(&asleep, 0, 100, "app", TASK_SLEEPING, "main");
	scene_end(&asleep, MS);
	assert_refused(&unscheduled, "--off-cpu", "without --no-sched: flamerec record");
	assert_refused(&unscheduled, "--wall", "without --no-sched: flamerec record");
	assert_refused(&asleep, "", "see where it waited with --off-cpu");
	assert_refused(&busy, "--off-cpu", "--on-cpu or --wall");
	assert_refused(&scene, "--wakers", "flamerec record --wakers");
	assert_refused(&scene, "--event cycles", "record -e cycles -- CMD (it has cpu-clock)");
	assert_refused(&scene, "--comm nobody", "no samples passed --comm");
	assert_refused(&scene, "--grep x9 --min-wait 1", "no waits passed --min-wait and --grep");
	assert_refused(&scene, "--time 9s,", "only 40");
	assert_refused(&asleep, "--off-cpu --time 0,1us --unit ms", "use --unit ns");
}

TEST(wrong_calls_are_named)
{
	SCENE(scene, .recording = 1);
	tell_one_sample(&scene);
	assert_refused(&scene, "--wall --off-cpu", "--off-cpu: it cannot go with --wall");
	assert_refused(&scene, "--time 5s,2s", "does not end after it starts");
	assert_refused(&scene, "--time 5s", "FROM,TO");
	assert_refused(&scene, "--state asleep", "--state: 'asleep'");
	assert_refused(&scene, "--grep (", "not a regular expression");
	assert_refused(&scene, "--only-pid 1,,2", "--only-pid");
	assert_refused(&scene, "--on-cpu --min-wait 1ms", "use --off-cpu");
	assert_refused(&scene, "--wall --unit samples", "measures time");
	assert_refused(&scene, "--colour", "unknown or ambiguous option --colour");
	assert_refused(&scene, "--wall=1", "--wall takes no value");
	assert_refused(&scene, "--comm", "--comm needs a value");
	assert_refused(&scene, "- -", "only once");
}

TEST(a_stack_that_lacks_only_start_up_code_is_not_warned_of)
{
	SCENE(scene, .recording = 1);
	scene_begin(&scene, 0);
	scene_start(&scene, 0, 100, "app");
	scene_samples(&scene, 0, 100, "[truncated];__libc_start_call_main;main;parse", 100);
	scene_samples(&scene, 100 * MS, 100, "[truncated];p:10;main;parse", 100);
	scene_samples(&scene, 200 * MS, 100, "[truncated];start_thread;worker", 100);
	scene_samples(&scene, 300 * MS, 100, "[truncated];main;compare", 100);
	scene_end(&scene, 400 * MS);
	assert_warns(&scene, "", "25% of the running time has truncated stacks");
	FOLDING(folding, &scene, "--exclude compare");
	assert_contains(folding.lines, "app;[truncated];start_thread;worker 100\n");
	assert_string_equal(buffer_text(&folding.warnings), "");
}

TEST(doubtful_results_come_with_warnings)
{
	SCENE(scene, .recording = 1);
	scene_begin(&scene, 0);
	scene_send(&scene,
		   (struct event){.type = EVENT_NOTE, .note.text = "gave up\033 something"});
	scene_start(&scene, 0, 100, "app");
	scene_samples(&scene, 0, 100, "[truncated];p:10", 3);
	scene_samples(&scene, 3 * MS, 100, "main", 1);
	scene_cut(&scene, 4 * MS);
	assert_warns(&scene, "", "only 4 samples");
	assert_warns(&scene, "", "75% of the running time has truncated stacks");
	assert_warns(&scene, "", "75% of the running time is in functions with no name");
	assert_warns(&scene, "", "gave up_ something");
	assert_warns(&scene, "", "is cut short");
	assert_refused(&scene, "--strict", "is cut short");

	SCENE(sound, .recording = 1);
	scene_begin(&sound, 0);
	scene_start(&sound, 0, 100, "app");
	scene_samples(&sound, 0, 100, "main", 200);
	scene_end(&sound, 200 * MS);
	FOLDING(folding, &sound, "--strict");
	assert_string_equal(buffer_text(&folding.warnings), "");
}

struct timeline_totals {
	size_t samples;
	size_t intervals;
	uint64_t ns;
};

static int count_sample(void *context, const struct replay_sample *sample)
{
	assert_string_equal(sample->comm, sample->cpu ? "helper" : "app");
	((struct timeline_totals *)context)->samples++;
	return 0;
}

static int count_interval(void *context, const struct sched_interval *interval)
{
	struct timeline_totals *totals = context;
	totals->intervals++;
	totals->ns += interval->end - interval->start;
	return 0;
}

TEST(the_timeline_and_the_threads_agree_with_the_entries)
{
	SCENE(scene, .recording = 1);
	tell_two_threads(&scene);
	CLEANUP(folding_deinit) struct folding folding = {0};
	folding_parse(&folding, scene.path, "--time 1ms,");
	struct error error = {0};
	assert_ok(profile_load(&folding.profile, &folding.recording, &folding.options,
			       LOAD_TIMELINE, &error),
		  &error);
	const struct profile *profile = &folding.profile;
	struct timeline_totals totals = {0};
	const struct timeline_consumer consumer = {&totals, count_sample,
						   .interval = count_interval};
	assert_ok(timeline_replay(profile, &consumer, &error), &error);
	assert_int_equal(profile->duration, 39 * NS_PER_MS);
	assert_int_equal(totals.samples, 13);
	assert_int_equal(totals.intervals, 6);
	assert_int_equal(profile->timeline_length, 13 + 6);
	uint64_t total = totals.ns;
	vector_for_each(entry, &profile->entries)
		total -= entry->ns;
	assert_int_equal(total, 0);
	const struct profile_thread *app = &profile->threads.items[0];
	assert_int_equal(profile_thread_life(app), 34 * NS_PER_MS);
	assert_int_equal(app->time[TASK_RUNNING], 9 * NS_PER_MS);
	assert_int_equal(app->samples, 9);
	assert_int_equal(app->switches, 2);
	assert_int_equal(app->preemptions, 1);
}

TEST(unnamed_generated_code_is_not_blamed_on_debug_symbols)
{
	SCENE(scene, .recording = 1);
	scene_begin(&scene, 0);
	scene_start(&scene, 0, 100, "app");
	scene_samples(&scene, 0, 100, "main;j:40", 6);
	scene_samples(&scene, 6 * MS, 100, "work;p:40", 4);
	scene_end(&scene, 10 * MS);
	assert_warns(&scene, "", "write a perf map");
	assert_warns(&scene, "--grep work", "install their debug symbols");
}

TEST(stalled_cycles_do_not_stand_for_running_time)
{
	SCENE(scene,
	      .source = {.name = "stalled-cycles-backend", .unit = UNIT_EVENTS, .period = 1000});
	scene_begin(&scene, 0);
	scene_start(&scene, 0, 100, "app");
	scene_samples(&scene, 0, 100, "main", 2);
	scene_end(&scene, 10 * MS);
	assert_folds(&scene, "--wall", "app;[no stack] 10000\n");
}

TEST(time_that_two_inputs_share_gets_a_warning)
{
	SCENE(scene, .recording = 1);
	SCENE(other, .recording = 2);
	tell_two_threads(&scene);
	tell_two_threads(&other);
	assert_warns(&scene, scene.path, "40.0 ms of one recording is in more than one input");
	FOLDING(apart, &scene, other.path);
	assert_null(strstr(buffer_text(&apart.warnings), "more than one input"));
}

TEST(a_loss_that_was_never_counted_is_not_a_loss_of_0)
{
	SCENE(scene, .recording = 1);
	scene_begin(&scene, 0);
	scene_start(&scene, 0, 100, "app");
	scene_samples(&scene, 0, 100, "main", 2);
	scene_loss(&scene, LOSS_TIMING, 3 * MS, 4 * MS, 0);
	scene_end(&scene, 10 * MS);
	assert_warns(&scene, "", "an unknown number of switches");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_weight_selects_its_own_time),
		cmocka_unit_test(filters_select_and_clip),
		cmocka_unit_test(the_flags_of_the_perl_script_keep_their_meaning),
		cmocka_unit_test(inline_frames_and_lines_follow_their_flags),
		cmocka_unit_test(lines_are_in_byte_order_and_names_are_harmless),
		cmocka_unit_test(functions_of_one_name_show_as_the_heaviest),
		cmocka_unit_test(rounding_keeps_the_total),
		cmocka_unit_test(jit_names_depend_on_the_time_and_may_come_late),
		cmocka_unit_test(memory_follows_stacks_rather_than_samples),
		cmocka_unit_test(inputs_merge_if_their_units_convert),
		cmocka_unit_test(a_group_member_is_weighed_by_its_values),
		cmocka_unit_test(page_faults_do_not_stand_for_running_time),
		cmocka_unit_test(imported_fractions_keep_their_total),
		cmocka_unit_test(an_empty_result_says_why_and_what_to_run),
		cmocka_unit_test(wrong_calls_are_named),
		cmocka_unit_test(a_stack_that_lacks_only_start_up_code_is_not_warned_of),
		cmocka_unit_test(doubtful_results_come_with_warnings),
		cmocka_unit_test(the_timeline_and_the_threads_agree_with_the_entries),
		cmocka_unit_test(unnamed_generated_code_is_not_blamed_on_debug_symbols),
		cmocka_unit_test(stalled_cycles_do_not_stand_for_running_time),
		cmocka_unit_test(time_that_two_inputs_share_gets_a_warning),
		cmocka_unit_test(a_loss_that_was_never_counted_is_not_a_loss_of_0),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
