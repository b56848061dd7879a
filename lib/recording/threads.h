/*
 * Keeps a recording's table of threads during a replay: gives each life of a tid its index, follows
 * its name and its family, and says whether the selection wants it under that name.
 */
#pragma once

#include "base/id_map.h"
#include "recording/replay.h"

/* What a replay knows of a thread, whatever the selection is. */
struct thread_facts {
	uint32_t span; /* the latest that it was seen in */
	bool exited;
	bool selected;	 /* by --only-pid, --only-tid, and --comm under its present name */
	bool left_sight; /* it has time in an unknown state, and some CPUs were not watched */
	/* Its time, by our switches and by the kernel's own accounting. */
	uint64_t life;
	uint64_t running;
	uint64_t kernel_life;
	uint64_t kernel_running;
};

/* Zeroed but for the first two fields, it is ready. */
struct thread_table {
	struct recording *recording;
	const struct selection *selection;
	VECTOR(struct thread_facts) facts; /* beside the recording's threads */
	struct id_map latest;		   /* by recorder and tid */
	struct id_map processes;	   /* by recorder and pid */
	struct buffer text;
};

void thread_table_deinit(struct thread_table *table);

/* Gives an index to the thread that `event` revealed in `span`. Gives 0 or -ENOMEM. */
int thread_table_add(struct thread_table *table, uint32_t span, const struct event *event,
		     uint32_t *thread);

/* Learns from an event about the thread; switches teach it nothing. Gives 0 or -ENOMEM. */
int thread_table_update(struct thread_table *table, uint32_t thread, const struct event *event);

/* For a span in which some CPUs were not recorded. */
void thread_table_mark_unwatched(struct thread_table *table, uint32_t span);

/* Takes that mark off the threads that the kernel's accounting shows to have stayed in sight. */
void thread_table_finish(struct thread_table *table);
