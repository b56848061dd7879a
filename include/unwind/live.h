/*
 * Looks at the stack of a thread that keeps running, for the frames that lie beyond a sample's
 * copy. The thread may have returned from those frames, or be overwriting them during the read. So
 * every step is checked against the code, and the caller must still judge whether what is found was
 * there at the time of the sample.
 */
#pragma once

#include "unwind/unwind.h"

enum {
	LIVE_WINDOW_SIZE = 16 << 10
};

/* Copies a thread's memory up to the first page that cannot be read, and returns the size. */
typedef size_t live_read_fn(void *context, uint32_t tid, uint64_t address, void *bytes,
			    size_t size);

struct live_stack {
	live_read_fn *read;
	void *context;
	uint32_t tid;
	const struct unwind_input *sample; /* for its CPU type and its callbacks */
	uint32_t steps;			   /* taken since this look began */
	/* Memory is read a window at a time, so that the inside of a huge frame is skipped. */
	uint64_t window_start;
	size_t window_size;
	uint8_t window[LIVE_WINDOW_SIZE];
};

/* Starts a look at the thread that `sample`, which must have registers, was taken from. */
void live_stack_begin(struct live_stack *live, live_read_fn *read, void *context, uint32_t tid,
		      const struct unwind_input *sample);

/* Whether the return address from `callee` to `caller` is still in its place on the stack. */
bool live_stack_has_call(struct live_stack *live, const struct unwind_frame *caller,
			 const struct unwind_frame *callee);

enum live_outcome {
	LIVE_BROKEN,	/* the frames do not lead to the thread's entry */
	LIVE_WHOLE,	/* all the callers are given */
	LIVE_ROOT_ONLY, /* there were too many, and the outermost ones are given */
};

struct live_result {
	enum live_outcome outcome;
	uint32_t count;
	uint32_t direct; /* how many callers in a row, from the first, made a direct call */
};

/*
 * Finds the callers of the frame at which the sample's copy ended, innermost first. `registers` are
 * its `last_registers`, and `callee` is the frame that it called, or NULL if it was running itself.
 */
struct live_result live_stack_unwind(struct live_stack *live,
				     const struct unwind_registers *registers,
				     const struct unwind_frame *callee, struct unwind_frame *frames,
				     uint32_t capacity);
