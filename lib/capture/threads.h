/* A thread's life as the records tell it, and all that capture keeps about each thread. */
#pragma once

#include "capture/probe.h"
#include "lib/capture/groups.h"
#include "lib/capture/stacks.h"
#include "proc/tasks.h"

enum thread_life {
	THREAD_ALIVE,
	THREAD_DOUBTED, /* its exit record came within an exec, which it may well survive */
	THREAD_EXITING, /* past its exit record; events on whole CPUs still see it run */
	THREAD_GONE,	/* its EVENT_EXIT has been sent; kept a moment, for stragglers */
};

/* What the sample at a switch saw, kept for the switch record that follows it. */
struct pending_switch {
	bool present;
	uint32_t cpu;
	struct event_wait wait;
};

struct thread_times {
	struct capture_times totals;
	uint64_t read_at; /* 0 if there is no baseline */
	uint64_t due;
	bool listed;
};

struct thread {
	struct proc_thread task;
	enum thread_life life;
	uint64_t born; /* or first seen */
	uint64_t last_seen;
	uint64_t executed_at; /* 0 if no exec was seen */
	uint32_t global_tid;  /* outside our PID namespace; 0 until it is learnt */
	bool in_exec;	      /* its user registers may still be the old program's */

	struct event_wait now;
	uint64_t since;	 /* when `now` was last known to be true */
	uint64_t serial; /* changes at each switch; no two threads share one */
	struct pending_switch pending;
	struct stack_path path;
	struct group_totals group_totals; /* of inherited events */

	uint64_t woken_at; /* 0 if it has not been woken since its last switch */
	uint32_t woken_by;

	bool listed_waiting;
	uint64_t offered_at; /* `since` or `doubt_until`, when it was last offered for a snapshot */
	struct thread_times times;
};

struct departure {
	uint32_t tid;
	uint64_t time;
};

static inline struct thread *thread_of(struct proc_thread *task)
{
	return (struct thread *)task;
}

/* NULL if it is unknown or gone. */
struct thread *threads_find(const struct capture *capture, uint32_t tid);

/* The thread that a record is about. One that is new is announced as being in `state`. */
int threads_get(struct capture *capture, const struct perf_record *record, enum task_state state,
		struct thread **found, struct error *error);

/* Whether the record is about a thread whose end has been sent. */
bool threads_is_gone(const struct capture *capture, const struct perf_record *record);

int threads_take_fork(struct capture *capture, const struct perf_record *record,
		      struct error *error);
int threads_take_comm(struct capture *capture, const struct perf_record *record,
		      struct error *error);
int threads_take_exit(struct capture *capture, const struct perf_record *record,
		      struct error *error);

/* A thread that maps something is alive, whatever was doubted. */
void threads_note_mapping(struct capture *capture, uint32_t tid);

/* Sends EVENT_EXIT. */
int threads_end(struct capture *capture, struct thread *thread, uint64_t time, struct error *error);

/* Ends it, and frees it at once. */
int threads_discard(struct capture *capture, struct thread *thread, uint64_t time,
		    struct error *error);

int threads_rename(struct capture *capture, struct thread *thread, const char *comm, uint64_t time,
		   struct error *error);

/* Frees the threads that exited well before `time`. */
int threads_sweep(struct capture *capture, uint64_t time, struct error *error);

/* For a new segment. */
int threads_restate(struct capture *capture, uint64_t time, struct error *error);
void threads_deinit(struct capture *capture);
