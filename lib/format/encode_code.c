/* Fills the columns that describe code: symbols, frames and stacks. */
#include "lib/format/encoder_state.h"

int encode_symbol(struct format_encoder *encoder, const struct event_symbol *symbol)
{
	if (!symbol->module || symbol->module > encoder->module_count)
		return -EINVAL;
	TRY(vector_append(&encoder->symbols,
			  (struct pending_symbol){*symbol, encoder->symbol_names.size}));
	buffer_add_text(&encoder->symbol_names, symbol->name ? symbol->name : "");
	buffer_add_u8(&encoder->symbol_names, 0);
	return buffer_status(&encoder->symbol_names);
}

static int compare_symbols(const void *left, const void *right)
{
	const struct pending_symbol *a = left, *b = right;
	if (a->symbol.module != b->symbol.module)
		return COMPARE(a->symbol.module, b->symbol.module);
	if (a->symbol.start != b->symbol.start)
		return COMPARE(a->symbol.start, b->symbol.start);
	return COMPARE(a->name_at, b->name_at);
}

/* In order of address the starts are small steps, and related names stand together. */
void encode_pending_symbols(struct format_encoder *encoder)
{
	struct buffer *columns = encoder->columns;
	struct event_symbol previous = {0};
	vector_sort(&encoder->symbols, compare_symbols);
	vector_for_each(pending, &encoder->symbols) {
		const struct event_symbol *symbol = &pending->symbol;
		const char *name = (const char *)encoder->symbol_names.bytes + pending->name_at;
		uint64_t step =
			symbol->start - (symbol->module == previous.module ? previous.start : 0);
		uint64_t head = (uint64_t)(symbol->module - previous.module) << SYMBOL_FLAG_BITS;
		if (step % 16 == 0) {
			head |= SYMBOL_ALIGNED;
			step /= 16;
		}
		if (symbol->born || symbol->died) {
			head |= SYMBOL_HAS_LIFE;
			buffer_add_varint(&columns[COLUMN_SYMBOL_LIVES], symbol->born);
			buffer_add_varint(&columns[COLUMN_SYMBOL_LIVES], symbol->died);
		}
		buffer_add_varint(&columns[COLUMN_SYMBOL_HEADS], head);
		buffer_add_varint(&columns[COLUMN_SYMBOL_STARTS], step);
		buffer_add_varint(&columns[COLUMN_SYMBOL_SIZES], symbol->size);
		buffer_add(&columns[COLUMN_SYMBOL_NAMES], name, strlen(name) + 1);
		previous = *symbol;
	}
	encoder->symbols.count = 0;
	buffer_clear(&encoder->symbol_names);
}

int encode_frame(struct format_encoder *encoder, const struct event_frame *frame)
{
	struct offered_frame offered = {.address = frame->address, .module = frame->module};
	if (frame->id != encoder->frames.count + 1 || frame->module > encoder->module_count ||
	    (!frame->module && frame->address >= MARKER_COUNT))
		return -EINVAL;
	if (frame->name)
		TRY(string_pool_add(&encoder->frame_names, frame->name, strlen(frame->name),
				    &offered.name));
	return vector_append(&encoder->frames, offered);
}

static int write_new_frame(struct format_encoder *encoder, uint32_t caller,
			   struct offered_frame *frame)
{
	struct buffer *columns = encoder->columns;
	const struct model_frame *neighbour = call_model_neighbour(&encoder->calls, caller);
	if (!frame->name && frame->module == neighbour->module) {
		buffer_add_u8(&columns[COLUMN_FRAME_CODES], FRAME_NEAR);
		buffer_add_zigzag(&columns[COLUMN_FRAME_NEAR],
				  (int64_t)(frame->address - neighbour->address));
	} else {
		buffer_add_u8(&columns[COLUMN_FRAME_CODES], frame->name ? FRAME_NAMED : FRAME_FAR);
		buffer_add_varint(&columns[COLUMN_FRAME_FAR], frame->module);
		buffer_add_varint(&columns[COLUMN_FRAME_FAR], frame->address);
		if (frame->name)
			buffer_add(&columns[COLUMN_FRAME_FAR],
				   string_pool_text(&encoder->frame_names, frame->name),
				   string_pool_length(&encoder->frame_names, frame->name) + 1);
	}
	frame->file_id = (uint32_t)encoder->calls.frames.count;
	return vector_append(&encoder->calls.frames, (struct model_frame){.address = frame->address,
									  .module = frame->module});
}

static int write_callee(struct format_encoder *encoder, uint32_t caller,
			struct offered_frame *frame)
{
	struct buffer *columns = encoder->columns;
	if (!frame->file_id) {
		TRY(write_new_frame(encoder, caller, frame));
		return call_model_add_call(&encoder->calls, caller, frame->file_id);
	}
	int rank = call_model_rank_of(&encoder->calls, caller, frame->file_id);
	if (rank >= 0) {
		buffer_add_u8(&columns[COLUMN_FRAME_CODES], (uint8_t)(FRAME_FIRST_RANK + rank));
		return 0;
	}
	buffer_add_u8(&columns[COLUMN_FRAME_CODES], FRAME_KNOWN);
	buffer_add_varint(&columns[COLUMN_FRAME_IDS], frame->file_id);
	return call_model_add_call(&encoder->calls, caller, frame->file_id);
}

int encode_end_of_run(struct format_encoder *encoder)
{
	if (!encoder->run_length)
		return 0;
	buffer_add_varint(&encoder->columns[COLUMN_RUN_LENGTHS], encoder->run_length);
	encoder->run_length = 0;
	return vector_append(&encoder->times.run_ends, (uint32_t)encoder->calls.stacks.count - 1);
}

int encode_stack(struct format_encoder *encoder, const struct event_stack *stack)
{
	if (stack->id != encoder->calls.stacks.count || stack->parent >= stack->id ||
	    !stack->frame || stack->frame > encoder->frames.count)
		return -EINVAL;
	if (stack->parent != stack->id - 1)
		TRY(encode_end_of_run(encoder));
	if (encoder->run_length++ == 0)
		buffer_add_varint(&encoder->columns[COLUMN_RUN_PARENTS],
				  stack->parent ? stack->id - stack->parent : 0);
	struct offered_frame *frame = &encoder->frames.items[stack->frame - 1];
	TRY(write_callee(encoder, encoder->calls.stacks.items[stack->parent].frame, frame));
	return call_model_add_stack(&encoder->calls, stack->parent, frame->file_id);
}
