/* Reads the columns that define things: plain records, symbols, frames and stacks. */
#include "lib/format/decoder.h"
#include "lib/format/record.h"

static int send_if_module_known(struct decoder *decoder, uint32_t module, const struct event *event,
				struct error *error)
{
	if (module && module <= decoder->module_count)
		return event_send(decoder->sink, event, error);
	return decoder->has_gap ? 0 : DECODE_MALFORMED;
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
		if (decoder->has_gap)
			return 0;
		event->module.id = ++decoder->module_count;
		break;
	case EVENT_LINES:
		return send_if_module_known(decoder, event->lines.module, event, error);
	case EVENT_INFO:
	case EVENT_NOTE:
	case EVENT_TALLY:
		break;
	default:
		return (int)event->type >= FIRST_OPTIONAL_TYPE ? 0 : DECODE_MALFORMED;
	}
	return event_send(decoder->sink, event, error);
}

int decode_definitions(struct decoder *decoder, struct error *error)
{
	struct cursor *in = &decoder->columns[COLUMN_DEFINITIONS];
	while (in->left) {
		struct event event = {.type = cursor_u8(in)};
		if (!record_read(in, &event, decoder->levels))
			return DECODE_MALFORMED;
		DECODE(send_definition(decoder, &event, error));
	}
	return 0;
}

static uint64_t read_spread(struct decoder *decoder, enum column column)
{
	return spread_read(&decoder->columns[column], &decoder->columns[COLUMN_BITS],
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
		symbol->start += read_spread(decoder, COLUMN_SYMBOL_STARTS) *
				 (head & SYMBOL_ALIGNED ? 16 : 1);
		symbol->size = read_spread(decoder, COLUMN_SYMBOL_SIZES);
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
		frame->address = neighbour->address +
				 (uint64_t)zigzag_decode(read_spread(decoder, COLUMN_FRAME_NEAR));
	} else {
		frame->module = (uint32_t)cursor_varint_upto(far, decoder->module_count);
		frame->address = cursor_varint(far);
		if (code == FRAME_NAMED)
			frame->name = cursor_string(far);
	}
	if (decoder_overran(decoder, COLUMN_FRAME_CODES, COLUMN_FRAME_FAR) ||
	    (!frame->module && frame->address >= MARKER_COUNT))
		return DECODE_MALFORMED;
	if (call_model_add_frame(&decoder->calls, frame->module, frame->address))
		return error_no_memory(error);
	return event_send(decoder->sink, &event, error);
}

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

/* Fills the decoder's `run_frames`, and sets `count`. */
static int read_run_frames(struct decoder *decoder, uint32_t caller, uint32_t *count,
			   struct error *error)
{
	struct cursor *in = &decoder->columns[COLUMN_FRAME_CODES];
	const uint8_t *codes = in->at;
	uint32_t *frames = decoder->run_frames;
	for (size_t at = 0, most = MIN(in->left, EVENT_DEPTH_MAX); at < most; at++) {
		uint8_t code = codes[at] & ~FRAME_ENDS_RUN;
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
		if (codes[at] & FRAME_ENDS_RUN) {
			*count = (uint32_t)at + 1;
			cursor_bytes(in, *count);
			return 0;
		}
	}
	return DECODE_MALFORMED;
}

static int read_run(struct decoder *decoder, struct error *error)
{
	struct call_model *calls = &decoder->calls;
	struct event_chain run = {.first = (uint32_t)calls->stacks.count,
				  .frames = decoder->run_frames};
	uint64_t back = read_spread(decoder, COLUMN_RUN_PARENTS);
	if (back > run.first || decoder->columns[COLUMN_RUN_PARENTS].failed)
		return DECODE_MALFORMED;
	run.parent = back ? run.first - (uint32_t)back : 0;
	DECODE(read_run_frames(decoder, calls->stacks.items[run.parent].frame, &run.count, error));
	int result = call_model_add_stacks(calls, run.parent, run.frames, run.count);
	if (result == -E2BIG)
		return DECODE_MALFORMED;
	if (result || vector_append(&decoder->times.run_ends, run.first + run.count - 1))
		return error_no_memory(error);
	return event_send_chain(decoder->sink, &run, error);
}

int decode_stacks(struct decoder *decoder, struct error *error)
{
	while (!decoder->has_gap && decoder->columns[COLUMN_RUN_PARENTS].left)
		DECODE(read_run(decoder, error));
	return 0;
}
