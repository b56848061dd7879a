/*
 * Turns one chunk's columns into events. reader.c owns the decoder: it finds the chunks, and
 * decides what is lost when one is damaged.
 */
#pragma once

#include "lib/format/call_model.h"
#include "lib/format/layout.h"
#include "lib/format/time_model.h"
#include "lib/format/width_code.h"

/* A positive result, so that it cannot be taken for a failure of the sink. */
enum {
	DECODE_MALFORMED = 1
};

/* Passes on any result but 0. */
#define DECODE(call)                     \
	do {                             \
		int decoded_ = (call);   \
		if (decoded_)            \
			return decoded_; \
	} while (0)

/* The type of a record that this reader does not know, and reads only in order to get past it. */
#define TYPE_SKIPPED ((enum event_type)UINT32_MAX)

_Static_assert(offsetof(struct event, source) + sizeof(struct event_source) == sizeof(struct event),
	       "the decoder zeroes an event through `source`, which must be its largest member");

/* What a wire id stands for. */
struct wire_type {
	const struct record_type *row; /* NULL if the id makes the chunk malformed */
	enum event_type type;
};

struct decoder {
	const struct event_sink *sink;
	struct cursor columns[COLUMNS_MAX];
	struct width_code_bits bits;
	struct call_model calls;
	struct time_model times;
	uint32_t module_count;
	/* A chunk of the segment is missing, so later modules and stacks cannot be numbered. */
	bool missed_chunk;
	bool ended;
	uint64_t reached; /* the time of the last event sent */
	uint64_t orphaned_stacks;
	struct wire_type wire_types[2][UINT8_MAX + 1]; /* for definitions, then for timed events */
	struct event_line levels[EVENT_LINES_MAX];
	uint32_t chain_frames[EVENT_DEPTH_MAX];
};

/* Call these in order for each chunk. Each gives 0, DECODE_MALFORMED or a negative errno. */
int decode_definitions(struct decoder *decoder, struct error *error);
int decode_symbols(struct decoder *decoder, struct error *error);
int decode_stacks(struct decoder *decoder, struct error *error);
int decode_timed(struct decoder *decoder, struct error *error);

/* Whether a read went past the end of any column from `first` to `last`. */
static inline bool decoder_overran(const struct decoder *decoder, enum column first,
				   enum column last)
{
	bool failed = false;
#pragma GCC unroll 16
	for (size_t column = first; column <= last; column++)
		failed |= decoder->columns[column].failed;
	return failed;
}
