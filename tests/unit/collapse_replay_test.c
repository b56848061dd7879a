/* A recording that is opened once must answer each question as if it had been read for that one. */
#include <fcntl.h>

#include "collapse/collapse.h"
#include "profile/timeline.h"
#include "tests/support/folding.h"

/* Two threads, with generated code that changes its name, an interrupt, and a second segment. */
static void tell_story(struct scene *scene)
{
	scene_begin(scene, 0);
	scene_start(scene, 0, 100, "app");
	scene_start(scene, 0, 101, "helper");
	scene_samples(scene, 0, 100, "main;j:44", 6);
	scene_out(scene, 6 * MS, 100, TASK_SLEEPING, "main;j:44;k:schedule;k:perf_trace_switch");
	scene_samples(scene, 6 * MS, 101, "assist", 3);
	scene_wake(scene, 9 * MS, 100, 0, "k:idle;k:asm_sysvec_timer;k:wake");
	scene_in(scene, 10 * MS, 100);
	scene_task(scene, 10 * MS, 101, TASK_RENAMED, "renamed");
	scene_segment(scene, 10 * MS);
	scene_samples(scene, 10 * MS, 100, "main;j:44", 2);
	scene_samples(scene, 12 * MS, 101, "assist", 4);
	const struct event_symbol symbols[] = {
		{SCENE_JIT, 0x40, 8, "first", 0, 0},
		{SCENE_JIT, 0x40, 8, "second", scene_time(4 * MS), 0},
	};
	for (size_t i = 0; i < ARRAY_LENGTH(symbols); i++)
		scene_send(scene, (struct event){.type = EVENT_SYMBOL, .symbol = symbols[i]});
	scene_end(scene, 16 * MS);
}

static void open_kept(struct folding *opened, const char *path)
{
	struct error error = {0};
	folding_parse(opened, path, "");
	assert_ok(profile_load(&opened->profile, &opened->recording, &opened->options,
			       LOAD_TIMELINE, &error),
		  &error);
}

static void fold_profile(struct folding *folding)
{
	struct error error = {0};
	size_t size;
	CLEANUP(profile_warnings_deinit) struct profile_warnings warnings = {0};
	AUTO_FCLOSE FILE *file = open_memstream(&folding->lines, &size);
	assert_ok(collapse_write(&folding->profile, &folding->options, file, &warnings,
				 &(struct regression){0}, &error),
		  &error);
}

TEST(one_recording_gives_a_profile_for_each_selection)
{
	static const char *const questions[] = {
		"--time 0,3ms",		 "--wakers",	  "--comm renamed",
		"--only-tid 100 --wall", "--grep second", "",
	};
	SCENE(scene, .recording = 1);
	tell_story(&scene);
	CLEANUP(folding_deinit) struct folding opened = {0};
	open_kept(&opened, scene.path);

	/* All are made before any is read, since each adds the stacks that it derives. */
	struct folding asked[ARRAY_LENGTH(questions)] = {0};
	for (size_t i = 0; i < ARRAY_LENGTH(questions); i++) {
		struct error error = {0};
		folding_parse(&asked[i], scene.path, questions[i]);
		assert_ok(profile_aggregate(&asked[i].profile, &opened.recording,
					    &asked[i].options.filter, GROUP_BY_THREAD, &error),
			  &error);
	}
	for (size_t i = 0; i < ARRAY_LENGTH(questions); i++) {
		fold_profile(&asked[i]);
		assert_folds(&scene, questions[i], asked[i].lines);
	}
	assert_string_equal(asked[0].lines, "app;main;first 3\n");
	assert_string_equal(asked[2].lines, "renamed;assist 4\n");
	assert_string_equal(asked[4].lines, "app;main;second 4\n");
	for (size_t i = 0; i < ARRAY_LENGTH(questions); i++)
		folding_deinit(&asked[i]);
}

struct listing {
	const struct profile *profile;
	struct buffer text;
};

static int list_sample(void *context, const struct replay_sample *sample)
{
	struct listing *listing = context;
	buffer_printf(&listing->text, "%s ",
		      profile_leaf_label(listing->profile, sample->stack)->name);
	return 0;
}

static int list_sleep(void *context, const struct sched_interval *interval)
{
	struct listing *listing = context;
	if (interval->state != TASK_SLEEPING)
		return 0;
	CLEANUP(profile_path_deinit) struct profile_path waker = {0};
	TRY(profile_stack_path(listing->profile, interval->waker.stack, &waker));
	buffer_printf(&listing->text, "[%s, woken from %s] ",
		      profile_leaf_label(listing->profile, interval->stack)->name,
		      listing->profile->labels.items[waker.labels.items[0]].name);
	return 0;
}

TEST(a_pipe_can_be_replayed_with_the_stacks_that_results_show)
{
	SCENE(scene, .recording = 1);
	tell_story(&scene);
	int ends[2];
	char bytes[4096], path[32];
	AUTO_CLOSE int file = open(scene.path, O_RDONLY);
	ssize_t size = read(file, bytes, sizeof(bytes));
	assert_in_range(size, 1, sizeof(bytes) - 1);
	assert_int_equal(pipe(ends), 0);
	assert_int_equal(write(ends[1], bytes, (size_t)size), size);
	close(ends[1]);
	(void)snprintf(path, sizeof(path), "/dev/fd/%d", ends[0]);
	CLEANUP(folding_deinit) struct folding opened = {0};
	open_kept(&opened, path);
	close(ends[0]);

	for (int round = 0; round < 2; round++) {
		struct error error = {0};
		struct listing listing = {.profile = &opened.profile};
		const struct timeline_consumer consumer = {&listing, list_sample,
							   .interval = list_sleep};
		assert_ok(timeline_replay(&opened.profile, &consumer, &error), &error);
		assert_string_equal(buffer_text(&listing.text),
				    "first first first first second second assist assist assist "
				    "[schedule, woken from asm_sysvec_timer] "
				    "second second assist assist assist assist ");
		buffer_deinit(&listing.text);
	}
}

TEST(a_recording_that_kept_no_events_refuses_a_second_replay)
{
	SCENE(scene, .recording = 1);
	tell_story(&scene);
	FOLDING(folding, &scene, "");
	struct error error = {0};
	assert_int_equal(timeline_replay(&folding.profile, &(struct timeline_consumer){0}, &error),
			 -EINVAL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(one_recording_gives_a_profile_for_each_selection),
		cmocka_unit_test(a_pipe_can_be_replayed_with_the_stacks_that_results_show),
		cmocka_unit_test(a_recording_that_kept_no_events_refuses_a_second_replay),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
