/* Every pass over a recording gives the events of the first, or fails, whatever its inputs do. */
#include <fcntl.h>
#include <sys/resource.h>

#include "base/file.h"
#include "lib/profile/collector.h"
#include "lib/profile/refiner.h"
#include "tests/support/folding.h"

enum {
	MORE_THAN_MEMORY_HOLDS = 400000 /* waits */
};

static void send_waits(struct scene *scene, uint64_t start, unsigned count, const char *stack)
{
	for (uint64_t time = start; time < start + count * 2 * MS; time += 2 * MS) {
		scene_samples(scene, time, 100, stack, 1);
		scene_out(scene, time + MS, 100, TASK_SLEEPING, stack);
		scene_in(scene, time + 2 * MS, 100);
	}
}

static void begin_waits(struct scene *scene, unsigned count, const char *stack)
{
	scene_begin(scene, 0);
	scene_start(scene, 0, 100, "app");
	send_waits(scene, 0, count, stack);
	scene_flush(scene);
}

struct pass {
	struct replay_position at;
	uint64_t count;
	uint64_t hash;
};

static int note(struct pass *pass, uint64_t time, uint64_t what)
{
	pass->count++;
	pass->hash = hash_pair(hash_pair(pass->hash, time), hash_pair(what, pass->at.span));
	return 0;
}

static int note_event(void *context, const struct replay_event *taken, struct error *error UNUSED)
{
	struct event event = *taken->event;
	const uint32_t *stack = event_stack_field(&event);
	return note(context, event.time, hash_pair(event.type, stack ? *stack : taken->source));
}

static int note_interval(void *context, const struct sched_interval *part,
			 const struct sched_interval *whole UNUSED, struct error *error UNUSED)
{
	return note(context, part->end, hash_pair(part->thread, part->stack));
}

static int run_pass(struct folding *opened, struct pass *pass, struct error *error)
{
	const struct replay_consumer consumer = {.event = note_event,
						 .interval = note_interval,
						 .context = pass,
						 .position = &pass->at};
	return recording_replay(&opened->recording, &opened->options.filter, &consumer, error);
}

static void open_inputs(struct folding *opened, const char *paths)
{
	struct error error = {0};
	folding_parse(opened, paths, "");
	const struct recording_options options = {.paths = opened->options.inputs.items,
						  .path_count = opened->options.inputs.count,
						  .naming = &opened->options.naming,
						  .replayable = true};
	assert_ok(recording_open(&opened->recording, &options, &error), &error);
}

static struct pass good_pass(struct folding *opened)
{
	struct error error = {0};
	struct pass pass = {0};
	assert_ok(run_pass(opened, &pass, &error), &error);
	return pass;
}

static void assert_passes_again(struct folding *opened, struct pass first)
{
	uint64_t samples = opened->recording.sources.items[0].samples;
	size_t stacks = opened->recording.stacks.stacks.count;
	size_t spans = opened->recording.spans.count;
	struct pass again = good_pass(opened);
	assert_int_equal(again.count, first.count);
	assert_int_equal(again.hash, first.hash);
	assert_int_equal(opened->recording.sources.items[0].samples, samples);
	assert_int_equal(opened->recording.stacks.stacks.count, stacks);
	assert_int_equal(opened->recording.spans.count, spans);
}

static void assert_pass_fails(struct folding *opened, const char *part)
{
	struct error error = {0};
	struct pass pass = {0};
	assert_true(run_pass(opened, &pass, &error) < 0);
	assert_contains(error.message, part);
}

