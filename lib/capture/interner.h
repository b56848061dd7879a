/*
 * Gives ids to modules, frames and stacks, and sends the definition of each one that is new. Ids
 * are valid for one segment.
 */
#pragma once

#include "event/stack_table.h"
#include "lib/capture/enrich.h"
#include "lib/capture/sender.h"
#include "proc/space.h"

/* A thread's latest stack. The outer frames that its next one shares with it need no lookup. */
struct last_stack {
	VECTOR(struct frame) frames;
	VECTOR(uint32_t) stacks; /* the id of the stack that ends at each frame */
	uint64_t generation;	 /* the ids are valid until the segment or the mappings change */
};

struct interner {
	struct sender *sender;
	const struct capture_host *host;
	struct kernel_code kernel;
	struct stack_table table;
	uint32_t module_count;
	struct capture_module unknown_module; /* for addresses in no mapping */
	struct capture_module named_kernel;   /* for FRAME_KERNEL_NAME */
	struct capture_module scripts;	      /* for FRAME_SCRIPT */
	struct python *const *python;	/* where their functions are kept, once there are any */
	struct last_stack threadless;	/* for stacks of no thread that we follow */
	uint32_t frame_ids[FRAMES_MAX]; /* scratch space */
};

/* Whether the id of `module`, and the frame ids in its rule cache, belong to this segment. */
static inline bool interner_knows(const struct interner *interner,
				  const struct capture_module *module)
{
	return module->id_generation == interner->sender->segments + 1;
}

/* Sets up a zeroed interner, which borrows its arguments. */
void interner_init(struct interner *interner, struct sender *sender,
		   const struct capture_host *host, struct python *const *python);

/*
 * Sets `stack` to the id of `frames`, which is 0 if there are none. `space` and `last` are the
 * thread's. Both are NULL for a stack of no thread, which has no user frames.
 */
int interner_add(struct interner *interner, const struct frames *frames, struct proc_space *space,
		 struct last_stack *last, uint32_t *stack, struct error *error);

/* Forgets every id. Call it as a segment starts. */
void interner_clear(struct interner *interner);

/* After that, replaces `stack` with its new id if it is `last`, and otherwise with 0. */
int interner_restate(struct interner *interner, struct proc_space *space, struct last_stack *last,
		     uint32_t *stack, struct error *error);

void last_stack_deinit(struct last_stack *last);
void interner_deinit(struct interner *interner);
