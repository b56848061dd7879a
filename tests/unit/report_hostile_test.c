/* Every format and every view, on a recording in which all text is hostile. */
#include <zlib.h>

#include "event/info.h"
#include "report/formats/output_format.h"
#include "report/views/view.h"
#include "tests/support/story.h"

#define HOSTILE "</script><!--]]>\"'&\\\033[2J\nINJECTED\r\xff\xc2\x9b\xe2\x80\xae%s%n"

static void tell_hostile_story(struct story *story)
{
	story_info(story, INFO_SCHED, "stacks");
	story_info(story, INFO_WAKERS, "all");
	static const char *const keys[] = {INFO_COMMAND, INFO_HOST,	   INFO_KERNEL,
					   INFO_ARCH,	 INFO_EXIT_STATUS, HOSTILE};
	for (size_t i = 0; i < ARRAY_LENGTH(keys); i++)
		story_info(story, keys[i], HOSTILE);
	story_send(story, 0, (struct event){.type = EVENT_NOTE, .note.text = HOSTILE});
	story_send(story, 0, (struct event){.type = EVENT_TALLY, .tally = {HOSTILE, 1}});
	story_send(story, 0,
		   (struct event){.type = EVENT_MODULE,
				  .module = {.id = STORY_SPARE_MODULE,
					     .kind = MODULE_LIBRARY,
					     .flags = MODULE_PACKED,
					     .path = "/" HOSTILE}});
	story_send(story, 0,
		   (struct event){.type = EVENT_SOURCE,
				  .source = {.id = 1,
					     .leader = 1,
					     .name = HOSTILE,
					     .use = SOURCE_COUNTED,
					     .label = HOSTILE}});
	story_thread(story, 100, HOSTILE);
	story_thread(story, 101, HOSTILE);
	story_samples(story, 0, 100, 3, HOSTILE);
	story_samples(story, 3, 100, 2, "spare:0x10");
	const struct event_line levels[] = {{HOSTILE "()", HOSTILE, .line = 2},
					    {"", HOSTILE, .line = 1}};
	story_send(story, 3,
		   (struct event){EVENT_LINES, .lines = {STORY_SPARE_MODULE, 0x10, 2, levels}});
	story_send(story, 3,
		   (struct event){EVENT_LINE_TEXT, .line_text = {STORY_SPARE_MODULE, HOSTILE,
								 .line = 1, .text = HOSTILE}});
	story_wait(story, 5, 100, TASK_SLEEPING, HOSTILE);
	story_wake(story, 7, 100, 101, HOSTILE);
	story_run(story, 8, 100);
	story_send(story, 9,
		   (struct event){.type = EVENT_COUNTER,
				  .cpu = EVENT_NO_CPU,
				  .counter = {1, 1000 * STORY_MS, 5, 9 * STORY_MS, 9 * STORY_MS}});
	story_end(story, 10);
}

static void assert_harmless(const char *flags, const char *bytes, size_t size)
{
	/* Each has its neighbours, since a binary format may hold any single byte. */
	static const char *const raw[] = {"\033[2J",  "\nINJECTED", "INJECTED\r",
					  "\xff\xc2", "\xc2\x9b",   "\xe2\x80\xae"};
	assert_true(size > 0);
	for (size_t i = 0; i < ARRAY_LENGTH(raw); i++)
		if (memmem(bytes, size, raw[i], strlen(raw[i])))
			fail_msg("%s lets hostile piece %zu through", flags, i);
}

STORY_TEST(every_view_is_harmless)
{
	tell_hostile_story(story);
	for (const struct view *const *view = views; *view; view++) {
		char flags[256];
		bool compares = *view == &view_diff;
		(void)snprintf(flags, sizeof(flags), "--view %s%s%s", (*view)->name,
			       compares ? " --diff " : "",
			       compares			 ? story->scene.path
			       : *view == &view_annotate ? " --function +0x10"
							 : "");
		const char *text = story_text(story, flags);
		assert_harmless(flags, text, story->output_size);
		assert_contains(text, "]]>");
		story_json(story, flags);
		assert_harmless(flags, story->output, story->output_size);
		assert_null(strstr(story->output, "\\u00"));
	}
}

STORY_TEST(every_format_is_harmless)
{
	tell_hostile_story(story);
	for (const struct output_format *const *format = output_formats; *format; format++) {
		char flags[64];
		(void)snprintf(flags, sizeof(flags), "--format %s", (*format)->name);
		const char *bytes = story_text(story, flags);
		/* Both are compressed. A copy keeps text as it was, and pprof has its own test. */
		if (*format == &output_format_frec || *format == &output_format_pprof)
			continue;
		assert_harmless(flags, bytes, story->output_size);
		if (*format == &output_format_svg || *format == &output_format_html)
			assert_null(strstr(bytes, "</script><!--"));
	}
	AUTO_VALUE json_t *trace = json_loads(story_text(story, "--format trace"), 0, NULL);
	assert_contains(value_text_at(trace, "otherData.subject"), "</script><!--]]>\"'&\\_[2J_");
	assert_contains(story_text(story, "--format svg --wakers"),
			"&lt;/script&gt;&lt;!--]]&gt;&quot;&#39;&amp;\\_[2J_");
}

STORY_TEST(pprof_is_harmless)
{
	tell_hostile_story(story);
	story_text(story, "--format pprof");
	char plain[8192];
	z_stream stream = {.next_in = (Bytef *)story->output,
			   .avail_in = (uInt)story->output_size,
			   .next_out = (Bytef *)plain,
			   .avail_out = sizeof(plain)};
	assert_int_equal(inflateInit2(&stream, MAX_WBITS + 16), Z_OK);
	assert_int_equal(inflate(&stream, Z_FINISH), Z_STREAM_END);
	assert_harmless("--format pprof", plain, stream.total_out);
	assert_non_null(memmem(plain, stream.total_out, "_[2J_INJECTED_", 14));
	assert_int_equal(inflateEnd(&stream), Z_OK);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORY(every_view_is_harmless),
		STORY(every_format_is_harmless),
		STORY(pprof_is_harmless),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
