/*
 * Plays a recording's timed events to a consumer. On the way, switches and wake-ups become the
 * intervals of sched/tracker.h, events get their threads, and a selection drops the threads, CPUs
 * and times that were not asked for. A replay keeps only the state of each thread.
 *
 * Stacks come as they were recorded. For stacks as results show them, see profile/timeline.h.
 */
#pragma once

#include "recording/recording.h"
#include "recording/slices.h"
#include "sched/tracker.h"

/* The part of a span that --time selects, on the recorder's clock. `to` is not in it. */
struct time_window {
	uint64_t from;
	uint64_t to;
};

struct time_window selection_window(const struct selection *selection,
				    const struct recording_span *span);

/* Where a replay is. It may be read during any call to the consumer. */
struct replay_position {
	uint32_t span; /* one more than its index in the recording; 0 before the first */
	struct time_window window;
	uint32_t on_cpu_source; /* whose samples stand for running time, or RECORDING_NONE */
	bool has_switches;
};

struct replay_sample {
	uint64_t time;
	uint64_t count;
	uint64_t period;
	uint32_t thread;
	uint32_t cpu;
	uint32_t source;
	uint32_t stack;
	const char *comm; /* the thread's name at the time */
};

struct replay_event {
	/* With the recording's stack, but its own segment's id for a source. */
	const struct event *event;
	uint32_t thread; /* or SCHED_NO_THREAD */
	uint32_t source; /* the recording's, for a sample, a counter or a source */
	uint32_t fd;	 /* for an EVENT_WAIT_FD, its number in the recording's `fds` */
	bool selected;	 /* for a sample, a counter or a thread's times */
};

/* Any function may be NULL. Each gives 0, or a negative errno that ends the replay. */
struct replay_consumer {
	/*
	 * Every event, selected or not, but those that define code: modules, frames, stacks and
	 * names. It comes after the sample or the intervals that it gave rise to.
	 */
	int (*event)(void *context, const struct replay_event *event, struct error *error);
	/* `event` has the values of a group's members. */
	int (*sample)(void *context, const struct replay_sample *sample,
		      const struct event_sample *event, struct error *error);
	/*
	 * The part of a selected interval that lies in the window, which is never empty, and the
	 * whole of it. Intervals come as they end, and `part` has its `comm`.
	 */
	int (*interval)(void *context, const struct sched_interval *part,
			const struct sched_interval *whole, struct error *error);
	/* Each interval of a selected thread that begins in the window, however short it is. */
	int (*transition)(void *context, const struct sched_interval *whole);
	/* Each loss once, cut to the window. */
	void (*loss)(void *context, const struct event_loss *loss);
	void *context;
	struct replay_position *position; /* kept up to date, unless it is NULL */
	/* Unless it is NULL, only what lies in these slices is selected. The replay rewinds it. */
	struct sorter *slices;
};

/* A recording that was opened without `replayable` can be replayed only once. */
int recording_replay(struct recording *recording, const struct selection *selection,
		     const struct replay_consumer *consumer, struct error *error);

/* Where a timed event keeps its stack, or NULL if it has none. */
uint32_t *event_stack_field(struct event *event);
