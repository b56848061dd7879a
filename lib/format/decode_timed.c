/*
 * Reads the columns of timed events. A bad value marks its column's cursor as failed, and the
 * cursors are checked once for each event.
 */
#include "lib/format/decoder.h"
#include "lib/format/record.h"
#include "lib/format/varint.h"

/* Stands for a stack that was defined in or after a missing chunk. */
#define ORPHAN UINT32_MAX

static inline uint32_t read_id(struct cursor *in)
{
	uint64_t id = varint_read_unpredictable(in);
	if (likely(id <= UINT32_MAX))
		return (uint32_t)id;
	cursor_fail(in);
	return 0;
}

static inline uint64_t read_time_step(struct cursor *in)
{
	return (uint64_t)zigzag_decode(varint_read_unpredictable(in));
}

static int read_thread(struct decoder *decoder, struct error *error)
{
	struct time_model *times = &decoder->times;
	struct cursor *in = &decoder->columns[COLUMN_THREADS];
	uint32_t code = read_id(in);
	if (code == THREAD_NEW) {
		struct model_thread thread = {.tid = read_id(in), .cpu = EVENT_NO_CPU};
		times->thread = (uint32_t)times->threads.count;
		return vector_append(&times->threads, thread) ? error_no_memory(error) : 0;
	}
	if (code != THREAD_SAME)
		times->thread = code - THREAD_FIRST_SLOT;
	return times->thread < times->threads.count ? 0 : DECODE_MALFORMED;
}

static uint32_t read_stack(struct decoder *decoder, uint32_t *before)
{
	struct time_model *times = &decoder->times;
	struct cursor *codes = &decoder->columns[COLUMN_STACK_CODES];
	switch (cursor_varint_upto(codes, STACK_BY_ID)) {
	case STACK_NONE:
		return 0;
	case STACK_NEXT_CHAIN:
		*before = times->next_chain < times->chain_ends.count
				  ? times->chain_ends.items[times->next_chain]
				  : ORPHAN;
		break;
	case STACK_BY_ID:
		*before = read_id(&decoder->columns[COLUMN_STACK_IDS]);
		break;
	default:
		break;
	}
	time_model_pass_stack(times, *before);
	if (likely(*before < decoder->calls.stacks.count))
		return *before;
	if (decoder->missed_chunk)
		decoder->orphaned_stacks++;
	else
		cursor_fail(codes);
	return 0;
}

static void read_sample(struct decoder *decoder, struct model_thread *thread,
			struct event_sample *sample, uint64_t values[EVENT_VALUES_MAX])
{
	struct time_model *times = &decoder->times;
	struct cursor *numbers = &decoder->columns[COLUMN_SAMPLE_NUMBERS];
	uint64_t head = cursor_varint(&decoder->columns[COLUMN_SAMPLE_HEADS]);
	if (head >> SAMPLE_FLAG_BITS >= times->sources.count) {
		cursor_fail(numbers);
		return;
	}
	sample->source = (uint32_t)(head >> SAMPLE_FLAG_BITS);
	struct model_source *source = &times->sources.items[sample->source];
	if (head & SAMPLE_NEW_PERIOD)
		source->period += (uint64_t)cursor_zigzag(numbers);
	sample->period = source->period;
	sample->count = head & SAMPLE_HAS_COUNT ? cursor_varint(numbers) : 1;
	sample->values = values;
	if (head & SAMPLE_HAS_VALUES)
		sample->value_count = (uint32_t)cursor_varint_upto(numbers, EVENT_VALUES_MAX);
	for (uint32_t i = 0; i < sample->value_count; i++)
		values[i] = cursor_varint(numbers);

	time_model_pass_sample(times, thread,
			       time_model_expect_sample(times, thread, source) +
				       read_time_step(&decoder->columns[COLUMN_SAMPLE_TIMES]));
	sample->stack = read_stack(decoder, &thread->stacks[ROLE_SAMPLE]);
}

