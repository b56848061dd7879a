/* Which files the recorder may drop when it needs their name. */
#include "base/units.h"
#include "format/writer.h"
#include "record/output/contents.h"
#include "tests/support/unit.h"

#define START NS_PER_S

static const struct event asleep = {
	.type = EVENT_TASK,
	.tid = 7,
	.cpu = EVENT_NO_CPU,
	.time = START,
	.task = {.reason = TASK_PRESENT, .pid = 7, .comm = "app", .now.state = TASK_SLEEPING},
};
static const struct event only_named = {
	.type = EVENT_TASK,
	.tid = 7,
	.cpu = EVENT_NO_CPU,
	.time = START,
	.task = {.reason = TASK_PRESENT, .pid = 7, .comm = "app"},
};
static const struct event switched = {.type = EVENT_SWITCH_IN, .tid = 7, .time = START};

static FILE *recording(const struct event *event, enum event_type last, uint64_t duration)
{
	FILE *file = tmpfile();
	assert_non_null(file);
	CLEANUP(format_writer_destroyp) struct format_writer *writer = format_writer_create(file);
	const struct event events[] = {
		{.type = EVENT_SEGMENT, .cpu = EVENT_NO_CPU, .time = START},
		*event,
		{.type = last, .cpu = EVENT_NO_CPU, .time = START + duration},
	};
	struct error error = {0};
	for (size_t i = 0; i < ARRAY_LENGTH(events); i++)
		assert_ok(event_send(format_writer_sink(writer), &events[i], &error), &error);
	assert_ok(format_writer_flush(writer, &error), &error);
	return file;
}

/* Closes the file. */
static bool is_kept(FILE *file)
{
	char path[32];
	(void)snprintf(path, sizeof(path), "/proc/self/fd/%d", fileno(file));
	assert_int_equal(fflush(file), 0);
	bool kept = contents_worth_keeping(path);
	assert_int_equal(fclose(file), 0);
	return kept;
}

TEST(a_finished_recording_is_kept_if_it_measured_anything)
{
	assert_true(is_kept(recording(&switched, EVENT_END, NS_PER_US)));
	assert_true(is_kept(recording(&asleep, EVENT_END, NS_PER_US)));
	assert_false(is_kept(recording(&asleep, EVENT_END, 0)));
	assert_false(is_kept(recording(&only_named, EVENT_END, NS_PER_S)));
}

TEST(an_unfinished_recording_is_kept_once_it_is_past_its_start)
{
	assert_false(is_kept(recording(&switched, EVENT_MARK, NS_PER_MS)));
	assert_true(is_kept(recording(&switched, EVENT_MARK, NS_PER_S)));
}

TEST(a_file_with_no_whole_chunk_is_not_kept)
{
	assert_false(is_kept(tmpfile()));
	FILE *cut = recording(&switched, EVENT_END, NS_PER_S);
	assert_int_equal(ftruncate(fileno(cut), ftell(cut) - 1), 0);
	assert_false(is_kept(cut));
}

TEST(what_cannot_be_judged_is_kept)
{
	FILE *damaged = recording(&only_named, EVENT_END, NS_PER_S);
	assert_int_equal(pwrite(fileno(damaged), "????", 4, ftell(damaged) - 4), 4);
	assert_true(is_kept(damaged));
	static const char *const texts[] = {"short", "a longer text, which is no recording either"};
	for (size_t i = 0; i < ARRAY_LENGTH(texts); i++) {
		FILE *file = tmpfile();
		assert_true(fputs(texts[i], file) >= 0);
		assert_true(is_kept(file));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_finished_recording_is_kept_if_it_measured_anything),
		cmocka_unit_test(an_unfinished_recording_is_kept_once_it_is_past_its_start),
		cmocka_unit_test(a_file_with_no_whole_chunk_is_not_kept),
		cmocka_unit_test(what_cannot_be_judged_is_kept),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
