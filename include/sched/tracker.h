/*
 * The scheduling state machine: events go in, and each thread's life comes out as intervals that
 * meet end to end, so that its states always add up to its observed life. What the events do not
 * prove (after a loss, or between two that contradict each other) is TASK_UNKNOWN.
 *
 * A tracker follows one unbroken span of one recording, across its segments. It does no I/O. Stack
 * ids pass through unread, so the caller gives ids that outlive a segment.
 */
#pragma once

#include "base/cleanup.h"
#include "event/event.h"

#define SCHED_NO_THREAD UINT32_MAX

/* What began an interval. */
enum sched_cause {
	SCHED_FOUND,	 /* nothing seen: it was under way when watching began or resumed */
	SCHED_SWITCHED,	 /* a switch; if it is TASK_RUNNABLE, the thread was preempted */
	SCHED_WOKEN,	 /* TASK_RUNNABLE after a wake-up: run-queue latency */
	SCHED_FORKED,	 /* TASK_RUNNABLE before the thread's first run */
	SCHED_CONTINUED, /* it was running already: it was renamed, or a sample proved it */
};

enum sched_waker_kind {
	SCHED_WAKER_UNSEEN,
	SCHED_WAKER_TASK,
	SCHED_WAKER_INTERRUPT,
};

struct sched_waker {
	enum sched_waker_kind kind : 8;
	uint8_t exit;	 /* 0, unless a reader puts an exit here: see recording/family.h */
	uint32_t thread; /* SCHED_NO_THREAD unless it is a task that can be named */
	uint32_t stack;
};

/*
 * A wait whose wake-up was seen is two intervals with one stack and one waker: the sleep, which
 * ends at the wake time, and then TASK_RUNNABLE. Otherwise the time in the queue is in the sleep.
 */
struct sched_interval {
	uint64_t start;
	uint64_t end;
	uint64_t slept;	  /* for SCHED_WOKEN, the length of the sleep before it */
	const char *comm; /* NULL; a listener may put the thread's name of the time here */
	uint32_t thread;
	uint32_t cpu;	/* where it ran, queued for, or went to sleep; or EVENT_NO_CPU */
	uint32_t stack; /* of a wait; 0 if it has none */
	uint32_t fd;	/* what a sleep was on, as given to sched_tracker_set_fd(); or 0 */
	enum task_state state;
	enum sched_cause cause;
	enum wait_origin origin;
	struct sched_waker waker;
	bool waker_subsampled; /* its whole sleep was seen, and ended in a subsampled wake-up */
	bool migrated;	       /* running on another CPU than the time before */
	bool unfinished;       /* its real end was not seen */
	uint8_t mark;	       /* 0; a listener may put something of its own here */
};

struct sched_listener {
	/*
	 * Asks for the number of a thread seen for the first time, or of a new one with an old tid.
	 * `event` is what revealed it, and is an EVENT_TASK unless that was lost.
	 */
	int (*thread)(void *context, const struct event *event, uint32_t *thread,
		      struct error *error);
	/* Intervals come as they end, so in order within a thread. A length may be 0. */
	int (*interval)(void *context, struct sched_interval *interval, struct error *error);
	void *context;
};

struct sched_tracker;

/* Copies `listener`. Gives NULL when memory runs out. */
struct sched_tracker *sched_tracker_create(const struct sched_listener *listener);
void sched_tracker_destroy(struct sched_tracker *tracker);
DEFINE_DESTROY_GUARD(sched_tracker)

/*
 * Takes any event. `thread` gets the number of the thread that it is about, or SCHED_NO_THREAD.
 * No interval comes out until a switch or INFO_SCHED shows that switches were recorded.
 */
int sched_tracker_push(struct sched_tracker *tracker, const struct event *event, uint32_t *thread,
		       struct error *error);

/*
 * Says whether threads may run on CPUs whose switches are not recorded, until the span ends. Only a
 * switch or a sample then proves that a thread is on a CPU from which it will be seen to leave.
 */
void sched_tracker_set_unwatched_cpus(struct sched_tracker *tracker, bool has_unwatched_cpus);

/* The number of the thread that has `tid`, or last had it; or SCHED_NO_THREAD. */
uint32_t sched_tracker_find(const struct sched_tracker *tracker, uint32_t tid);

/* For an EVENT_WAIT_FD: gives the caller's number for it to the sleep that it is about. */
void sched_tracker_set_fd(struct sched_tracker *tracker, const struct event *event, uint32_t fd);

/* Frees what it keeps of threads that ended well before `time`, for a span with no end. */
int sched_tracker_forget_ended(struct sched_tracker *tracker, uint64_t time);

/* Ends every open interval at `time`, and forgets everything, ready for another span. */
int sched_tracker_finish(struct sched_tracker *tracker, uint64_t time, struct error *error);

static inline bool sched_is_wait(enum task_state state)
{
	return state != TASK_UNKNOWN && state != TASK_RUNNING;
}
