/*
 * Bounds what --fds costs a busy target. It decides, from running totals alone, when two kinds of
 * event are to pause. Zeroed has both running.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
	PACING_CALL_RATE = 40000, /* traced calls a second */
	PACING_CALL_BURST = 20000,
	PACING_SWITCH_RATE = 1000, /* switches a second that wake us */
	PACING_SWITCH_BURST = 1000,
	PACING_PAUSE_MS = 500,
	PACING_PAUSE_MAX_MS = 8000,
};

/* A leaky bucket. Each pause that follows soon after another is twice as long. */
struct pacer {
	bool is_paused;
	uint64_t excess;
	uint64_t time;	/* of the last update */
	uint64_t count; /* the total then */
	uint64_t pause;
	uint64_t pause_end;
};

/* Takes the total so far. Returns whether `is_paused` has changed. */
bool pacer_update(struct pacer *pacer, uint64_t now, uint64_t count, uint64_t rate, uint64_t burst);
