/* Every field of every event in the recordings of format 1 must read as it did when they were made.
 */
#include <glob.h>
#include <inttypes.h>

#include "base/file.h"
#include "tests/support/transcript.h"
#include "tests/support/unit.h"

#define FOLDER "tests/data/format-1/"
/* The kinds of event that the first release had. The others are in format-1-additions. */
#define FIRST_KINDS                \
	(((2U << EVENT_END) - 1) & \
	 ~(1U << EVENT_WAIT_FD | 1U << EVENT_ARGV | 1U << EVENT_LINE_TEXT))

/* Gives the kinds of event that it has, as bits. */
static uint32_t check_recording(const char *path, const char *digests)
{
	TRANSCRIPT(got);
	CLEANUP(buffer_deinit) struct buffer bytes = {0}, line = {0};
	struct format_outcome outcome;
	struct error error = {0};
	assert_ok(file_read(path, 1 << 20, &bytes), &error);
	assert_ok(transcript_read(bytes.bytes, bytes.size, bytes.size, &got, &outcome, &error),
		  &error);
	assert_false(outcome.cut || outcome.damaged_spans);
	assert_int_equal(outcome.version, 1);
	buffer_printf(&line, "%s %016" PRIx64 " %016" PRIx64 "\n", path + strlen(FOLDER),
		      got.definitions, hash_bytes(got.timed.bytes, got.timed.size));
	if (!strstr(digests, buffer_text(&line)))
		fail_msg("it now reads as: %s", buffer_text(&line));
	uint32_t kinds = 0;
	for (unsigned type = 0; type <= EVENT_END; type++)
		kinds |= (uint32_t) !!got.counts[type] << type;
	return kinds;
}

static uint32_t check_recordings(const char *pattern)
{
	CLEANUP(buffer_deinit) struct buffer digests = {0};
	assert_int_equal(file_read(FOLDER "digests.txt", 1 << 20, &digests), 0);
	glob_t found;
	assert_int_equal(glob(pattern, 0, NULL, &found), 0);
	uint32_t kinds = 0;
	for (size_t i = 0; i < found.gl_pathc; i++)
		kinds |= check_recording(found.gl_pathv[i], buffer_text(&digests));
	globfree(&found);
	return kinds;
}

TEST(those_from_x86_64_read_alike_and_have_every_kind_of_event)
{
	assert_int_equal(check_recordings(FOLDER "x86_64-*.frec"), FIRST_KINDS);
}

TEST(those_from_arm64_read_alike_and_have_every_kind_of_event)
{
	assert_int_equal(check_recordings(FOLDER "aarch64-*.frec"), FIRST_KINDS);
}

TEST(copies_of_imported_text_read_alike)
{
	assert_true(check_recordings(FOLDER "text-*.frec") & 1U << EVENT_SAMPLE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(those_from_x86_64_read_alike_and_have_every_kind_of_event),
		cmocka_unit_test(those_from_arm64_read_alike_and_have_every_kind_of_event),
		cmocka_unit_test(copies_of_imported_text_read_alike),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
