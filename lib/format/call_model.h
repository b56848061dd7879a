/*
 * What the encoder and the decoder both remember of a segment's stacks, so that a frame can be
 * stored as its rank among the frames lately seen under the same caller. A call site nearly always
 * leads to the same function, so the rank is small, and a new frame lies near the latest one.
 * Zeroed is empty, but call_model_reset() must come before any use.
 */
#pragma once

#include <stdint.h>

#include "base/vector.h"
#include "event/event.h"

enum {
	CALL_RANKS = 32
};

struct model_frame {
	uint64_t address;
	uint32_t module;
};

struct model_caller {
	uint32_t latest;  /* the callee of rank 0, or 0 */
	uint32_t earlier; /* the head of the list of the others, or 0 */
};

/* Stacks with ids from `first` up, each the parent of the next. Only depths are kept by chain. */
struct model_chain {
	uint32_t first;
	uint32_t depth; /* of the first */
};

struct model_call {
	uint32_t callee;
	uint32_t next;
};

/* Item 0 of each vector stands for "none": the empty stack, and the caller of every root. */
struct call_model {
	VECTOR(struct model_frame) frames;
	VECTOR(struct model_caller) callers; /* by frame; not in `frames`, for locality */
	VECTOR(uint32_t) stacks;	     /* the innermost frame of each */
	VECTOR(struct model_chain) chains;
	VECTOR(struct model_call) calls;
};

int call_model_reset(struct call_model *model);
void call_model_deinit(struct call_model *model);

/* The callee of rank 0, or 0. */
static inline uint32_t call_model_latest_callee(const struct call_model *model, uint32_t caller)
{
	return model->callers.items[caller].latest;
}

/* The frame near which a new callee of `caller` is expected. */
static inline const struct model_frame *call_model_neighbour(const struct call_model *model,
							     uint32_t caller)
{
	return &model->frames.items[call_model_latest_callee(model, caller) ?: caller];
}

/* Defines the next frame. Gives 0 or -ENOMEM. */
int call_model_add_frame(struct call_model *model, uint32_t module, uint64_t address);

/*
 * These look up a callee's rank, and the callee of a rank, and then move that callee to rank 0.
 * If there is none, the first returns -1 and the second 0.
 */
int call_model_rank_of(struct call_model *model, uint32_t caller, uint32_t callee);
uint32_t call_model_callee_at(struct call_model *model, uint32_t caller, uint64_t rank);

/* Puts a callee that had no rank at the front. Gives 0 or -ENOMEM. */
int call_model_add_call(struct call_model *model, uint32_t caller, uint32_t callee);

/* Defines the next stacks, each the parent of the next. Gives 0, -ENOMEM, or -E2BIG if too deep. */
int call_model_add_stacks(struct call_model *model, uint32_t parent, const uint32_t *frames,
			  uint32_t count);
