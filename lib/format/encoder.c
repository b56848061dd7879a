#include "lib/format/encoder_state.h"
#include "lib/format/record.h"

static void begin_chunk(struct format_encoder *encoder, uint64_t index, uint64_t time)
{
	encoder->has_events = false;
	encoder->chunk_index = index;
	encoder->chunk_time = time;
	time_model_begin_chunk(&encoder->times, time);
	id_map_clear(&encoder->thread_slots);
	encoder->chain_parents.count = 0;
	encoder->first_stack = (uint32_t)encoder->calls.stacks.count;
	encoder->stacks_size = 0;
	for (size_t i = 0; i < encoder->column_count; i++)
		buffer_clear(&encoder->columns[i]);
}

static int begin_segment(struct format_encoder *encoder, const struct event *event)
{
	if (encoder->has_events || event->time > INT64_MAX)
		return -EINVAL;
	TRY(call_model_reset(&encoder->calls));
	encoder->in_segment = true;
	encoder->segment = event->segment;
	encoder->module_count = 0;
	encoder->frames.count = 0;
	encoder->times.sources.count = 0;
	string_pool_deinit(&encoder->frame_names);
	begin_chunk(encoder, 0, event->time);
	return 0;
}

static int encode_definition(struct format_encoder *encoder, const struct event *event)
{
	if (event->type == EVENT_SOURCE)
		TRY(time_model_add_source(&encoder->times, &event->source));
	if (event->type == EVENT_MODULE && event->module.id != ++encoder->module_count)
		return -EINVAL;
	if (event->type == EVENT_LINES &&
	    (!event->lines.module || event->lines.module > encoder->module_count ||
	     event->lines.count > EVENT_LINES_MAX))
		return -EINVAL;
	if (event->type == EVENT_LINE_TEXT &&
	    (!event->line_text.module || event->line_text.module > encoder->module_count))
		return -EINVAL;
	const struct record_type *type = &encoder->table->rows[event->type];
	buffer_add_u8(&encoder->columns[COLUMN_DEFINITIONS], type->wire_id);
	return record_write(encoder->columns, type, event, &encoder->scratch);
}

static int encode(struct format_encoder *encoder, const struct event *event)
{
	if (event->type == EVENT_SEGMENT)
		return begin_segment(encoder, event);
	if (!encoder->in_segment || event->type >= encoder->table->count)
		return -EINVAL;
	if (encoder->table->rows[event->type].timed)
		return encode_timed(encoder, event);
	switch (event->type) {
	case EVENT_FRAME:
		return encode_frame(encoder, &event->frame);
	case EVENT_STACK:
		return encode_chain(encoder,
				    &(struct event_chain){event->stack.id, event->stack.parent, 1,
							  &event->stack.frame});
	case EVENT_SYMBOL:
		return encode_symbol(encoder, &event->symbol);
	default:
		return encode_definition(encoder, event);
	}
}

static int conclude(struct format_encoder *encoder, enum event_type type, int result,
		    struct error *error)
{
	encoder->has_events = true;
	if (likely(result == 0))
		return 0;
	if (result == -ENOMEM)
		return error_no_memory(error);
	if (result == -E2BIG)
		return error_set(
			error, E2BIG,
			"a stack is deeper than the %d frames that a recording can hold; choose another --format",
			EVENT_DEPTH_MAX);
	return error_set(error, EINVAL,
			 "cannot store a '%s' event that is out of order or out of range",
			 event_type_name(type));
}

static int take_event(void *encoder, const struct event *event, struct error *error)
{
	return conclude(encoder, event->type, encode(encoder, event), error);
}

static int take_chain(void *context, const struct event_chain *chain, struct error *error)
{
	struct format_encoder *encoder = context;
	return conclude(encoder, EVENT_STACK,
			encoder->in_segment ? encode_chain(encoder, chain) : -EINVAL, error);
}

struct format_encoder *format_encoder_create(void)
{
	struct format_encoder *encoder = calloc(1, sizeof(*encoder));
	if (!encoder)
		return NULL;
	encoder->sink = (struct event_sink){take_event, encoder, take_chain};
	format_encoder_set_table(encoder, &record_table);
	return encoder;
}

void format_encoder_set_table(struct format_encoder *encoder, const struct record_table *table)
{
	encoder->table = table;
	encoder->column_count = COLUMN_COUNT;
	for (const struct record_type *type = table->rows; type < table->rows + table->count;
	     type++)
		for (size_t i = 0; i < type->field_count; i++)
			encoder->column_count =
				MAX(encoder->column_count, type->fields[i].column + 1U);
}

void format_encoder_destroy(struct format_encoder *encoder)
{
	if (!encoder)
		return;
	for (size_t i = 0; i < encoder->column_count; i++)
		buffer_deinit(&encoder->columns[i]);
	buffer_deinit(&encoder->scratch);
	vector_deinit(&encoder->frames);
	string_pool_deinit(&encoder->frame_names);
	call_model_deinit(&encoder->calls);
	time_model_deinit(&encoder->times);
	id_map_deinit(&encoder->thread_slots);
	vector_deinit(&encoder->chain_parents);
	vector_deinit(&encoder->symbols);
	buffer_deinit(&encoder->symbol_names);
	free(encoder);
}

const struct event_sink *format_encoder_sink(struct format_encoder *encoder)
{
	return &encoder->sink;
}

size_t format_encoder_pending(const struct format_encoder *encoder)
{
	if (!encoder->has_events)
		return 0;
	size_t size =
		1 + encoder->symbol_names.size + encoder->symbols.count * 8 + encoder->stacks_size;
	for (size_t i = 0; i < encoder->column_count; i++)
		size += encoder->columns[i].size;
	return size;
}

static int join_columns(struct format_encoder *encoder, struct buffer *payload)
{
	struct buffer *sizes = &encoder->scratch;
	buffer_clear(sizes);
	for (size_t i = 0; i < encoder->column_count; i++) {
		TRY(buffer_status(&encoder->columns[i]));
		buffer_add_varint(sizes, encoder->columns[i].size);
	}
	buffer_clear(payload);
	buffer_add_varint(payload, sizes->size);
	buffer_add(payload, sizes->bytes, sizes->size);
	for (size_t i = 0; i < encoder->column_count; i++)
		buffer_add(payload, encoder->columns[i].bytes, encoder->columns[i].size);
	TRY(buffer_status(sizes));
	return buffer_status(payload);
}

int format_encoder_take(struct format_encoder *encoder, struct format_chunk *chunk,
			struct error *error)
{
	if (!encoder->in_segment)
		return error_set(error, EINVAL, "cannot write a chunk before the first segment");
	struct buffer *place = &encoder->columns[COLUMN_PLACE];
	buffer_add_u64(place, encoder->segment.recording);
	buffer_add_varint(place, encoder->segment.sequence);
	buffer_add_varint(place, encoder->chunk_index);
	buffer_add_varint(place, encoder->chunk_time);
	if (encode_pending_code(encoder) || join_columns(encoder, &chunk->payload))
		return error_no_memory(error);
	if (chunk->payload.size > PAYLOAD_MAX)
		return error_set(error, E2BIG,
				 "a chunk is larger than the %s that a recording can hold",
				 units_size(PAYLOAD_MAX).text);
	chunk->opens_segment = encoder->chunk_index == 0;
	begin_chunk(encoder, encoder->chunk_index + 1, encoder->times.clock);
	return 0;
}
