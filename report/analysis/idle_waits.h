/*
 * Finds each thread's idle wait: the place to which it keeps coming back for its next job, such as
 * the epoll_wait() of an event loop (docs/stalls.md). It goes by the profile's sums, and needs no
 * timeline. Where it cannot tell, it takes a wait for an idle one, since the opposite mistake would
 * show a thread that has nothing to do as stalled.
 */
#pragma once

#include "report/analysis/wheres.h"

struct idle_wait {
	/* How often the thread was seen there, or may have been. It is 0 if it has no idle wait. */
	uint64_t visits;
	uint64_t sleeps;    /* those of them that are waits, and not samples */
	struct where where; /* its text is NULL if the thread's waits lack stacks */
	uint32_t stack;	    /* of one of its visits, or 0 */
	enum wait_cause cause;
	uint32_t depth;
	bool runs_children; /* waiting for them is routine, as it is for a shell or make */
};

/* It must not move. */
struct idle_waits {
	struct profile
		recorded; /* a shallow copy, whose stacks --hide and its like do not change */
	struct site_finder sites;
	struct where_finder wheres;
	VECTOR(struct idle_wait) by_thread;
	struct id_map
		repeated; /* the threads and stacks of the waits that happened twice or more */
};

enum idle_verdict {
	IDLE_NO,
	IDLE_MAYBE, /* the wait has no stack */
	IDLE_YES,
};

enum sample_place {
	SAMPLE_ELSEWHERE,
	SAMPLE_IN_IDLE_CALL,
	SAMPLE_IN_TRANSFER, /* a read or a write of a socket or a pipe, as each request needs */
};

/*
 * Each gives 0 or -ENOMEM. The first fills a zeroed struct. To save reading their stacks, it passes
 * over the threads that slept fewer than `sleeps_min` times.
 */
MUST_CHECK int idle_waits_find(struct idle_waits *idle, const struct profile *profile,
			       uint64_t sleeps_min);

MUST_CHECK int idle_waits_place_sample(struct idle_waits *idle, uint32_t thread, uint32_t stack,
				       enum sample_place *place);

/* Whether a thread that is off the CPU in this state and stack is waiting for work. */
MUST_CHECK int idle_waits_judge(struct idle_waits *idle, uint32_t thread, enum task_state state,
				uint32_t stack, enum idle_verdict *verdict);

void idle_waits_deinit(struct idle_waits *idle);
