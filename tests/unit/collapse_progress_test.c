/* What each pass says of its progress, and how that looks on a terminal. */
#include <pty.h>

#include "profile/timeline.h"
#include "tests/support/folding.h"

struct terminal {
	int screen;
	FILE *file;
	struct cli_progress progress;
	struct buffer shown;
};

static void terminal_open(struct terminal *terminal)
{
	int fd;
	assert_int_equal(openpty(&terminal->screen, &fd, NULL, NULL, NULL), 0);
	terminal->file = fdopen(fd, "w");
	assert_int_equal(setvbuf(terminal->file, NULL, _IONBF, 0), 0);
	cli_progress_init(&terminal->progress, "reader", terminal->file);
}

static void terminal_deinit(struct terminal *terminal)
{
	cleanup_fclose(&terminal->file);
	close(terminal->screen);
	buffer_deinit(&terminal->shown);
}

/* All that has been written since the last call. */
static const char *terminal_read(struct terminal *terminal)
{
	buffer_clear(&terminal->shown);
	(void)fputc('$', terminal->file);
	for (char byte; read(terminal->screen, &byte, 1) == 1 && byte != '$';)
		buffer_add_u8(&terminal->shown, (uint8_t)byte);
	return buffer_text(&terminal->shown);
}

#define TERMINAL(name)                                       \
	CLEANUP(terminal_deinit) struct terminal name = {0}; \
	terminal_open(&(name))

static void update_when_due(struct cli_progress *progress, uint64_t done, uint64_t total)
{
	progress->due = 0;
	progress->listener.update(progress, 1, done, total);
}

TEST(each_line_covers_the_one_before_and_the_last_is_wiped)
{
	TERMINAL(terminal);
	terminal.progress.started = UINT64_MAX; /* as if it had never waited */
	update_when_due(&terminal.progress, 999, 0);
	assert_string_equal(terminal_read(&terminal), "\rreader: reading, pass 1: 999 B");
	update_when_due(&terminal.progress, 1, 4);
	assert_string_equal(terminal_read(&terminal), "\rreader: reading, pass 1: 25%  ");
	update_when_due(&terminal.progress, 5, 4);
	assert_string_equal(terminal_read(&terminal), "\rreader: reading, pass 1: 100% ");
	terminal.progress.listener.finish(&terminal.progress);
	assert_string_equal(terminal_read(&terminal), "\r                              \r");
}

TEST(nothing_is_shown_before_it_is_due)
{
	TERMINAL(terminal);
	terminal.progress.due = UINT64_MAX;
	terminal.progress.listener.update(&terminal.progress, 1, 1, 2);
	terminal.progress.listener.finish(&terminal.progress);
	assert_string_equal(terminal_read(&terminal), "");
}

TEST(nothing_is_shown_while_it_mostly_waits_for_a_pipe)
{
	TERMINAL(terminal);
	terminal.progress.started = 0; /* as if it had waited since the machine started */
	update_when_due(&terminal.progress, 999, 0);
	terminal.progress.listener.finish(&terminal.progress);
	assert_string_equal(terminal_read(&terminal), "");
	update_when_due(&terminal.progress, 1, 2);
	assert_contains(terminal_read(&terminal), "50%");
}

TEST(nothing_is_shown_in_a_file)
{
	AUTO_FCLOSE FILE *file = tmpfile();
	struct cli_progress progress;
	cli_progress_init(&progress, "reader", file);
	update_when_due(&progress, 1, 2);
	assert_int_equal(ftell(file), 0);
}

TEST(it_gives_way_to_output_unless_that_goes_to_a_file)
{
	TERMINAL(terminal);
	AUTO_FCLOSE FILE *file = tmpfile();
	cli_progress_give_way(&terminal.progress, file);
	update_when_due(&terminal.progress, 1, 2);
	terminal.progress.listener.finish(&terminal.progress);
	assert_contains(terminal_read(&terminal), "50%");
	cli_progress_give_way(&terminal.progress, terminal.file);
	update_when_due(&terminal.progress, 1, 2);
	assert_string_equal(terminal_read(&terminal), "");
}

struct log {
	unsigned finished;
	uint64_t done;
	double most[3]; /* by pass: the greatest share that was done */
};

static void log_update(void *context, unsigned pass, uint64_t done, uint64_t total)
{
	struct log *log = context;
	assert_int_equal(pass, log->finished + 1);
	assert_in_range(done, log->done, total);
	log->done = done;
	log->most[pass] = (double)done / (double)total;
}

static void log_finish(void *context)
{
	struct log *log = context;
	log->finished++;
	log->done = 0;
}

TEST(each_pass_counts_up_through_all_the_inputs_and_is_finished)
{
	SCENE(scene, .recording = 1);
	scene_begin(&scene, 0);
	scene_start(&scene, 0, 100, "app");
	scene_samples(&scene, 0, 100, "main", 10000);
	scene_end(&scene, 10000 * MS);
	struct log log = {0};
	struct error error = {0};
	struct cli_progress progress = {.listener = {log_update, log_finish, &log}};
	CLEANUP(folding_deinit) struct folding opened = {0};
	folding_parse(&opened, scene.path, scene.path);
	opened.options.progress = &progress;
	assert_ok(profile_load(&opened.profile, &opened.recording, &opened.options, LOAD_TIMELINE,
			       &error),
		  &error);
	assert_ok(timeline_replay(&opened.profile, &(struct timeline_consumer){0}, &error), &error);
	assert_int_equal(log.finished, 2);
	assert_true(log.most[1] >= 0.5 && log.most[2] >= 0.5);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_line_covers_the_one_before_and_the_last_is_wiped),
		cmocka_unit_test(nothing_is_shown_before_it_is_due),
		cmocka_unit_test(nothing_is_shown_while_it_mostly_waits_for_a_pipe),
		cmocka_unit_test(nothing_is_shown_in_a_file),
		cmocka_unit_test(it_gives_way_to_output_unless_that_goes_to_a_file),
		cmocka_unit_test(each_pass_counts_up_through_all_the_inputs_and_is_finished),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
