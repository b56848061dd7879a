/*
 * The times in which a recording lost switches, so that no state is claimed across one. Their
 * number is bounded: the oldest are merged, which only ever makes more time unknown.
 */
#pragma once

#include "base/vector.h"
#include "event/event.h"

/* A time in which switches on `cpu` may have been missed. */
struct loss_window {
	uint64_t since;
	uint64_t until;
	uint32_t cpu;
};

struct loss_windows {
	VECTOR(struct loss_window) all;
	uint64_t until; /* the latest end */
};

/* Takes an EVENT_LOSS, and ignores one that cost no switches. Gives 0 or -ENOMEM. */
int loss_windows_add(struct loss_windows *lost, const struct event *event);

/* The slow half of loss_windows_find. */
bool loss_windows_search(const struct loss_windows *lost, uint64_t start, uint64_t end,
			 uint32_t cpu, struct loss_window *hull);

/*
 * Whether switches were lost during [start, end) on `cpu`, which may be EVENT_NO_CPU for any. If
 * so, `hull` gets the part of that time from the start of the first loss to the end of the last.
 */
static inline bool loss_windows_find(const struct loss_windows *lost, uint64_t start, uint64_t end,
				     uint32_t cpu, struct loss_window *hull)
{
	return unlikely(lost->until > start) && loss_windows_search(lost, start, end, cpu, hull);
}

/* Leaves it empty, and ready for use again. */
static inline void loss_windows_deinit(struct loss_windows *lost)
{
	vector_deinit(&lost->all);
	lost->until = 0;
}
