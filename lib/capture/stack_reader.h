/*
 * Reads the outer part of a live thread's stack soon after a sample whose copy was too short. It
 * limits the time that goes into such reads, and says when the rings should next be drained so that
 * the reads are timely.
 */
#pragma once

#include "capture/host.h"
#include "lib/capture/sighting.h"
#include "unwind/live.h"

enum {
	USER_FRAMES_MAX = 8192,
	/* A thread's entry and the C library's frames that follow it are never more than this. */
	START_UP_FRAMES_MAX = 4,
};

/* Set `host`, and zero the rest. */
struct stack_reader {
	const struct capture_host *host;
	uint64_t spent_until; /* the budget is paid off at this time */
	/* Until `watch_until`, drains should come every `interval`. */
	uint64_t watch_until;
	uint64_t interval;
	uint64_t interval_set_at;
	struct live_stack live;
	struct unwind_frame frames[USER_FRAMES_MAX]; /* scratch space */
};

/* A sample whose copy ended before the thread's entry. */
struct cut_stack {
	const struct unwind_input *input; /* with `last_registers` */
	const struct unwind_frame *frames;
	uint32_t last; /* the index of the last frame that came from the copy */
	uint32_t tid;
};

enum read_outcome {
	READ_NOTHING, /* the thread has gone, or may not be read */
	READ_CHECKED, /* it has the levels of the earlier sighting that are still there */
	READ_UNWOUND, /* it has the frames that the sample's last one leads to, or their root */
};

/*
 * Replaces `read`, unless the outcome is READ_NOTHING. `link` is the level of `earlier` that is the
 * sample's last frame, or NO_LINK. Returns 0 or -ENOMEM.
 */
int stack_reader_read(struct stack_reader *reader, const struct cut_stack *cut,
		      const struct sighting *earlier, uint32_t link, struct sighting *read,
		      enum read_outcome *outcome);

/* Asks for drains that are frequent enough for frames with this patience (see steadiness.h). */
void stack_reader_watch(struct stack_reader *reader, uint64_t now, uint64_t patience);

/* When the next drain should be; UINT64_MAX if there is no hurry. */
uint64_t stack_reader_drain_due(const struct stack_reader *reader, uint64_t now);
