/*
 * The step between unwinding and interning, which decides what frames a stack has. It joins the
 * unwound user frames and the kernel's into one list, outermost first, and puts a marker where
 * frames are missing or hidden. Anything else that adds frames to a stack, or replaces some,
 * belongs here: this is the last place that has the sp of each user frame.
 */
#pragma once

#include "lib/capture/join.h"
#include "lib/capture/kernel.h"

enum {
	KERNEL_FRAMES_MAX = 1024,
	FRAMES_MAX = 1 + USER_FRAMES_MAX + KERNEL_FRAMES_MAX, /* the one is a marker */
};

/* What was measured of one stack. Each list is innermost first, and may be empty. */
struct raw_stack {
	const struct unwind_frame *user_frames;
	struct unwind_result user;
	struct join_result join;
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
	FRAME_MARKER,	   /* an enum frame_marker */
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