static void copy_file(const char *from, const char *to)
{
	CLEANUP(buffer_deinit) struct buffer bytes = {0};
	assert_int_equal(file_read(from, SIZE_MAX / 2, &bytes), 0);
	AUTO_CLOSE int fd = open(to, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	assert_int_equal(file_write_all(fd, bytes.bytes, bytes.size), 0);
}

TEST(what_a_file_gains_after_the_first_pass_is_left_out)
{
	SCENE(scene, .recording = 1);
	begin_waits(&scene, 3, "main;early");
	CLEANUP(folding_deinit) struct folding opened = {0};
	open_inputs(&opened, scene.path);
	struct pass first = good_pass(&opened);
	assert_true(first.count >= 15);
	send_waits(&scene, 6 * MS, 3, "main;late");
	scene_end(&scene, 12 * MS);
	assert_passes_again(&opened, first);
}

TEST(a_file_that_is_replaced_or_deleted_is_still_read)
{
	SCENE(scene, .recording = 1);
	SCENE(other, .recording = 2);
	begin_waits(&scene, 3, "main;old");
	begin_waits(&other, 5, "main;new");
	CLEANUP(folding_deinit) struct folding opened = {0};
	open_inputs(&opened, scene.path);
	struct pass first = good_pass(&opened);
	assert_int_equal(unlink(scene.path), 0);
	assert_passes_again(&opened, first);
	copy_file(other.path, scene.path);
	assert_passes_again(&opened, first);
}

TEST(a_file_that_is_rewritten_fails_and_a_copy_does_not)
{
	SCENE(scene, .recording = 1);
	SCENE(other, .recording = 2);
	SCENE(copy, .recording = 3);
	begin_waits(&scene, 3, "main;old");
	begin_waits(&other, 5, "main;new");
	scene_create_file(&copy);
	copy_file(scene.path, copy.path);
	CLEANUP(folding_deinit) struct folding opened = {0}, opened_copy = {0};
	open_inputs(&opened, scene.path);
	open_inputs(&opened_copy, copy.path);
	struct pass first = good_pass(&opened);
	good_pass(&opened_copy);

	copy_file(other.path, scene.path);
	assert_pass_fails(&opened, "changed while it was being read; copy it");
	assert_int_equal(truncate(scene.path, 0), 0);
	assert_pass_fails(&opened, "changed while it was being read");
	assert_passes_again(&opened_copy, first);
}

TEST(more_files_than_descriptors_are_read_again_by_name)
{
	SCENE(cut, .recording = 1);
	SCENE(whole, .recording = 2);
	begin_waits(&cut, 3, "main;cut");
	begin_waits(&whole, 2, "main;whole");
	scene_segment(&whole, 4 * MS);
	send_waits(&whole, 4 * MS, 2, "main;second;segment");
	scene_end(&whole, 8 * MS);
	CLEANUP(buffer_deinit) struct buffer paths = {0};
	for (int i = 0; i < 15; i++)
		buffer_printf(&paths, "%s %s ", cut.path, whole.path);
	CLEANUP(folding_deinit) struct folding opened = {0};
	struct rlimit before;
	assert_int_equal(getrlimit(RLIMIT_NOFILE, &before), 0);
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){28, before.rlim_max}), 0);
	open_inputs(&opened, buffer_text(&paths));
	assert_passes_again(&opened, good_pass(&opened));
	assert_int_equal(opened.recording.spans.count, 30);
	assert_int_equal(unlink(whole.path), 0);
	assert_pass_fails(&opened, "changed while it was being read");
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &before), 0);
	copy_file(cut.path, whole.path);
	assert_pass_fails(&opened, "changed while it was being read");
}

static void open_standard_input(struct folding *opened, const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	assert_int_equal(dup2(fd, STDIN_FILENO), STDIN_FILENO);
	open_inputs(opened, "-");
}

TEST(a_long_standard_input_is_kept_in_tmpdir_and_a_file_needs_no_room_there)
{
	SCENE(scene, .recording = 1);
	begin_waits(&scene, MORE_THAN_MEMORY_HOLDS, "f");
	char folder[] = "/tmp/flamerec-spool-XXXXXX";
	CLEANUP(folding_deinit) struct folding file = {0}, refused = {0}, kept = {0};

	assert_int_equal(setenv("TMPDIR", "/dev/null", true), 0);
	open_inputs(&file, scene.path);
	struct pass first = good_pass(&file);
	assert_passes_again(&file, first);
	open_standard_input(&refused, scene.path);
	assert_pass_fails(&refused, "set TMPDIR to a writable folder that has room");
	assert_pass_fails(&refused, "cannot be replayed again");

	assert_int_equal(setenv("TMPDIR", mkdtemp(folder), true), 0);
	open_standard_input(&kept, scene.path);
	assert_int_equal(good_pass(&kept).hash, first.hash);
	assert_int_equal(rmdir(folder), 0);
	assert_passes_again(&kept, first);
	assert_passes_again(&kept, first);
	assert_int_equal(unsetenv("TMPDIR"), 0);
}

