/*
 * Turns events into the uncompressed chunks of a .frec file (docs/format.md). It is cheap enough
 * for the thread that drains the rings; format/packer.h does the slow part, on any thread.
 * The first event must be EVENT_SEGMENT, and a chunk never spans two segments: take the pending
 * chunk before sending another EVENT_SEGMENT. Sample times are rounded down to microseconds.
 */
#pragma once

#include "base/buffer.h"
#include "base/cleanup.h"
#include "event/event.h"

/* Take a chunk once it is this large, and at least once a second. */
enum {
	FORMAT_CHUNK_TARGET = 1 << 20
};

/* Zeroed is empty. Release it with buffer_deinit(&chunk.payload). */
struct format_chunk {
	struct buffer payload;
	bool opens_segment;
};

struct format_encoder;

struct format_encoder *format_encoder_create(void);
void format_encoder_destroy(struct format_encoder *encoder);
DEFINE_DESTROY_GUARD(format_encoder)

/* Follows a borrowed `table` in place of the built-in one. Call it before the first event. */
void format_encoder_set_table(struct format_encoder *encoder, const struct record_table *table);

/* The sink lives as long as the encoder. */
const struct event_sink *format_encoder_sink(struct format_encoder *encoder);

/* An estimate of the size of the pending chunk, which is 0 only if it has no events. */
size_t format_encoder_pending(const struct format_encoder *encoder);

/*
 * Moves what is pending into `chunk`, reusing its memory. Later chunks of the segment depend on
 * this one: whoever drops it should start a new segment.
 */
int format_encoder_take(struct format_encoder *encoder, struct format_chunk *chunk,
			struct error *error);
