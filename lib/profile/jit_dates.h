/*
 * One address of generated (JIT) code may hold several functions in turn, so its name depends on
 * the time. Dating a stack replaces each such frame by one that stands for the function that was
 * there at a given time. After that, time no longer matters to the stack's names.
 *
 * An epoch of a stack is a stretch of time in which no function was born or died at any of its
 * addresses. So a runtime that keeps compiling other code does not make more epochs for it.
 */
#pragma once

#include "recording/recording.h"

struct jit_epoch {
	uint64_t since;
	uint64_t until;
	uint32_t dated; /* the stack as it is in that time, or 0 if nobody has asked */
};

/* Zeroed but for `recording`, it is ready. */
struct jit_dates {
	struct recording *recording;
	uint64_t known_changes; /* the recording's `jit_changes` that `epochs` allow for */
	VECTOR(bool) stack_has_jit;
	VECTOR(uint64_t) frame_times;	 /* for a dated frame, its time plus 1; else 0 */
	VECTOR(struct jit_epoch) epochs; /* by stack: the latest that was asked for */
	VECTOR(uint32_t) walk;		 /* scratch, as is `undated` */
	VECTOR(uint32_t) undated;
};

void jit_dates_deinit(struct jit_dates *dates);

/* Looks at the stacks that have been defined since the last call. Gives 0 or -ENOMEM. */
int jit_dates_update(struct jit_dates *dates);

/* Whether the stack has generated code in it. */
static inline bool jit_dates_matter(const struct jit_dates *dates, uint32_t stack)
{
	return stack < dates->stack_has_jit.count && dates->stack_has_jit.items[stack];
}

/*
 * Raises `since` to the start of the stack's epoch around `time`, going by the names that have been
 * read so far. Gives 0 or -ENOMEM.
 */
int jit_dates_raise_to_epoch(struct jit_dates *dates, uint32_t stack, uint64_t time,
			     uint64_t *since);

/* Rewrites the stack `id`. All of the recording's names must have been read. */
int jit_dates_apply(struct jit_dates *dates, uint32_t *id, uint64_t time, struct error *error);

/* See profile_frame(). */
uint64_t jit_dates_frame(const struct jit_dates *dates, uint32_t id, struct event_frame *frame);
