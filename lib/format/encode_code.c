/* Fills the columns that describe code: symbols, frames and stacks. */
#include "lib/format/encoder_state.h"

enum {
	STACK_SIZE_GUESS = 2
};

static void write_width_coded(struct format_encoder *encoder, enum column column, uint64_t value)
{
	width_code_write(&encoder->columns[column], &encoder->columns[COLUMN_BITS], &encoder->bits,
			 value);
}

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

/* Symbols are sorted by address, which makes the steps small and puts related names together. */
static void write_symbols(struct format_encoder *encoder)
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
		write_width_coded(encoder, COLUMN_SYMBOL_STARTS, step);
		write_width_coded(encoder, COLUMN_SYMBOL_SIZES, symbol->size);
		buffer_add(&columns[COLUMN_SYMBOL_NAMES], name, strlen(name) + 1);
		previous = *symbol;
	}
	encoder->symbols.count = 0;
	buffer_clear(&encoder->symbol_names);
}

int encode_frame(struct format_encoder *encoder, const struct event_frame *frame)
{
	struct event_frame gap = {frame->id, 0, WIRE_MARKER_MAX, WIRE_NAME_OF_GAP};
	if (!frame->module && frame->address == MARKER_GAP)
		frame = &gap;
	struct stream_frame added = {.address = frame->address, .module = frame->module};
	if (frame->id != encoder->frames.count + 1 || frame->module > encoder->module_count ||
	    (!frame->module && frame->address > WIRE_MARKER_MAX))
		return -EINVAL;
	if (frame->name)
		TRY(string_pool_add(&encoder->frame_names, frame->name, strlen(frame->name),
				    &added.name));
	return vector_append(&encoder->frames, added);
}

static int write_new_frame(struct format_encoder *encoder, uint32_t caller,
			   struct stream_frame *frame)
{
	struct buffer *columns = encoder->columns;
	const struct model_frame *neighbour = call_model_neighbour(&encoder->calls, caller);
	if (!frame->name && frame->module == neighbour->module) {
		buffer_add_u8(&columns[COLUMN_FRAME_CODES], FRAME_NEAR);
		write_width_coded(encoder, COLUMN_FRAME_NEAR,
				  zigzag_encode((int64_t)(frame->address - neighbour->address)));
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
	return call_model_add_frame(&encoder->calls, frame->module, frame->address);
}

static int write_callee(struct format_encoder *encoder, uint32_t caller, struct stream_frame *frame)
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

/* Whether the latest chain has no end yet, so that the next stack may extend it. */
static bool chain_is_open(const struct format_encoder *encoder)
{
	return encoder->chain_parents.count > encoder->times.chain_ends.count;
}

int encode_end_of_chain(struct format_encoder *encoder)
{
	if (!chain_is_open(encoder))
		return 0;
	return vector_append(&encoder->times.chain_ends, (uint32_t)encoder->calls.stacks.count - 1);
}

static void count_name(struct format_encoder *encoder, struct stream_frame *frame)
{
	if (frame->name && !frame->name_counted)
		encoder->stacks_size += string_pool_length(&encoder->frame_names, frame->name);
	frame->name_counted = true;
}

int encode_chain(struct format_encoder *encoder, const struct event_chain *chain)
{
	bool valid = chain->count && chain->first == encoder->calls.stacks.count &&
		     chain->parent < chain->first;
	for (uint32_t i = 0; i < chain->count; i++)
		valid &= chain->frames[i] && chain->frames[i] <= encoder->frames.count;
	if (!valid)
		return -EINVAL;
	if (chain->parent != chain->first - 1)
		TRY(encode_end_of_chain(encoder));
	TRY(vector_reserve(&encoder->chain_parents, encoder->chain_parents.count + 1));
	TRY(call_model_add_stacks(&encoder->calls, chain->parent, chain->frames, chain->count));
	if (!chain_is_open(encoder))
		encoder->chain_parents.items[encoder->chain_parents.count++] = chain->parent;
	encoder->stacks_size += (size_t)chain->count * STACK_SIZE_GUESS;
	bool has_names = string_pool_count(&encoder->frame_names) > 1;
	for (uint32_t i = 0; has_names && i < chain->count; i++)
		count_name(encoder, &encoder->frames.items[chain->frames[i] - 1]);
	return 0;
}

static struct stream_frame *frame_of(const struct format_encoder *encoder, uint32_t stack)
{
	return &encoder->frames.items[encoder->calls.stacks.items[stack] - 1];
}

static int write_chain(struct format_encoder *encoder, uint32_t parent, uint32_t first,
		       uint32_t last)
{
	struct buffer *codes = &encoder->columns[COLUMN_FRAME_CODES];
	uint32_t caller = parent ? frame_of(encoder, parent)->file_id : 0;
	write_width_coded(encoder, COLUMN_CHAIN_PARENTS, parent ? first - parent : 0);
	for (uint32_t stack = first; stack <= last; stack++) {
		struct stream_frame *frame = frame_of(encoder, stack);
		TRY(write_callee(encoder, caller, frame));
		caller = frame->file_id;
	}
	TRY(buffer_status(codes));
	codes->bytes[codes->size - 1] |= FRAME_ENDS_CHAIN;
	return 0;
}

/*
 * Stacks are written together at the end of a chunk rather than as they arrive, because the call
 * model drops out of the CPU's cache between one sample and the next.
 */
int encode_pending_code(struct format_encoder *encoder)
{
	write_symbols(encoder);
	TRY(encode_end_of_chain(encoder));
	for (size_t i = 0; i < encoder->times.chain_ends.count; i++) {
		uint32_t last = encoder->times.chain_ends.items[i];
		TRY(write_chain(encoder, encoder->chain_parents.items[i], encoder->first_stack,
				last));
		encoder->first_stack = last + 1;
	}
	width_code_finish(&encoder->columns[COLUMN_BITS], &encoder->bits);
	return 0;
}