static bool read_wait(struct decoder *decoder, struct model_thread *thread, struct event_wait *wait)
{
	uint8_t both = cursor_u8(&decoder->columns[COLUMN_WAITS]);
	/* A state from a later version is some kind of wait that this one cannot name. */
	wait->state = MIN(both & ((1 << WAIT_STATE_BITS) - 1), TASK_BLOCKED);
	wait->origin = both >> WAIT_STATE_BITS;
	wait->stack = read_stack(decoder, &thread->stacks[ROLE_WAIT]);
	return wait->origin < WAIT_ORIGIN_COUNT;
}

/* Reads what the models predict, for the types that have any such part beside their record. */
static bool read_modelled(struct decoder *decoder, struct model_thread *thread, struct event *event)
{
	struct cursor *details = &decoder->columns[COLUMN_DETAILS];
	switch (event->type) {
	case EVENT_SWITCH_OUT:
		thread->sampled_us = 0;
		return read_wait(decoder, thread, &event->wait);
	case EVENT_WAIT_STACK:
		return read_wait(decoder, thread, &event->wait);
	case EVENT_WAKE:
		event->wake.kind = cursor_varint_upto(details, WAKER_INTERRUPT);
		event->wake.tid = (uint32_t)cursor_varint_upto(details, UINT32_MAX);
		event->wake.stack = read_stack(decoder, &thread->stacks[ROLE_WAKE]);
		return true;
	case EVENT_TASK:
		return read_wait(decoder, thread, &event->task.now);
	default:
		return true;
	}
}

static bool read_record(struct decoder *decoder, const struct record_type *row, struct event *event)
{
	return record_read(decoder->columns, row, event, decoder->levels) &&
	       (event->type != EVENT_COUNTER ||
		event->counter.source < decoder->times.sources.count);
}

static int read_event(struct decoder *decoder, struct error *error)
{
	struct time_model *times = &decoder->times;
	struct cursor *columns = decoder->columns;
	uint64_t values[EVENT_VALUES_MAX];
	const struct wire_type *wire =
		&decoder->wire_types[true][cursor_u8(&columns[COLUMN_TYPES])];
	if (!wire->row)
		return DECODE_MALFORMED;
	/* An initialiser would zero it with a string instruction, which is slow to start. */
	struct event event;
	memset(&event, 0, offsetof(struct event, source));
	event.type = wire->type;
	event.source = (struct event_source){0};
	DECODE(read_thread(decoder, error));
	struct model_thread *thread = &times->threads.items[times->thread];
	uint64_t cpu = cursor_varint_upto(&columns[COLUMN_CPUS], UINT32_MAX + 1ULL);
	thread->cpu = cpu ? (uint32_t)(cpu - 2) : thread->cpu;
	event.tid = thread->tid;
	event.cpu = thread->cpu;

	if (event.type == EVENT_SAMPLE) {
		read_sample(decoder, thread, &event.sample, values);
		event.time = times->clock;
	} else {
		event.time = times->clock += read_time_step(&columns[COLUMN_TIMES]);
		if (!read_modelled(decoder, thread, &event))
			return DECODE_MALFORMED;
	}
	if (!record_is_empty(wire->row) && !read_record(decoder, wire->row, &event))
		return DECODE_MALFORMED;
	if (event.time > INT64_MAX || decoder_overran(decoder, COLUMN_THREADS, COLUMN_DETAILS))
		return DECODE_MALFORMED;
	if (event.type == TYPE_SKIPPED)
		return 0;
	decoder->ended = event.type == EVENT_END;
	decoder->reached = event.time;
	return event_send(decoder->sink, &event, error);
}

int decode_timed(struct decoder *decoder, struct error *error)
{
	while (decoder->columns[COLUMN_TYPES].left)
		DECODE(read_event(decoder, error));
	return 0;
}
