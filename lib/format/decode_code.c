/* Reads the columns that define things: plain records, symbols, frames and stacks. */
#include "lib/format/decoder.h"
#include "lib/format/record.h"

static int send_if_module_known(struct decoder *decoder, uint32_t module, const struct event *event,
				struct error *error)
{
	if (module && module <= decoder->module_count)
		return event_send(decoder->sink, event, error);
	return decoder->missed_chunk ? 0 : DECODE_MALFORMED;
}

/*
 * The first release had no `quote_offset`. It quoted its input in just one note, after the first
 * ": " that follows these words. They are a stored string of version 1, and must stay as they are
 * however the importers come to word that note.
 */
static uint32_t find_unmarked_quote(const char *text)
{
	const char *words = strstr(text, "could not be read and");
	const char *quote = words ? strstr(words, ": ") : NULL;
	return quote ? (uint32_t)(quote - text) : 0;
}

static int send_definition(struct decoder *decoder, struct event *event, struct error *error)
{
	int result;
	switch (event->type) {
	case EVENT_SOURCE:
		result = time_model_add_source(&decoder->times, &event->source);
		if (result)
			return result == -ENOMEM ? error_no_memory(error) : DECODE_MALFORMED;
		break;
	case EVENT_MODULE:
		if (decoder->missed_chunk)
			return 0;
		event->module.id = ++decoder->module_count;
		break;
	case EVENT_LINES:
		return send_if_module_known(decoder, event->lines.module, event, error);
	case EVENT_LINE_TEXT:
		return send_if_module_known(decoder, event->line_text.module, event, error);
	case EVENT_NOTE:
		if (!event->note.quote_offset)
			event->note.quote_offset = find_unmarked_quote(event->note.text);
		if (event->note.quote_offset > strlen(event->note.text))
			return DECODE_MALFORMED;
		break;
	default:
		break;
	}
	return event_send(decoder->sink, event, error);
}

int decode_definitions(struct decoder *decoder, struct error *error)
{
	struct cursor *in = &decoder->columns[COLUMN_DEFINITIONS];
	while (in->left) {
		const struct wire_type *wire = &decoder->wire_types[false][cursor_u8(in)];
		struct event event = {.type = wire->type, .source = {0}};
		if (!wire->row ||
		    !record_read(decoder->columns, wire->row, &event, decoder->levels))
			return DECODE_MALFORMED;
		if (event.type != TYPE_SKIPPED)
			DECODE(send_definition(decoder, &event, error));
	}
	return 0;
}

static uint64_t read_width_coded(struct decoder *decoder, enum column column)
{
	return width_code_read(&decoder->columns[column], &decoder->columns[COLUMN_BITS],
			       &decoder->bits);
}

int decode_symbols(struct decoder *decoder, struct error *error)
{
	struct cursor *columns = decoder->columns;
	struct event event = {.type = EVENT_SYMBOL};
	struct event_symbol *symbol = &event.symbol;
	while (columns[COLUMN_SYMBOL_HEADS].left) {
		uint64_t head = cursor_varint_upto(&columns[COLUMN_SYMBOL_HEADS], UINT32_MAX);
		if (head >> SYMBOL_FLAG_BITS) {
			symbol->module += (uint32_t)(head >> SYMBOL_FLAG_BITS);
			symbol->start = 0;
		}
		symbol->start += read_width_coded(decoder, COLUMN_SYMBOL_STARTS) *
				 (head & SYMBOL_ALIGNED ? 16 : 1);
		symbol->size = read_width_coded(decoder, COLUMN_SYMBOL_SIZES);
		symbol->name = cursor_string(&columns[COLUMN_SYMBOL_NAMES]);
		symbol->born =
			head & SYMBOL_HAS_LIFE ? cursor_varint(&columns[COLUMN_SYMBOL_LIVES]) : 0;
		symbol->died =
			head & SYMBOL_HAS_LIFE ? cursor_varint(&columns[COLUMN_SYMBOL_LIVES]) : 0;
		if (decoder_overran(decoder, COLUMN_SYMBOL_NAMES, COLUMN_SYMBOL_LIVES))
			return DECODE_MALFORMED;
		DECODE(send_if_module_known(decoder, symbol->module, &event, error));
	}
	return 0;
}

