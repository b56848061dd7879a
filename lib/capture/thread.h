/* What capture keeps about one thread. threads.c creates and frees these. */
#pragma once

#include "capture/probe.h"
#include "lib/capture/fd_table.h"
#include "lib/capture/groups.h"
#include "lib/capture/interner.h"
#include "proc/tasks.h"

enum thread_life {
	THREAD_ALIVE,
	/* Its exit record came during an exec. That may only mean that its events were detached. */
	THREAD_MAYBE_EXITING,
	THREAD_EXITING, /* past its exit record, but events on whole CPUs still see it run */
	THREAD_GONE,	/* its EVENT_EXIT has been sent; it is kept a moment for late records */
};

/* What the sample at a switch said, kept until the switch record that follows it arrives. */
struct pending_switch {
	bool present;
	uint32_t cpu;
	struct event_wait wait;
	bool state_by_name; /* see struct chain_state */
	/*
	 * The key of its kernel chain, if that did not tell its state, and otherwise 0. It stays
	 * for the length of the wait, so that a snapshot can supply the state of that chain.
	 */
	uint64_t unknown_chain;
};

/* The thread's part of the state of times.c. */
struct thread_times {
	struct capture_times totals;
	uint64_t read_at; /* when `totals` were read; 0 if they never were */
	uint64_t due;	  /* when to read them next */
	bool listed;
};

/* What a wait is on. */
struct wait_on {
	enum fd_kind kind;
	const struct fd_call *call; /* or NULL */
	struct fd_name *name;	    /* or NULL */
};

/* The thread's part of the state of fd_calls.c and fd_waits.c. */
struct thread_fd {
	/* The traced call that it is in, or NULL, with its descriptor and its start. */
	const struct fd_call *call;
	uint32_t number;
	uint64_t entered;
	uint64_t outside_at; /* any call on a descriptor that it is in began no earlier than this */
	/* The call that it was last seen blocked in, and the latest time at which it still was. */
	const struct fd_call *sighted_call;
	uint32_t sighted_number;
	uint64_t sighted_until;
	bool is_sighted; /* that was in its present wait */

	struct wait_on on;
	uint64_t serial; /* of the switch that `on` is for */
	bool is_queued;
};

struct thread {
	struct proc_thread task;
	enum thread_life life;
	uint64_t born; /* or when it was first seen */
	uint64_t last_seen;
	uint64_t executed_at; /* 0 if no exec was seen */
	uint32_t global_tid;  /* its id outside our PID namespace; 0 until that is learnt */
	bool in_exec;	      /* its user registers may still be those of the old program */

	struct event_wait now; /* its state, and the stack of its wait if it has one */
	uint64_t since;	       /* when `now` was last known to be true */
	uint64_t serial;       /* changes at each switch; no two threads share one */
	uint64_t left_at;      /* its latest finished span off the CPU began at this time... */
	uint64_t returned_at;  /* ...and ended at this one */
	struct pending_switch pending;
	struct last_stack last_stack;
	struct thread_sightings sightings;
	bool is_deep; /* its latest stack lacks callers that lay beyond the copy */
	struct group_totals group_totals; /* of inherited events */

	/* Its latest waking, by which waits.c recognises a duplicate. */
	uint64_t woken_at; /* 0 if it has not been woken since its last switch */
	uint32_t woken_by;

	/*
	 * For snapshots.c. `offered_at` identifies the wait that was last offered for a snapshot.
	 */
	bool queued_for_snapshot;
	uint64_t offered_at;

	struct thread_times times;
	struct thread_fd fd;
	struct python_thread *script; /* NULL until it is seen to run one */
};

static inline struct thread *thread_of(struct proc_thread *task)
{
	return (struct thread *)task;
}

/* Returns NULL if the thread is unknown or gone. */
static inline struct thread *thread_find(const struct proc_tasks *tasks, uint32_t tid)
{
	struct thread *thread = thread_of(proc_find_thread(tasks, tid));
	return thread && thread->life != THREAD_GONE ? thread : NULL;
}
