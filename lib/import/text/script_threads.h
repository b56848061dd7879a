/*
 * The threads of `perf script` text, and their switches and wake-ups. One switch may be told twice,
 * by a tracepoint and by a switch record, and is sent once. Set `emitter`, and zero the rest.
 */
#pragma once

#include "base/id_map.h"
#include "lib/import/emitter.h"
#include "lib/import/text/script_line.h"

enum script_state {
	THREAD_GONE,
	THREAD_SEEN,
	THREAD_ON_CPU,
	THREAD_OFF_CPU,
};

struct script_thread {
	uint32_t tid;
	uint32_t comm;
	enum script_state state;
	uint64_t since;
	uint64_t last_seen;
};

struct script_threads {
	struct emitter *emitter;
	struct string_pool comms;
	struct id_map ids;	/* the index in `all`, by tid */
	struct id_map own_tids; /* a heading's tid by the tracepoint's, in a PID namespace */
	VECTOR(struct script_thread) all;
	uint64_t waits;
	uint64_t ended_waits;
	uint64_t missed_ends;
	bool has_records;   /* the text has PERF_RECORD_SWITCH lines */
	bool has_all_exits; /* the text covers whole CPUs, or has PERF_RECORD_EXIT lines */
};

/* The switch or wake-up in a heading. It is kept until the stack below it has been read. */
struct script_action {
	enum {
		ACTION_NONE,
		ACTION_SWITCH,
		ACTION_WAKE
	} kind;
	enum task_state state; /* in which the thread was left; TASK_UNKNOWN if it died */
	uint32_t other;	       /* the next thread, or the one that is woken */
};

/* Announces the heading's thread if it is new or renamed. It may correct the heading's tid. */
int script_threads_meet(struct script_threads *threads, struct script_heading *heading,
			struct script_action *action, struct error *error);

/*
 * Sends the action's events. `event` gives the heading's time, tid and CPU. `waker` gives the
 * stack, of a switch too, and for a wake-up says who caused it.
 */
int script_threads_act(struct script_threads *threads, struct event event,
		       const struct script_action *action, const struct event_wake *waker,
		       struct error *error);

/* Handles a heading whose event starts with "PERF_RECORD_": a switch, an exit or a loss. */
int script_threads_take_record(struct script_threads *threads, struct script_heading *heading,
			       struct error *error);

int script_threads_finish(struct script_threads *threads, struct error *error);
void script_threads_deinit(struct script_threads *threads);
