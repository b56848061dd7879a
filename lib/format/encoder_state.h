/*
 * The encoder's state. encoder.c owns it, and passes symbols, frames and stacks to encode_code.c
 * and timed events to encode_timed.c, which fill their columns.
 */
#pragma once

#include "base/id_map.h"
#include "base/string_pool.h"
#include "format/encoder.h"
#include "lib/format/call_model.h"
#include "lib/format/layout.h"
#include "lib/format/time_model.h"
#include "lib/format/width_code.h"

/*
 * A frame as the event stream defined it. It is written only when a stack first uses it, and the
 * file numbers frames in that order, so its id there differs from its id in the stream.
 */
struct stream_frame {
	uint64_t address;
	uint32_t module;
	uint32_t name;
	uint32_t file_id;  /* 0 until it is written */
	bool name_counted; /* in `stacks_size` */
};

struct pending_symbol {
	struct event_symbol symbol; /* without its name */
	size_t name_at;
};

struct format_encoder {
	struct event_sink sink;
	const struct record_table *table;
	struct buffer columns[COLUMNS_MAX];
	size_t column_count; /* up to the last that the table uses */
	struct buffer scratch;

	/* The segment. */
	bool in_segment;
	struct event_segment segment;
	uint32_t module_count;
	VECTOR(struct stream_frame) frames;
	struct string_pool frame_names;
	/* Its stacks hold the stream's frame ids, and the rest of it the file's. */
	struct call_model calls;

	/* The chunk. */
	bool has_events;
	uint64_t chunk_index;
	uint64_t chunk_time;
	struct time_model times;
	struct id_map thread_slots;
	VECTOR(uint32_t) chain_parents;
	uint32_t first_stack;
	size_t stacks_size; /* an estimate of the bytes that the chains will take */
	struct width_code_bits bits;
	VECTOR(struct pending_symbol) symbols;
	struct buffer symbol_names;
};

/* Each gives 0, -ENOMEM, -E2BIG, or -EINVAL for an event that breaks the stream's rules. */
int encode_frame(struct format_encoder *encoder, const struct event_frame *frame);
int encode_chain(struct format_encoder *encoder, const struct event_chain *chain);
int encode_end_of_chain(struct format_encoder *encoder);
int encode_symbol(struct format_encoder *encoder, const struct event_symbol *symbol);
int encode_timed(struct format_encoder *encoder, const struct event *event);

/* Writes the symbols and stacks that were collected for the chunk. Gives 0 or -ENOMEM. */
int encode_pending_code(struct format_encoder *encoder);
