/*
 * Keeps steps to be played again, since a pipe cannot be read twice and unwinding a perf.data again
 * would be slow. Each is kept as its difference from the last one with the same type of event, in
 * about a tenth of its size. Pointers are kept as they are.
 *
 * Only the latest few megabytes stay in memory. The rest go to a file that has no name, in $TMPDIR
 * or else in /var/tmp, since /tmp is often itself in memory.
 */
#pragma once

#include <stdio.h>

#include "base/buffer.h"
#include "lib/recording/step.h"
#include "recording/progress.h"

/* Zeroed is empty. */
struct spool {
	FILE *file; /* blocks of whole steps, each after its size; or NULL */
	size_t file_blocks;
	struct buffer latest;
	struct step last[EVENT_TYPE_COUNT];
};

/* It copies a sample's values too. */
int spool_add(struct spool *spool, const struct step *step, struct error *error);

/* Nothing may be added afterwards. */
int spool_play(const struct spool *spool, struct progress *progress, const struct step_sink *sink,
	       struct error *error);

void spool_deinit(struct spool *spool);