TEST(sums_agree_with_the_timeline_however_late_a_generated_name_comes)
{
	SCENE(scene, .recording = 1);
	scene_begin(&scene, 0);
	scene_start(&scene, 0, 100, "app");
	scene_samples(&scene, 0, 100, "j:44", 100000);
	scene_flush(&scene);
	const struct event_symbol symbols[] = {
		{SCENE_JIT, 0x40, 8, "first", 0, 0},
		{SCENE_JIT, 0x40, 8, "second", scene_time(10 * MS), 0},
	};
	for (size_t i = 0; i < ARRAY_LENGTH(symbols); i++)
		scene_send(&scene, (struct event){.type = EVENT_SYMBOL, .symbol = symbols[i]});
	scene_end(&scene, 100000 * MS);

	struct error error = {0};
	CLEANUP(folding_deinit) struct folding opened = {0};
	const struct profile *profile = &opened.profile;
	folding_parse(&opened, scene.path, "");
	assert_ok(profile_load(&opened.profile, &opened.recording, &opened.options, LOAD_TIMELINE,
			       &error),
		  &error);
	assert_int_equal(profile->sources.items[0].samples, 100000);
	assert_int_equal(profile->entries.count, 2);
	vector_for_each(entry, &profile->entries)
		assert_string_equal(profile_leaf_label(profile, entry->stack)->name,
				    entry->count == 10 ? "first" : "second");
}

TEST(code_that_is_generated_elsewhere_does_not_split_a_stacks_sums)
{
	SCENE(scene, .recording = 1);
	scene_begin(&scene, 0);
	scene_start(&scene, 0, 100, "app");
	for (uint64_t i = 0; i < 100; i++) {
		struct event_symbol born = {
			SCENE_JIT, i == 70 ? 0x40 : 0x100 + 8 * i, 8, "f", scene_time(i * MS), 0};
		scene_send(&scene, (struct event){.type = EVENT_SYMBOL, .symbol = born});
		struct event_sample sample = {.stack = scene_stack(&scene, "j:44;main;j:84"),
					      .count = 1,
					      .period = 1,
					      .value_count = 1,
					      .values = &i};
		scene_at(&scene, i * MS, 100, (struct event){EVENT_SAMPLE, .sample = sample});
	}
	scene_end(&scene, 100 * MS);
	CLEANUP(folding_deinit) struct folding opened = {0};
	CLEANUP(sums_deinit) struct sums sums = {0};
	struct error error = {0};
	open_inputs(&opened, scene.path);
	opened.profile = (struct profile){.recording = &opened.recording,
					  .selection = &opened.options.filter,
					  .refiner = refiner_create(&opened.recording)};
	assert_ok(collect(&opened.profile, &sums, &error), &error);
	CLEANUP(buffer_deinit) struct buffer counts = {0};
	vector_for_each(sum, &sums.all)
		if (sum->entry.kind == ENTRY_SAMPLES)
			buffer_printf(&counts, "%d:%d ", (int)sum->entry.count,
				      (int)sums.values.items[sum->entry.first_value]);
	assert_string_equal(buffer_text(&counts), "70:2415 30:2535 ");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(what_a_file_gains_after_the_first_pass_is_left_out),
		cmocka_unit_test(a_file_that_is_replaced_or_deleted_is_still_read),
		cmocka_unit_test(a_file_that_is_rewritten_fails_and_a_copy_does_not),
		cmocka_unit_test(more_files_than_descriptors_are_read_again_by_name),
		cmocka_unit_test(
			a_long_standard_input_is_kept_in_tmpdir_and_a_file_needs_no_room_there),
		cmocka_unit_test(sums_agree_with_the_timeline_however_late_a_generated_name_comes),
		cmocka_unit_test(code_that_is_generated_elsewhere_does_not_split_a_stacks_sums),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
