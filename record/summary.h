/* What the recorder tells the user about a recording: while it runs, and when it is over. */
#pragma once

#include "capture/capture.h"
#include "record/options.h"
#include "record/priority.h"

struct summary {
	struct capture_counts counts;
	uint64_t duration;
	uint64_t written; /* bytes */
	uint64_t kept;	  /* with --last: the time that was written */
	uint64_t files;	  /* with --rotate: how many were written */
	const char *stem; /* with --rotate: how their names begin; borrowed */
	int signal;	  /* that stopped the recording, or 0 */
	uint64_t dropped; /* events discarded while the output was stalled */
	/* How long the draining thread waited for a CPU, if the target had a crowd of threads. */
	uint64_t crowded_out;
	enum priority_standing standing;
	bool losses_exact;
	bool ended_in_delay; /* it ended before the delay did */
};

void summary_draw_progress(const struct summary *summary);

/* With -q, only the warnings. */
void summary_print(const struct summary *summary, const struct options *options);
