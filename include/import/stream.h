/*
 * An input's bytes, front to back, from a file, a pipe or memory. A reader looks at a window of
 * them, asks for more, and consumes what it has used. Gzip and zstd can be undone on the way.
 */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/error.h"

enum {
	STREAM_READ_SIZE = 128 << 10
};

struct byte_stream;

/* Turns one stream into another. */
struct stream_filter {
	/* Moves some of `in` to the end of `out`, and gives 1, or 0 once there is no more. */
	int (*pull)(void *state, struct byte_stream *in, struct buffer *out, struct error *error);
	size_t state_size;
	void (*deinit)(void *state); /* may be NULL */
};

struct byte_stream {
	struct cursor window; /* good until the next fill */
	bool ended;	      /* the window has all that is left */
	bool cut;	      /* compressed data stopped short, or was damaged */
	bool unlimited;	      /* by --no-limits; a filtered stream has it too */
	int fd;		      /* borrowed; -1 unless the bytes come straight from it */
	uint64_t given;	      /* bytes that have entered the window */
	/* For an input that is not read front to back: */
	uint64_t read_directly; /* how much of it its reader has taken without the stream */
	const char *folder;	/* where its other files are, or NULL */
	struct buffer held;
	const struct stream_filter *filter;
	void *filter_state;
	struct byte_stream *inner;
};

struct byte_stream byte_stream_from_fd(int fd);
struct byte_stream byte_stream_from_memory(const void *bytes, size_t size);
void byte_stream_deinit(struct byte_stream *stream);

/* Makes the window at least `wanted` bytes long, unless the stream ends first. */
int byte_stream_fill(struct byte_stream *stream, size_t wanted, struct error *error);

static inline void byte_stream_consume(struct byte_stream *stream, size_t size)
{
	cursor_bytes(&stream->window, size);
}

/*
 * How many bytes have been read, as they are stored: before any filter. Bytes that are far ahead in
 * the window do not count yet.
 */
uint64_t byte_stream_position(const struct byte_stream *stream);

/* The size that budgets go by: that position, or BUDGET_UNLIMITED. */
uint64_t byte_stream_stored(const struct byte_stream *stream);

/* From now on the stream gives what `filter` makes of it. `filter_state` starts out zeroed. */
int byte_stream_filter(struct byte_stream *stream, const struct stream_filter *filter,
		       struct error *error);

/* Undoes gzip or zstd if the stream starts with either. */
int byte_stream_decompress(struct byte_stream *stream, struct error *error);
