/*
 * Text as people save it, a line at a time: UTF-8 or UTF-16, with or without a byte-order mark,
 * with any line ending and perhaps no last one. It also keeps count of lines that made no sense.
 */
#pragma once

#include "import/import.h"
#include "lib/import/text/span.h"

enum {
	LINE_LENGTH_MAX = 16 << 20,
	/* Formats are told apart by this much of the start. */
	LINES_SAMPLE_SIZE = 256 << 10,
};

struct lines {
	struct byte_stream *stream;
	char separator;
	uint64_t number; /* of the latest, from 1 */
	uint64_t unread;
	uint64_t first_unread_number;
	char first_unread[100];
};

/* Fails with -ENOEXEC if the stream is not text. Its window then holds the sample. */
int lines_open(struct lines *lines, struct byte_stream *stream, struct error *error);

/* Gives 1 and a line with no trailing space, good until the next call; or 0 at the end. */
int lines_next(struct lines *lines, struct span *line, struct error *error);

/* Counts the latest line as one that could not be read. */
void lines_skip(struct lines *lines, struct span line);

/* Whether it is a shell's prompt, or something that perf prints beside its output. */
bool line_is_chatter(struct span line);

static inline bool line_is_comment(struct span line)
{
	return span_is(line, "#") || span_starts(line, "# ") || span_starts(line, "#\t") ||
	       (span_starts(line, "#") && !span_find(line, ";") && !span_ends(line, ":"));
}

/* Makes a UTF-16 stream UTF-8. */
int utf16_decode(struct byte_stream *stream, bool big_endian, struct error *error);
