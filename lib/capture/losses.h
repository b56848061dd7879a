/* Reports what the kernel did not record: rings that overflowed, and throttled sampling. */
#pragma once

#include "lib/capture/sender.h"

/* An event that the kernel has throttled, and not yet unthrottled. */
struct throttle {
	uint64_t stream;
	uint64_t since;
	uint32_t cpu;
};

struct losses {
	struct sender *sender;
	VECTOR(struct throttle) throttles;
	/* Losses that began in the warm-up and last into the first segment, summed by kind. */
	struct event_loss early[LOSS_KIND_COUNT];
};

/* Takes a LOST or LOST_SAMPLES record. */
int losses_take(struct losses *losses, enum loss_kind kind, const struct perf_record *record,
		struct error *error);
/* Takes a THROTTLE or UNTHROTTLE record. */
int losses_take_throttle(struct losses *losses, const struct perf_record *record,
			 struct error *error);
/* Sends the early losses. Call it once, when the first segment has started. */
int losses_send_early(struct losses *losses, struct error *error);
/* Reports every throttle that is still open as ending at `time`. */
int losses_end_throttles(struct losses *losses, uint64_t time, struct error *error);
