/*
 * Waiting time summed by place in the code, from the profile's entries, and what each place means
 * for its threads (docs/waiting.md). It needs no timeline.
 */
#pragma once

#include "profile/weights.h"
#include "report/analysis/wheres.h"

/* In the order in which a reader should look at them. */
enum wait_kind {
	WAIT_HELD_UP,  /* the thread has work, and needs a lock, a disk or a CPU to go on */
	WAIT_OTHER,    /* it sleeps or awaits an answer, or the recording does not tell */
	WAIT_FOR_WORK, /* a guess: it is at the outermost place where it waits for events */
	WAIT_IDLE,     /* any wait of an idle thread */
	WAIT_KIND_COUNT,
};

enum place_grouping {
	PLACES_BY_COMM,
	PLACES_BY_POOL,	 /* idle threads are kept apart from the rest of their pool */
	PLACES_BY_WAKER, /* by pool, and by the waker's pool and place; only waits with a waker */
};

/* One side of a wait: the threads that waited, or those that woke them. */
struct party {
	const char *key;  /* what it was grouped by: a thread's name or a pool's */
	const char *comm; /* the name that all its threads have, or else their pool's */
	struct where where;
};

struct place {
	struct party waiter;
	struct party waker; /* for PLACES_BY_WAKER; its names are NULL unless it is a known task */
	enum sched_waker_kind waker_kind;
	enum wait_cause cause;
	enum wait_kind kind;
	bool guessed; /* as in a site */
	/* Several threads wait here, and on average about one of them is elsewhere. */
	bool in_turns;
	bool repeats;	 /* one of its entries has several waits */
	uint32_t stack;	 /* of one of its waits */
	uint32_t thread; /* one of them */
	uint32_t thread_count;
	struct site site; /* of one of its waits */
	uint64_t ns;
	uint64_t count;
};

/* Set `wheres.sites` and zero the rest. The places' texts last as long as it does. */
struct places {
	struct where_finder wheres;
	VECTOR(struct place) all; /* heaviest first */
	uint64_t total_ns;	  /* of all waits */
	struct {
		uint64_t ns;
		size_t thread_count;
	} kinds[WAIT_KIND_COUNT];
	struct {
		uint64_t ns;
		uint64_t guessed_ns;
	} held_up[CAUSE_COUNT];
	bool has_go_scheduler;
};

/* Takes off-CPU weights. Gives 0 or -ENOMEM. */
MUST_CHECK int places_build(struct places *places, const struct profile_weights *weights,
			    enum place_grouping grouping);
void places_deinit(struct places *places);
