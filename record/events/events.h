/* The open events: one descriptor for each planned event, CPU, and thread that it is opened on. */
#pragma once

#include "record/events/rings.h"
#include "record/plan/plan.h"

struct open_event {
	int fd;
	const struct planned_event *planned;
	struct ring_pair *pair;
	bool whole_cpu; /* rather than following a task; it dies when its CPU goes offline */
};

/* The caller fills in the first part, all of which is borrowed. */
struct events {
	const struct plan *plan;
	struct rings *rings;
	struct capture *capture;
	int cgroup;	     /* a directory for -G, or -1 */
	unsigned cpu_scopes; /* those that events_open_cpu opens */

	VECTOR(struct open_event) open;
	bool in_storm;
	bool has_shed;
	pid_t signals_to; /* see events_set_signals() */
	bool is_paused[PAUSE_PART_COUNT];
	uint64_t cpus_opened; /* how often events_open_cpu has been called */
};

/* Tells capture about the rings. `by_id` means that several events will share a light one. */
int events_add_rings(struct events *events, bool by_id, struct error *error);

/* How many descriptors a thread takes. */
size_t events_per_thread(const struct events *events, unsigned scopes);

/* Events open disabled. Gives -ESRCH if the thread has ended, and keeps what it got till then. */
int events_open_thread(struct events *events, uint32_t tid, unsigned scopes, struct error *error);

/* Gives -ENODEV if the CPU is offline. */
int events_open_cpu(struct events *events, struct ring_pair *pair, struct error *error);
void events_close_cpu(struct events *events, const struct ring_pair *pair);

/*
 * Tracking is the records of mappings, forks and switches; sampling is whatever takes stacks. The
 * two start functions enable the events from `open.items[first]` on, except for those that are not
 * wanted now and those that the command's exec will enable.
 */
void events_start_tracking(struct events *events, size_t first);
void events_start_sampling(struct events *events, size_t first);
void events_stop_sampling(struct events *events);

/* Changes between the events that take every stack and those that replace them in a storm. */
void events_set_storm(struct events *events, bool in_storm);

/* Disables or enables the events of that part. */
void events_pause(struct events *events, enum pause_part part, bool is_paused);

/* Has the kernel send SIGIO to our thread `tid` at each of the target's stacks. 0 ends that. */
void events_set_signals(struct events *events, pid_t tid);

/* Closes the events that the plan can shed, for good, and starts those that stood by for them. */
void events_shed(struct events *events);

/*
 * Call it after the last drain. The kernel reports lost records only when it can next write to the
 * ring, so this reads the final counts, on kernels that keep them.
 */
int events_settle(struct events *events, struct error *error);

void events_deinit(struct events *events);
