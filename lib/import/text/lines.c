#include "lib/import/text/lines.h"

#include <inttypes.h>

#include "base/budget.h"
#include "base/cleanup.h"
#include "base/units.h"
#include "lib/import/text/pasted.h"
#include "lib/import/text/utf16.h"

enum {
	/* Input with a NUL among this many first bytes is not text. */
	BINARY_TEST_SIZE = 256
};

static int choose_encoding(struct byte_stream *stream, struct error *error)
{
	TRY(byte_stream_fill(stream, 4, error));
	const uint8_t *at = stream->window.at;
	if (stream->window.left < 4)
		return 0;
	if ((at[0] == 0xff && at[1] == 0xfe) || (at[0] && !at[1] && at[2] && !at[3]))
		return utf16_decode(stream, false, error);
	if ((at[0] == 0xfe && at[1] == 0xff) || (!at[0] && at[1] && !at[2] && at[3]))
		return utf16_decode(stream, true, error);
	return 0;
}

int lines_open(struct lines *lines, struct byte_stream *stream, struct error *error)
{
	TRY(choose_encoding(stream, error));
	TRY(byte_stream_fill(stream, LINES_SAMPLE_SIZE, error));
	TRY(pasted_restore(stream, error));
	TRY(byte_stream_fill(stream, LINES_SAMPLE_SIZE, error));
	struct cursor start = stream->window;
	if (!start.left || memchr(start.at, 0, MIN(start.left, BINARY_TEST_SIZE)))
		return -ENOEXEC;
	bool returns_only =
		!memchr(start.at, '\n', start.left) && memchr(start.at, '\r', start.left);
	*lines = (struct lines){.stream = stream, .separator = returns_only ? '\r' : '\n'};
	return 0;
}

int lines_next(struct lines *lines, struct span *line, struct error *error)
{
	struct byte_stream *stream = lines->stream;
	const uint8_t *end = NULL;
	for (size_t searched = 0;;) {
		size_t left = stream->window.left;
		if (left > searched)
			end = memchr(stream->window.at + searched, lines->separator,
				     left - searched);
		if (end || stream->ended)
			break;
		if (left > LINE_LENGTH_MAX && !stream->unlimited)
			return error_set(error, E2BIG,
					 "line %" PRIu64
					 " is longer than the limit of %s" BUDGET_ADVICE,
					 lines->number + 1, units_size(LINE_LENGTH_MAX).text);
		searched = left;
		TRY(byte_stream_fill(stream, left + left / 2 + 1, error));
	}
	/* A line that was cut off is dropped, since "main 12" may be the start of "main 1234". */
	if (!stream->window.left || (!end && stream->cut))
		return 0;
	size_t size = end ? (size_t)(end - stream->window.at) : stream->window.left;
	*line = span_trim_end((struct span){(const char *)stream->window.at, size});
	byte_stream_consume(stream, size + !!end);
	span_take(line, BYTE_ORDER_MARK);
	lines->number++;
	return 1;
}

void lines_skip(struct lines *lines, struct span line)
{
	if (lines->unread++)
		return;
	size_t size = MIN(line.size, sizeof(lines->first_unread) - 1);
	memcpy(lines->first_unread, line.at, size);
	lines->first_unread_number = lines->number;
}

int lines_note_unread(const struct lines *lines, const struct event_sink *sink, struct error *error)
{
	if (!lines->unread)
		return 0;
	CLEANUP(buffer_deinit) struct buffer text = {0};
	struct event event = {.type = EVENT_NOTE};
	bool one = lines->unread == 1;
	buffer_printf(&text, "%s line%s could not be read and %s left out; %sline %" PRIu64,
		      units_count(lines->unread).text, one ? "" : "s", one ? "was" : "were",
		      one ? "" : "the first is ", lines->first_unread_number);
	event.note.quote_offset = (uint32_t)text.size;
	buffer_printf(&text, ": %s", lines->first_unread);
	event.note.text = buffer_text(&text);
	return text.failed ? error_no_memory(error) : event_send(sink, &event, error);
}

int lines_too_deep(const struct lines *lines, struct error *error)
{
	return error_set(error, E2BIG,
			 "line %" PRIu64
			 ": the stack is deeper than the limit of %d frames" BUDGET_ADVICE,
			 lines->number, EVENT_DEPTH_MAX);
}

/* Prompts such as "$ x", "me@host:~$ x", "[me@host dir]# x", "(env) host% x" and "PS C:\> x". */
static bool is_prompt(struct span line)
{
	if (span_starts(line, "PS ") && span_find(line, "> "))
		return true;
	for (int words = 0; words < 3 && line.size; words++) {
		struct span word = span_take_word(&line);
		if (span_find(word, ";"))
			return false;
		if (span_is(word, ">") || span_is(word, "\u276f") || span_is(word, "\u279c"))
			return words == 0;
		/* A folded stack may end in $, # or % too, but then a weight follows it. */
		bool command_follows = line.size > 1 && !is_digit(line.at[1]);
		if (span_ends(word, "$") || span_ends(word, "#") || span_ends(word, "%"))
			return command_follows && !span_find(line, ";");
	}
	return false;
}

bool line_is_noise(struct span line)
{
	static const char *const openings[] = {
		"[ perf ",
		"Warning:",
		"WARNING:",
		"Error:",
		"Failed to ",
		"Processed ",
		"Check IO/CPU",
		"Filtering for events",
		"Unrecognized line",
		"Ignored ",
		"no symbols found",
		"BFD: ",
		"Kernel address maps",
		"Check /proc/sys",
		"addr2line: ",
	};
	if (span_starts_any(line, openings, ARRAY_LENGTH(openings)))
		return !span_find(line, ";");
	return is_prompt(line);
}
