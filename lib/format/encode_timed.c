/* Fills the columns of timed events. */
#include "lib/format/encoder_state.h"
#include "lib/format/record.h"

static int write_thread(struct format_encoder *encoder, uint32_t tid)
{
	struct time_model *times = &encoder->times;
	struct buffer *out = &encoder->columns[COLUMN_THREADS];
	if (times->threads.count && times->threads.items[times->thread].tid == tid) {
		buffer_add_u8(out, THREAD_SAME);
		return 0;
	}
	const uint32_t *slot = id_map_find(&encoder->thread_slots, tid);
	if (slot) {
		times->thread = *slot;
		buffer_add_varint(out, THREAD_FIRST_SLOT + (uint64_t)*slot);
		return 0;
	}
	buffer_add_u8(out, THREAD_NEW);
	buffer_add_varint(out, tid);
	times->thread = (uint32_t)times->threads.count;
	TRY(vector_append(&times->threads, (struct model_thread){.tid = tid, .cpu = EVENT_NO_CPU}));
	return id_map_set(&encoder->thread_slots, tid, times->thread);
}

static void write_cpu(struct format_encoder *encoder, struct model_thread *thread, uint32_t cpu)
{
	uint32_t from_none = cpu + 1; /* EVENT_NO_CPU wraps to 0 */
	buffer_add_varint(&encoder->columns[COLUMN_CPUS],
			  cpu == thread->cpu ? 0 : from_none + 1ULL);
	thread->cpu = cpu;
}

static int write_stack(struct format_encoder *encoder, uint32_t *before, uint32_t stack)
{
	struct time_model *times = &encoder->times;
	enum stack_code code = STACK_BY_ID;
	if (stack >= encoder->calls.stacks.count)
		return -EINVAL;
	TRY(encode_end_of_chain(encoder));
	if (!stack)
		code = STACK_NONE;
	else if (stack == *before)
		code = STACK_AS_BEFORE;
	else if (times->next_chain < times->chain_ends.count &&
		 times->chain_ends.items[times->next_chain] == stack)
		code = STACK_NEXT_CHAIN;
	else
		buffer_add_varint(&encoder->columns[COLUMN_STACK_IDS], stack);
	buffer_add_u8(&encoder->columns[COLUMN_STACK_CODES], (uint8_t)code);
	time_model_pass_stack(times, stack);
	if (stack)
		*before = stack;
	return 0;
}

static int write_sample(struct format_encoder *encoder, struct model_thread *thread,
			const struct event *event)
{
	const struct event_sample *sample = &event->sample;
	struct buffer *numbers = &encoder->columns[COLUMN_SAMPLE_NUMBERS];
	if (sample->source >= encoder->times.sources.count ||
	    sample->value_count > EVENT_VALUES_MAX)
		return -EINVAL;
	struct model_source *source = &encoder->times.sources.items[sample->source];
	uint64_t head = (uint64_t)sample->source << SAMPLE_FLAG_BITS;
	if (sample->period != source->period) {
		head |= SAMPLE_NEW_PERIOD;
		buffer_add_zigzag(numbers, (int64_t)(sample->period - source->period));
		source->period = sample->period;
	}
	if (sample->count != 1) {
		head |= SAMPLE_HAS_COUNT;
		buffer_add_varint(numbers, sample->count);
	}
	if (sample->value_count) {
		head |= SAMPLE_HAS_VALUES;
		buffer_add_varint(numbers, sample->value_count);
		for (uint32_t i = 0; i < sample->value_count; i++)
			buffer_add_varint(numbers, sample->values[i]);
	}
	buffer_add_varint(&encoder->columns[COLUMN_SAMPLE_HEADS], head);

	uint64_t us = event->time / NS_PER_US;
	buffer_add_zigzag(
		&encoder->columns[COLUMN_SAMPLE_TIMES],
		(int64_t)(us - time_model_expect_sample(&encoder->times, thread, source)));
	time_model_pass_sample(&encoder->times, thread, us);
	return write_stack(encoder, &thread->stacks[ROLE_SAMPLE], sample->stack);
}

static int write_wait(struct format_encoder *encoder, struct model_thread *thread,
		      const struct event_wait *wait)
{
	if (wait->origin > WAIT_GUESSED)
		return -EINVAL;
	buffer_add_u8(&encoder->columns[COLUMN_WAITS],
		      (uint8_t)(wait->origin << WAIT_STATE_BITS | MIN(wait->state, TASK_BLOCKED)));
	return write_stack(encoder, &thread->stacks[ROLE_WAIT], wait->stack);
}

/* Writes what the models predict, for the types that have any such part beside their record. */
static int write_modelled(struct format_encoder *encoder, struct model_thread *thread,
			  const struct event *event)
{
	switch (event->type) {
	case EVENT_SAMPLE:
		return write_sample(encoder, thread, event);
	case EVENT_SWITCH_OUT:
		thread->sampled_us = 0;
		return write_wait(encoder, thread, &event->wait);
	case EVENT_WAIT_STACK:
		return write_wait(encoder, thread, &event->wait);
	case EVENT_WAKE:
		if (event->wake.kind > WAKER_INTERRUPT)
			return -EINVAL;
		buffer_add_varint(&encoder->columns[COLUMN_DETAILS], event->wake.kind);
		buffer_add_varint(&encoder->columns[COLUMN_DETAILS], event->wake.tid);
		return write_stack(encoder, &thread->stacks[ROLE_WAKE], event->wake.stack);
	case EVENT_TASK:
		return write_wait(encoder, thread, &event->task.now);
	case EVENT_COUNTER:
		return event->counter.source < encoder->times.sources.count ? 0 : -EINVAL;
	default:
		return 0;
	}
}

int encode_timed(struct format_encoder *encoder, const struct event *event)
{
	struct time_model *times = &encoder->times;
	const struct record_type *type = &encoder->table->rows[event->type];
	if (event->time > INT64_MAX)
		return -EINVAL;
	buffer_add_u8(&encoder->columns[COLUMN_TYPES], type->wire_id);
	TRY(write_thread(encoder, event->tid));
	struct model_thread *thread = &times->threads.items[times->thread];
	write_cpu(encoder, thread, event->cpu);
	if (event->type != EVENT_SAMPLE) {
		buffer_add_zigzag(&encoder->columns[COLUMN_TIMES],
				  (int64_t)(event->time - times->clock));
		times->clock = event->time;
	}
	TRY(write_modelled(encoder, thread, event));
	return record_is_empty(type)
		       ? 0
		       : record_write(encoder->columns, type, event, &encoder->scratch);
}
