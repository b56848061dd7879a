/*
 * The step between unwinding and interning, which decides what frames a stack has. It joins the
 * unwound user frames, a script's and the kernel's into one list, outermost first, and puts a
 * marker where frames are missing or hidden. Anything else that adds frames to a stack, or replaces
 * some, belongs here: this is the last place that has the sp of each user frame.
 */
#pragma once

#include "lib/capture/join.h"
#include "lib/capture/kernel.h"
#include "python/python.h"
#include "unwind/skid.h"

enum {
	KERNEL_FRAMES_MAX = 1024,
	/* There may also be four markers and a precise address. */
	FRAMES_MAX = USER_FRAMES_MAX + PYTHON_FRAMES_MAX + KERNEL_FRAMES_MAX + 5,
};

#define FRAME_TAG_DROPPED UINT32_MAX /* for a user frame that the stack is to be without */
#define SCRIPT_GAP UINT64_MAX

/* A frame of a script, such as a Python function. */
struct script_frame {
	uint64_t value; /* that of a FRAME_SCRIPT, or SCRIPT_GAP */
	/* It follows the user frame at this index, and any marker that comes with that. */
	uint32_t caller;
};

/* What was measured of one stack. Each list is innermost first, and may be empty. */
struct raw_stack {
	const struct unwind_frame *user_frames;
	struct unwind_result user;
	struct join_result join;
	const struct script_frame *script_frames;
	uint32_t script_frame_count;
	/* With a precise event, the address that was sampled if the frames lack it; otherwise 0. */
	uint64_t precise_pc;
	struct unwind_skid skid; /* for `precise_pc` */
	uint64_t precise_kernel_pc;
	struct perf_words kernel_chain;
	bool kernel_chain_is_cut; /* it is as long as perf_event_max_stack allows */
	/* A snapshot has these instead of a chain. */
	const char *const *kernel_functions;
	size_t kernel_function_count;
};

/* Says what a frame's `value` is. */
enum frame_kind {
	FRAME_USER,	   /* an address in the process */
	FRAME_KERNEL,	   /* an address in the kernel */
	FRAME_KERNEL_NAME, /* an id in the `names` of struct kernel_code */
	FRAME_SCRIPT, /* a function of python/python.h in the high half, and a line in the low */
	FRAME_MARKER, /* an enum frame_marker */
};

struct frame {
	uint64_t value;
	enum frame_kind kind;
	uint32_t id; /* in this segment, if the rule cache knew it; otherwise 0 */
};

/* Outermost first. */
struct frames {
	uint32_t count;
	struct frame items[FRAMES_MAX];
};

/* Replaces the contents of `frames`. */
int enrich_stack(const struct raw_stack *raw, struct kernel_code *kernel, struct frames *frames,
		 struct error *error);
