/*
 * Text as people save it, a line at a time: UTF-8 or UTF-16, with or without a byte-order mark,
 * with any line ending and perhaps no last one, and perhaps in colour. It also keeps count of lines
 * that were skipped.
 */
#pragma once

#include "import/import.h"
#include "lib/import/text/span.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
	LINE_LENGTH_MAX = 16 << 20,
	/* How much of the start of the text is examined to decide on its format. */
	LINES_SAMPLE_SIZE = 256 << 10,
};

struct lines {
	struct byte_stream *stream;
	char separator;
	uint64_t number; /* of the latest line, from 1 */
	uint64_t unread; /* how many lines were skipped; the first is kept for the note */
	uint64_t first_unread_number;
	char first_unread[100];
};

/*
 * Fails with -ENOEXEC if the stream is not text. On success the stream's window holds at least the
 * first LINES_SAMPLE_SIZE bytes, or all of a shorter text.
 */
int lines_open(struct lines *lines, struct byte_stream *stream, struct error *error);

/* Gives 1 and a line with no trailing space, good until the next call; or 0 at the end. */
int lines_next(struct lines *lines, struct span *line, struct error *error);

/* Counts the latest line as one that could not be read. */
void lines_skip(struct lines *lines, struct span line);

/* Sends a note if any lines were skipped. */
int lines_note_unread(const struct lines *lines, const struct event_sink *sink,
		      struct error *error);

/* Sets and returns the error for a stack with too many frames, naming the latest line. */
int lines_too_deep(const struct lines *lines, struct error *error);

/* Whether the line is a pasted shell prompt, or a message that perf prints beside its output. */
bool line_is_noise(struct span line);

static inline bool line_is_comment(struct span line)
{
	return span_is(line, "#") || span_starts(line, "# ") || span_starts(line, "#\t") ||
	       (span_starts(line, "#") && !span_find(line, ";") && !span_ends(line, ":"));
}

static inline bool lines_is_too_deep(const struct lines *lines, size_t depth)
{
	return depth > EVENT_DEPTH_MAX && !lines->stream->unlimited;
}
