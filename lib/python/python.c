/* Creates the module's objects, and decides for each sample whether and what to read. */
#include "base/units.h"
#include "lib/python/stack.h"
#include "lib/python/thread_state.h"

/* A process's reads may take this long for each sample in the long run, and this long all at once.
 */
#define CREDIT_PER_SAMPLE ((int64_t)(100 * NS_PER_US))
#define CREDIT_MAX ((int64_t)(20 * NS_PER_MS))

/*
 * A thread stays in the kernel for some microseconds after its sample is dated, and for longer if
 * its stack is deep. A reading that was taken ahead began as soon as the sample was written.
 */
#define PROMPT_WITHIN (10 * NS_PER_US)
#define AHEAD_WITHIN (60 * NS_PER_US)
/* If we have its CPU this soon, we took that as the interrupt ended, and the thread has not run. */
#define PREEMPTED_WITHIN (150 * NS_PER_US)

/* In a copy that took longer, the outer frames may be from after the inner ones have returned. */
#define QUICK_COPY (20 * NS_PER_US)

enum {
	VOTERS_MAX = 16, /* activations of one sample */
	CHECKED_TOGETHER_MAX = 128,
};

struct python *python_create(remote_read_fn *read, void *context, uint64_t (*now)(void))
{
	struct python *python = calloc(1, sizeof(*python));
	if (python)
		*python = (struct python){.reader = {read, context, now}};
	return python;
}

void python_destroy(struct python *python)
{
	if (!python)
		return;
	function_pool_deinit(&python->functions);
	code_loader_deinit(&python->loader);
	frame_reader_deinit(&python->frame_reader);
	free(python);
}

struct python_function *python_function(const struct python *python, uint32_t id)
{
	return &python->functions.functions.items[id];
}

struct python_process *python_process_create(struct python *python,
					     const struct python_runtime *runtime, uint64_t bias)
{
	struct python_process *process = calloc(1, sizeof(*process));
	if (!process)
		return NULL;
	*process = (struct python_process){
		.python = python,
		.credit = CREDIT_MAX,
		.runtime_state = runtime->state + bias,
		.target = {.reader = python->reader, .layout = runtime->layout},
		.codes = {.target = &process->target,
			  .functions = &python->functions,
			  .loader = &python->loader},
	};
	return process;
}

void python_process_destroy(struct python_process *process)
{
	if (process)
		codes_deinit(&process->codes);
	free(process);
}

bool python_process_is_forbidden(const struct python_process *process)
{
	return process->target.is_forbidden;
}

struct python_thread *python_thread_create(uint32_t tid)
{
	struct python_thread *thread = calloc(1, sizeof(*thread));
	if (thread)
		thread->tid = tid;
	return thread;
}

void python_thread_destroy(struct python_thread *thread)
{
	if (!thread)
		return;
	python_reading_deinit(&thread->reading);
	history_deinit(&thread->history);
	free(thread);
}

static int read_frames(struct python_process *process, struct python_thread *thread)
{
	thread->is_ahead = thread->is_digested = false;
	return reading_take(&thread->reading, &process->python->frame_reader, &process->target,
			    thread->state);
}

int python_read_ahead(struct python_process *process, struct python_thread *thread)
{
	if (!thread->state || process->credit <= 0)
		return 0;
	process->target.tid = thread->tid;
	TRY(read_frames(process, thread));
	thread->is_ahead = true;
	return 0;
}

/* One reading serves all the thread's samples that were waiting in the rings. */
static int read_after(struct python_process *process, struct python_thread *thread,
		      const struct python_sample *sample)
{
	if (sample->activation_count) {
		thread->state_is_stale = !thread_state_fits(thread, sample);
		thread->c_stack_top = MAX(thread->c_stack_top,
					  sample->activations[sample->activation_count - 1].cfa);
	}
	if (process->credit <= 0)
		return 0;
	if (thread->state_is_stale && sample->activation_count) {
		int found = thread_state_search(process, thread, sample);
		TRY(found);
		thread->state_is_stale = !found;
	}
	return thread->state && thread->reading.time < sample->time ? read_frames(process, thread)
								    : 0;
}

