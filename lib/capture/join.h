/*
 * Finds the callers that lie beyond the kernel's copy of a stack. They come from the thread's
 * latest sighting before the sample, and from a read of the live thread after it.
 *
 * A sighting says something about a sample only if the two are linked: the sighting has the frame
 * at which the copy ended, with the same sp and return address. Given a link, the callers that both
 * sightings have are taken, for as long as each is steady enough for the time between the two. If
 * those do not reach the sample's own frames, there is a gap. With no link, only the thread's
 * start-up frames are taken, and only if the sample is known to be on their stack.
 */
#pragma once

#include "lib/capture/stack_reader.h"
#include "lib/capture/steadiness.h"

/* What is kept for each thread. Zeroed is ready. */
struct thread_sightings {
	uint64_t image; /* the address space that they belong to */
	struct sighting before;
	struct sighting after; /* it becomes `before` once the samples pass its time */
	/* Everything from `lowest_sp` up to `root_sp` is known to be one stack. */
	uint64_t root_sp;
	uint64_t lowest_sp;
	struct steadiness steadiness;
};

/* A stack that has just been unwound. */
struct unwound_stack {
	const struct unwind_input *input; /* with `last_registers`, whose `has_pc` was cleared */
	struct unwind_frame *frames;	  /* with room for USER_FRAMES_MAX */
	struct unwind_result *result;
	uint32_t tid;
	uint64_t image;
	uint64_t time;
	/* The latest span before that in which the thread was off the CPU, or 0 and 0. */
	uint64_t rest_start;
	uint64_t rest_end;
};

enum join_kind {
	JOIN_NOT_NEEDED, /* the stack is complete, or more of the stack would not help */
	JOIN_FAILED,
	JOIN_WITH_GAP,
	JOIN_WHOLE,
};

struct join_result {
	enum join_kind kind;
	uint32_t gap_at; /* for JOIN_WITH_GAP, the number of frames inside the gap */
};

/*
 * Learns from a complete stack, or appends callers to one that was cut and then makes its stop
 * UNWIND_COMPLETE. Returns 0 or -ENOMEM.
 */
int join_stack(struct stack_reader *reader, struct thread_sightings *sightings,
	       const struct unwound_stack *stack, struct join_result *joined);

void thread_sightings_deinit(struct thread_sightings *sightings);
