/*
 * The line on a terminal that says how far a long read has come. It is wiped at the end of each
 * pass, so nothing that is written between passes can meet it.
 */
#pragma once

#include <stdio.h>

#include "recording/progress.h"

struct cli_progress {
	struct progress_listener listener;
	FILE *terminal; /* NULL if nothing is to be shown */
	const char *speaker;
	uint64_t started; /* on CLOCK_MONOTONIC */
	uint64_t due;	  /* when the line may next be drawn */
	int width;	  /* of the line that is on the screen, or 0 */
};

/* It shows nothing in the first second, or unless `messages` is a terminal. It must not move. */
void cli_progress_init(struct cli_progress *progress, const char *speaker, FILE *messages);

/*
 * Says that later passes will write to `out` as they go. Unless that is a regular file, the output
 * may end up on the same terminal, and so no more progress is shown. `progress` may be NULL.
 */
void cli_progress_give_way(struct cli_progress *progress, FILE *out);
