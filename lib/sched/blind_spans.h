/*
 * The times in which a recording lost switches, so that no state is claimed across one. Their
 * number is bounded: the oldest are merged, which only ever widens the doubt.
 */
#pragma once

#include "base/vector.h"
#include "event/event.h"

/* A time in which switches on `cpu` may have been missed. */
struct blind_span {
	uint64_t since;
	uint64_t until;
	uint32_t cpu;
};

struct blind_spans {
	VECTOR(struct blind_span) spans;
	uint64_t until; /* the latest end */
};

/* Takes an EVENT_LOSS, and ignores one that cost no switches. Gives 0 or -ENOMEM. */
int blind_spans_add(struct blind_spans *blind, const struct event *event);

/* The slow half of blind_spans_find. */
bool blind_spans_search(const struct blind_spans *blind, uint64_t start, uint64_t end, uint32_t cpu,
			struct blind_span *hull);

/* The part of [start, end) from the first blind span to the last, on `cpu` or on any. */
static inline bool blind_spans_find(const struct blind_spans *blind, uint64_t start, uint64_t end,
				    uint32_t cpu, struct blind_span *hull)
{
	return unlikely(blind->until > start) && blind_spans_search(blind, start, end, cpu, hull);
}

static inline void blind_spans_clear(struct blind_spans *blind)
{
	blind->spans.count = 0;
	blind->until = 0;
}

static inline void blind_spans_deinit(struct blind_spans *blind)
{
	vector_deinit(&blind->spans);
}
