/*
 * One address of generated (JIT) code may hold several functions in turn, so its name depends on
 * the time. Dating a stack replaces each such frame by one that stands for the function that was
 * there at a given time. After that, time no longer matters to the stack's names.
 *
 * An epoch is a stretch of time in which no generated function was born or died.
 */
#pragma once

#include "base/id_map.h"
#include "recording/recording.h"

/* Zeroed but for `recording`, it is ready. */
struct jit_dates {
	struct recording *recording;
	size_t sorted_changes; /* how many `jit_changes` there were when they were last sorted */
	VECTOR(bool) stack_has_jit;
	VECTOR(uint64_t) frame_times; /* for a dated frame, its time plus 1; else 0 */
	struct id_map dated_stacks;   /* by epoch and stack */
	VECTOR(uint32_t) walk;
};

void jit_dates_deinit(struct jit_dates *dates);

/* Looks at the stacks that have been defined since the last call. Gives 0 or -ENOMEM. */
int jit_dates_update(struct jit_dates *dates);

/* Whether the stack has generated code in it. */
static inline bool jit_dates_matter(const struct jit_dates *dates, uint32_t stack)
{
	return stack < dates->stack_has_jit.count && dates->stack_has_jit.items[stack];
}

/* When the epoch of `time` began, going by the names that have been read so far. */
uint64_t jit_dates_epoch(struct jit_dates *dates, uint64_t time);

/* Rewrites the stack `id`. All of the recording's names must have been read. */
int jit_dates_apply(struct jit_dates *dates, uint32_t *id, uint64_t time, struct error *error);

/* See profile_frame(). */
uint64_t jit_dates_frame(const struct jit_dates *dates, uint32_t id, struct event_frame *frame);
