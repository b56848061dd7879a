/* The encoder's state, shared by the files that fill each family of columns. */
#pragma once

#include "base/id_map.h"
#include "base/string_pool.h"
#include "format/encoder.h"
#include "lib/format/call_model.h"
#include "lib/format/layout.h"
#include "lib/format/time_model.h"

/* A frame is written when a stack first uses it, and numbered in that order. */
struct offered_frame {
	uint64_t address;
	uint32_t module;
	uint32_t name;
	uint32_t file_id;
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
	struct call_model calls;

	/* The chunk. */
	bool has_events;
	uint64_t chunk_index;
	uint64_t chunk_time;
	struct time_model times;
	struct id_map thread_slots;
	uint32_t run_length; /* of the run that the next stack may extend */
	VECTOR(struct pending_symbol) symbols;
	struct buffer symbol_names;
};

/* Each gives 0, -ENOMEM, -E2BIG, or -EINVAL for an event that breaks the stream's rules. */
int encode_frame(struct format_encoder *encoder, const struct event_frame *frame);
int encode_stack(struct format_encoder *encoder, const struct event_stack *stack);
int encode_end_of_run(struct format_encoder *encoder);
int encode_symbol(struct format_encoder *encoder, const struct event_symbol *symbol);
void encode_pending_symbols(struct format_encoder *encoder);
int encode_timed(struct format_encoder *encoder, const struct event *event);
