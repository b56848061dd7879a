/* Tells a listener how far a pass over a recording's inputs has come. */
#pragma once

#include <stdint.h>

struct progress_listener {
	/*
	 * Called every few milliseconds of work. Passes count from 1. `total` is 0 if it is
	 * unknown, as for a pipe, and `done` is then in bytes.
	 */
	void (*update)(void *context, unsigned pass, uint64_t done, uint64_t total);
	/* Called when the pass ends, even in a failure. */
	void (*finish)(void *context);
	void *context;
};

struct progress {
	const struct progress_listener *listener; /* or NULL */
	unsigned pass;
	uint64_t before; /* what the pass had done before its present input */
	uint64_t total;
};

/* `done` counts from the start of the present input. */
static inline void progress_update(const struct progress *progress, uint64_t done)
{
	if (progress->listener)
		progress->listener->update(progress->listener->context, progress->pass,
					   progress->before + done, progress->total);
}
