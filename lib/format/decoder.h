/* Turns one chunk's columns into events. The reader finds the chunks and decides what damage costs.
 */
#pragma once

#include "lib/format/call_model.h"
#include "lib/format/layout.h"
#include "lib/format/spread.h"
#include "lib/format/time_model.h"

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

struct decoder {
	const struct event_sink *sink;
	struct cursor columns[COLUMN_COUNT];
	struct spread_bits bits;
	struct call_model calls;
	struct time_model times;
	uint32_t module_count;
	/* A chunk of the segment is missing, so later modules and stacks cannot be numbered. */
	bool has_gap;
	bool ended;
	uint64_t reached; /* the time of the last event sent */
	uint64_t orphaned_stacks;
	struct event_line levels[EVENT_LINES_MAX];
	uint32_t run_frames[EVENT_DEPTH_MAX];
};

/* In this order, for each chunk. Each gives 0, DECODE_MALFORMED or a negative errno. */
int decode_definitions(struct decoder *decoder, struct error *error);
int decode_symbols(struct decoder *decoder, struct error *error);
int decode_stacks(struct decoder *decoder, struct error *error);
int decode_timed(struct decoder *decoder, struct error *error);

/* Whether a read went past the end of any column from `first` to `last`. */
static inline bool decoder_overran(const struct decoder *decoder, enum column first,
				   enum column last)
{
	bool failed = false;
	for (size_t column = first; column <= last; column++)
		failed |= decoder->columns[column].failed;
	return failed;
}