static int read_new_frame(struct decoder *decoder, uint32_t caller, enum frame_code code,
			  struct error *error)
{
	struct cursor *far = &decoder->columns[COLUMN_FRAME_FAR];
	struct event event = {.type = EVENT_FRAME,
			      .frame = {.id = (uint32_t)decoder->calls.frames.count, .name = ""}};
	struct event_frame *frame = &event.frame;
	if (code == FRAME_NEAR) {
		const struct model_frame *neighbour = call_model_neighbour(&decoder->calls, caller);
		frame->module = neighbour->module;
		frame->address =
			neighbour->address +
			(uint64_t)zigzag_decode(read_width_coded(decoder, COLUMN_FRAME_NEAR));
	} else {
		frame->module = (uint32_t)cursor_varint_upto(far, decoder->module_count);
		frame->address = cursor_varint(far);
		if (code == FRAME_NAMED)
			frame->name = cursor_string(far);
	}
	if (decoder_overran(decoder, COLUMN_FRAME_CODES, COLUMN_FRAME_FAR))
		return DECODE_MALFORMED;
	if (call_model_add_frame(&decoder->calls, frame->module, frame->address))
		return error_no_memory(error);
	/* A marker from a later version is shown by its name, like any other named marker. */
	if (!frame->module && frame->address > WIRE_MARKER_MAX) {
		frame->address = MARKER_TRUNCATED;
		frame->name = *frame->name ? frame->name : "[unknown]";
	}
	if (!frame->module && frame->address == WIRE_MARKER_MAX &&
	    strcmp(frame->name, WIRE_NAME_OF_GAP) == 0)
		*frame = (struct event_frame){frame->id, 0, MARKER_GAP, ""};
	return event_send(decoder->sink, &event, error);
}

/* This is the rare case, and is kept out of line so that the loop over frame codes stays small. */
__attribute__((noinline)) static int read_new_callee(struct decoder *decoder, uint32_t caller,
						     enum frame_code code, uint32_t *callee,
						     struct error *error)
{
	struct call_model *calls = &decoder->calls;
	if (code == FRAME_KNOWN) {
		*callee = (uint32_t)cursor_varint_upto(&decoder->columns[COLUMN_FRAME_IDS],
						       calls->frames.count - 1);
		if (!*callee)
			return DECODE_MALFORMED;
	} else {
		*callee = (uint32_t)calls->frames.count;
		DECODE(read_new_frame(decoder, caller, code, error));
	}
	return call_model_add_call(calls, caller, *callee) ? error_no_memory(error) : 0;
}

/* Reads the frames of one chain into the decoder's `chain_frames`, and sets `count`. */
static int read_chain_frames(struct decoder *decoder, uint32_t caller, uint32_t *count,
			     struct error *error)
{
	struct cursor *in = &decoder->columns[COLUMN_FRAME_CODES];
	const uint8_t *codes = in->at;
	uint32_t *frames = decoder->chain_frames;
	for (size_t at = 0, end = MIN(in->left, EVENT_DEPTH_MAX); at < end; at++) {
		uint8_t code = codes[at] & ~FRAME_ENDS_CHAIN;
		if (code == FRAME_FIRST_RANK)
			frames[at] = call_model_latest_callee(&decoder->calls, caller);
		else if (code > FRAME_FIRST_RANK)
			frames[at] = call_model_callee_at(&decoder->calls, caller,
							  code - FRAME_FIRST_RANK);
		else
			DECODE(read_new_callee(decoder, caller, code, &frames[at], error));
		caller = frames[at];
		if (!caller)
			break;
		if (codes[at] & FRAME_ENDS_CHAIN) {
			*count = (uint32_t)at + 1;
			cursor_bytes(in, *count);
			return 0;
		}
	}
	return DECODE_MALFORMED;
}

static int read_chain(struct decoder *decoder, struct error *error)
{
	struct call_model *calls = &decoder->calls;
	struct event_chain chain = {.first = (uint32_t)calls->stacks.count,
				    .frames = decoder->chain_frames};
	uint64_t back = read_width_coded(decoder, COLUMN_CHAIN_PARENTS);
	if (back > chain.first || decoder->columns[COLUMN_CHAIN_PARENTS].failed)
		return DECODE_MALFORMED;
	chain.parent = back ? chain.first - (uint32_t)back : 0;
	DECODE(read_chain_frames(decoder, calls->stacks.items[chain.parent], &chain.count, error));
	int result = call_model_add_stacks(calls, chain.parent, chain.frames, chain.count);
	if (result == -E2BIG)
		return DECODE_MALFORMED;
	if (result || vector_append(&decoder->times.chain_ends, chain.first + chain.count - 1))
		return error_no_memory(error);
	return event_send_chain(decoder->sink, &chain, error);
}

int decode_stacks(struct decoder *decoder, struct error *error)
{
	while (!decoder->missed_chunk && decoder->columns[COLUMN_CHAIN_PARENTS].left)
		DECODE(read_chain(decoder, error));
	return 0;
}
