/* What the recorder tells the user about a recording: while it runs, and when it is over. */
#pragma once

#include "capture/capture.h"
#include "record/options.h"

struct summary {
	struct capture_counts counts;
	uint64_t duration;
	uint64_t written; /* bytes */
	uint64_t dropped; /* events, for a stalled output */
	bool losses_exact;
	bool missed; /* it ended before the delay did */
};

void summary_draw_progress(const struct summary *summary);

/* With -q, only the warnings. */
void summary_print(const struct summary *summary, const struct options *options);
