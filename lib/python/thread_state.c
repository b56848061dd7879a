#include "lib/python/thread_state.h"

enum {
	INTERPRETERS_MAX = 64
};

struct interpreters {
	uint64_t addresses[INTERPRETERS_MAX];
	size_t count;
};

bool thread_state_fits(const struct python_thread *thread, const struct python_sample *sample)
{
	const struct python_activation *innermost = &sample->activations[0];
	return thread->state &&
	       (innermost->is_opaque || activation_has_word(innermost, thread->state));
}

static void list_interpreters(struct python_process *process, struct interpreters *list)
{
	struct python_target *target = &process->target;
	uint64_t link = process->runtime_state + target->layout.runtime_interpreters;
	for (list->count = 0; list->count < INTERPRETERS_MAX; list->count++) {
		uint64_t interpreter = target_read_word(target, link);
		if (!interpreter)
			return;
		list->addresses[list->count] = interpreter;
		link = interpreter + target->layout.interpreter_next;
	}
}

static bool has_interpreter(struct python_target *target, const struct interpreters *list,
			    uint64_t state)
{
	uint64_t interpreter = target_read_word(target, state + target->layout.thread_interpreter);
	for (size_t i = 0; i < list->count; i++)
		if (list->addresses[i] == interpreter)
			return true;
	return false;
}

/*
 * A stale word may point to another thread's state, whose frames no activation here owns. A chain
 * that is too deep to show its activation gets the benefit of the doubt.
 */
static bool reading_is_of(const struct reading *reading, const struct python_sample *sample,
			  enum frame_style style)
{
	const struct python_activation *ends[] = {
		&sample->activations[0], &sample->activations[sample->activation_count - 1]};
	vector_for_each(frame, &reading->frames)
		if (!frame->anchor || activation_owns(ends[0], style, frame->anchor) ||
		    activation_owns(ends[1], style, frame->anchor))
			return true;
	return false;
}

static bool is_candidate(const struct python_activation *activation, uint32_t index)
{
	for (uint32_t i = 0; i < index; i++)
		if (activation->words[i] == activation->words[index])
			return false;
	return target_may_be_pointer(activation->words[index]);
}

int thread_state_search(struct python_process *process, struct python_thread *thread,
			const struct python_sample *sample)
{
	struct python_target *target = &process->target;
	struct interpreters interpreters;
	list_interpreters(process, &interpreters);
	const struct python_activation *activation = &sample->activations[0];
	for (uint32_t i = 0; interpreters.count && i < activation->word_count; i++) {
		uint64_t state = activation->words[i];
		if (!is_candidate(activation, i) || !has_interpreter(target, &interpreters, state))
			continue;
		TRY(reading_take(&thread->reading, &process->python->frame_reader, target, state));
		thread->is_ahead = thread->is_digested = false;
		if (reading_is_of(&thread->reading, sample, target->layout.style)) {
			thread->state = state;
			return 1;
		}
		thread->reading.time = thread->reading.frames.count = thread->reading.confirmed = 0;
	}
	return 0;
}
