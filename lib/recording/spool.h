/*
 * Keeps steps to be played again, since a pipe cannot be read twice and unwinding a perf.data again
 * would be slow. Each is kept as its difference from the last one with the same type of event, in
 * about a tenth of its size. Pointers are kept as they are.
 *
 * Only the latest few megabytes stay in memory. The rest go to a temporary file (base/file.h).
 */
#pragma once

#include "base/buffer.h"
#include "lib/recording/step.h"
#include "recording/progress.h"

/* Zeroed is empty. */
struct spool {
	size_t file_blocks; /* of whole steps, each after its size */
	int fd;		    /* open if there are any */
	struct buffer latest;
	struct step last[EVENT_TYPE_COUNT];
};

/* It copies a sample's values too, and command lines and the names of descriptors. */
int spool_add(struct spool *spool, const struct step *step, struct error *error);

/* Nothing may be added afterwards. */
int spool_play(const struct spool *spool, struct progress *progress, const struct step_sink *sink,
	       struct error *error);

void spool_deinit(struct spool *spool);
