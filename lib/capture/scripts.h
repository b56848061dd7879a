/*
 * Finds the frames of a script for a stack that has been unwound: picks out the C frames of the
 * interpreter's evaluator, recovers their registers, and asks the interpreter's module which of the
 * script's functions each was running. Only Python has such a module so far.
 */
#pragma once

#include "capture/scripts.h"
#include "lib/capture/evaluators.h"
#include "lib/capture/runtimes.h"
#include "lib/capture/sender.h"
#include "lib/capture/thread.h"

enum {
	SCRIPT_EXPECTED_MAX = 8
};

/* Set the first two fields, and zero the rest. */
struct scripts {
	const struct capture_host *host;
	struct runtimes *runtimes;
	struct python *python;		      /* NULL until there is an interpreter */
	uint64_t tallies[PYTHON_GRADE_COUNT]; /* that have not been sent yet */
	uint64_t stack_count;
	struct string_pool notes;
	struct {
		struct expected_sample sample;
		uint64_t serial; /* the thread's; it changes when the thread leaves its CPU */
	} expected[SCRIPT_EXPECTED_MAX];

	/* The stack in hand. */
	struct evaluators evaluators;
	struct python_stack stack;
	VECTOR(struct script_frame) frames;
};

/* When a stack was taken, and how. */
struct stack_moment {
	uint64_t time;
	struct perf_loan *loan; /* of its copy, or NULL */
	uint32_t cpu;
	bool is_wait;
};

/* A stack whose user frames are final but for this step. */
struct script_input {
	const struct unwind_input *unwound; /* it has no registers if there was nothing to unwind */
	struct unwind_frame *frames;
	struct stack_moment moment;
};

static inline bool scripts_concern(const struct thread *thread)
{
	return unlikely(thread->task.process->has_interpreter);
}

/*
 * Gives `raw` the script's frames, which are valid until the next call. If there are any, each
 * evaluator gets the address of its start, since the script's line tells more than the opcode's.
 * Returns 0 or -ENOMEM.
 */
MUST_CHECK int scripts_add_frames(struct scripts *scripts, struct thread *thread,
				  const struct script_input *input, struct raw_stack *raw);

/* Says that a clock has just sampled a script in the thread. */
void scripts_expect_next(struct scripts *scripts, const struct thread *thread,
			 const struct perf_record *record);
bool scripts_find_expected(const struct scripts *scripts, const struct proc_tasks *tasks,
			   uint64_t after, struct expected_sample *expected);
MUST_CHECK int scripts_read_ahead(struct thread *thread);

/* Sends the tallies, and resets them. */
int scripts_send_tallies(struct scripts *scripts, struct sender *sender, struct error *error);

/* Frees what is kept for the thread; with `whole_process`, also what is kept for its process. */
void scripts_forget(struct thread *thread, bool whole_process);
void scripts_deinit(struct scripts *scripts);