/* Makes sure of the reading's code objects, and cuts it at the first frame that has none. */
static int check_codes(struct python_process *process, struct reading *reading,
		       const struct python_sample *sample)
{
	struct codes *codes = &process->codes;
	uint64_t addresses[CHECKED_TOGETHER_MAX] = {0};
	size_t depth = reading->frames.count, count = MIN(depth, ARRAY_LENGTH(addresses));
	for (size_t rank = 0; rank < count; rank++)
		addresses[rank] = reading->frames.items[depth - 1 - rank].code;
	TRY(codes_check(codes, addresses, count, sample->time));
	for (size_t at = 0; at < depth; at++) {
		const struct read_frame *frame = &reading->frames.items[at];
		struct code *code;
		uint32_t offset;
		TRY(codes_get(codes, frame->code, (struct code_use){sample->time, depth - 1 - at},
			      &code));
		if (!code) {
			reading->frames.count = at;
			reading->lacks_inner_frames = true;
			reading->confirmed = MIN(reading->confirmed, (uint32_t)at);
			break;
		}
		if (process->target.layout.code_copies)
			TRY(codes_find_offset(codes, code, frame->instruction, &offset));
	}
	return 0;
}

/* Lets the reading vote on each activation's words, by the innermost frame that it has for it. */
static int hold_polls(struct python_process *process, const struct reading *reading,
		      const struct python_sample *sample, enum timing timing)
{
	enum frame_style style = process->target.layout.style;
	size_t depth = reading->frames.count;
	for (uint32_t i = 0; i < MIN(sample->activation_count, VOTERS_MAX); i++) {
		const struct python_activation *activation = &sample->activations[i];
		size_t at = depth;
		while (at &&
		       !activation_owns(activation, style, reading->frames.items[at - 1].anchor))
			at--;
		if (!at || activation->is_opaque)
			continue;
		depth = at - 1;
		const struct read_frame *frame = &reading->frames.items[depth];
		struct ballot ballot = {{frame->address, frame->instruction},
					timing == TIMING_PROMPT};
		if (style == STYLE_ONE_EACH) {
			struct code *code;
			TRY(codes_get(&process->codes, frame->code, (struct code_use){0}, &code));
			ballot.pointers[POINTER_INSTRUCTION] =
				code ? code->object.bytecode + frame->instruction : 0;
			ballot.pointers[POINTER_CODE] = frame->code;
		}
		TRY(polls_vote(&sample->runtime->polls, activation, &ballot));
	}
	return 0;
}

/* Whether the innermost activation points to the reading's innermost frame and its instruction. */
static bool has_not_moved(const struct reading *reading, const struct python_sample *sample)
{
	if (!sample->activation_count || !reading->frames.count)
		return false;
	const struct python_activation *activation = &sample->activations[0];
	const struct read_frame *frame = vector_last(&reading->frames);
	bool has_instruction = false;
	for (uint32_t i = 0; i < activation->word_count; i++)
		has_instruction |= frame->address != frame->anchor &&
				   instruction_is_near(activation->words[i], frame->instruction);
	return activation_has_word(activation, frame->address) &&
	       (has_instruction || activation_has_word(activation, frame->code));
}

static int digest(struct python_process *process, struct python_thread *thread,
		  const struct python_sample *sample, enum timing timing)
{
	struct reading *reading = &thread->reading;
	thread->is_digested = true;
	if (timing == TIMING_PROMPT && reading->duration < QUICK_COPY &&
	    has_not_moved(reading, sample))
		reading->confirmed = (uint32_t)reading->frames.count;
	else
		TRY(reading_confirm(reading, &process->python->frame_reader, &process->target));
	reading_anchor_cut(reading, sample);
	TRY(check_codes(process, reading, sample));
	history_begin(&thread->history, reading->time);
	return history_extend(&thread->history, reading->frames.items, reading->confirmed);
}

static enum timing timing_of(const struct python_thread *thread, const struct python_sample *sample)
{
	if (thread->reading.time < sample->time || !thread->reading.time)
		return TIMING_NONE;
	uint64_t limit = sample->is_on_our_cpu ? PREEMPTED_WITHIN
			 : thread->is_ahead    ? AHEAD_WITHIN
					       : PROMPT_WITHIN;
	return thread->reading.time - sample->time <= limit ? TIMING_PROMPT : TIMING_LATE;
}

int python_find_stack(struct python_process *process, struct python_thread *thread,
		      const struct python_sample *sample, struct python_stack *stack)
{
	process->credit = MIN(process->credit + CREDIT_PER_SAMPLE - (int64_t)process->target.cost,
			      CREDIT_MAX);
	process->target.cost = 0;
	process->target.tid = thread->tid;
	codes_make_room(&process->codes);
	process->codes.may_load = process->credit > -CREDIT_MAX;

	TRY(read_after(process, thread, sample));
	enum timing timing = timing_of(thread, sample);
	process->codes.now = timing == TIMING_NONE || thread->is_digested
				     ? process->target.reader.now()
				     : thread->reading.time;
	if (timing != TIMING_NONE) {
		if (!thread->is_digested)
			TRY(digest(process, thread, sample, timing));
		TRY(hold_polls(process, &thread->reading, sample, timing));
	}
	return python_build_stack(process, thread, sample, timing, stack);
}
