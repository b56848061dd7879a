/*
 * What a filter decided about single intervals, for lookups by thread and time while the copy is
 * written. They are added as the intervals end and are needed when they start, so they pass through
 * a sorter. Only those that the copy has reached are in memory.
 */
#pragma once

#include "base/sorter.h"
#include "event/event.h"

struct verdict {
	uint64_t start;
	uint64_t end;
	uint32_t span;
	uint32_t thread;
	uint32_t stack;
	uint8_t state;	/* an enum task_state */
	uint8_t origin; /* an enum wait_origin */
	bool keeps_wait;
	uint8_t waker; /* an enum waker_verdict */
};

enum waker_verdict {
	WAKER_AS_WAIT, /* it is kept or left out with its wait */
	WAKER_DONOR_KEPT,
	WAKER_DONOR_HIDDEN,
};

struct verdicts {
	struct sorter ahead; /* the caller adds to it, and then rewinds it */
	uint32_t span;
	VECTOR(struct verdict_queue) reached; /* by thread */
};

/* Fills a zeroed struct. Gives 0 or -ENOMEM. */
int verdicts_init(struct verdicts *verdicts, size_t thread_count);
void verdicts_deinit(struct verdicts *verdicts);

/* Makes ready those that start no later than `time` in that span. */
int verdicts_advance(struct verdicts *verdicts, uint32_t span, uint64_t time, struct error *error);

/* Drops the thread's that ended before `time`. */
void verdicts_forget(struct verdicts *verdicts, uint32_t thread, uint64_t time);

/* The verdict on what the thread was doing at `time`, or NULL. */
const struct verdict *verdicts_find(const struct verdicts *verdicts, uint32_t thread,
				    uint64_t time);
