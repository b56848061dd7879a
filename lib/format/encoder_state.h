/* The encoder's state, shared by the files that fill each family of columns. */
#pragma once

#include "base/id_map.h"
#include "base/string_pool.h"
#include "format/encoder.h"
#include "lib/format/call_model.h"
#include "lib/format/layout.h"
#include "lib/format/spread.h"
#include "lib/format/time_model.h"

/* A frame is written when a stack first uses it, and numbered in that order. */
struct offered_frame {
	uint64_t address;
	uint32_t module;
	uint32_t name;
	uint32_t file_id;
	bool name_counted;
};

struct pending_symbol {
	struct event_symbol symbol; /* without its name */
	size_t name_at;
};

struct format_encoder {
	struct event_sink sink;
	struct buffer columns[COLUMN_COUNT];
	struct buffer scratch;

	/* The segment. */
	bool in_segment;
	struct event_segment segment;
	uint32_t module_count;
	VECTOR(struct offered_frame) frames;
	struct string_pool frame_names;
	bool has_named_frames;
	struct call_model calls; /* whose stacks have offered frames */

	/* The chunk. */
	bool has_events;
	uint64_t chunk_index;
	uint64_t chunk_time;
	struct time_model times;
	struct id_map thread_slots;
	bool in_run; /* that the next stack may extend */
	VECTOR(uint32_t) run_parents;
	uint32_t first_stack;
	size_t stacks_size; /* about what the runs will take */
	struct spread_bits bits;
	VECTOR(struct pending_symbol) symbols;
	struct buffer symbol_names;
};

/* Each gives 0, -ENOMEM, -E2BIG, or -EINVAL for an event that breaks the stream's rules. */
int encode_frame(struct format_encoder *encoder, const struct event_frame *frame);
int encode_chain(struct format_encoder *encoder, const struct event_chain *run);
int encode_end_of_run(struct format_encoder *encoder);
int encode_symbol(struct format_encoder *encoder, const struct event_symbol *symbol);
int encode_timed(struct format_encoder *encoder, const struct event *event);

/* Writes the chunk's symbols and stacks, which the above only keep. Gives 0 or -ENOMEM. */
int encode_pending_code(struct format_encoder *encoder);
