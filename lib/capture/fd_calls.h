/*
 * Follows each thread in and out of its traced calls, and judges whether a sighting is proven to
 * show what a wait was on. See capture/fds.h for the two proofs.
 */
#pragma once

#include "lib/capture/threads.h"
#include "lib/capture/tracepoint.h"

struct fd_calls {
	const struct fd_call *table; /* NULL unless descriptors are followed */
	struct threads *threads;
	uint64_t traced_from; /* no call has gone unrecorded since; or NEVER */
	uint64_t count;	      /* of those that have begun */
};

/* Takes a sample of raw_syscalls:sys_enter, or else of sys_exit. Returns 0 or -ENOMEM. */
int fd_calls_take(struct fd_calls *calls, const struct tracepoint_layout *layout, bool enters,
		  const struct perf_record *record);

/* Whether the thread's `fd.call` is sure to be the traced call that it is in, or NULL for none. */
bool fd_calls_know(const struct fd_calls *calls, const struct thread *thread);

/*
 * Takes a sighting of a thread that stayed blocked throughout. Returns whether its descriptors
 * meant the same then as when the call began.
 */
bool fd_calls_prove(const struct fd_calls *calls, struct thread *thread,
		    const struct fd_sighting *sighting);
