/* The state that the files of this module share. Each has its own part of `struct capture`. */
#pragma once

#include "capture/probe.h"
#include "event/stack_table.h"
#include "lib/capture/stacks.h"
#include "lib/capture/threads.h"
#include "lib/capture/tracepoint.h"
#include "perf/merge.h"

#define NEVER UINT64_MAX

struct known_event {
	enum capture_role role;
	uint32_t source;
	bool has_stacks;
	bool inherited;
	bool in_hardware;
	struct tracepoint_layout layout;
};

struct throttle {
	uint64_t stream;
	uint64_t since;
	uint32_t cpu;
};

struct outsider {
	uint64_t named_at;
	bool has_name;
};

struct capture {
	struct capture_settings settings;
	struct capture_probe probe;
	struct capture_counts counts;

	/* capture.c */
	struct perf_decoder decoder;
	struct perf_merge *merge;
	VECTOR(struct known_event) events;
	VECTOR(enum loss_kind) rings;
	bool has_switch_records;
	struct group_totals group_totals; /* of events that are not inherited */

	/* segments.c */
	struct event_sink sink; /* drops everything until the first segment */
	uint64_t segments;	/* started so far */
	uint64_t start_time;
	VECTOR(struct event) declarations;
	struct string_pool declared_text;

	/* threads.c */
	struct proc_tasks tasks;
	VECTOR(struct departure) departures;
	size_t first_departure;
	uint64_t serials;
	uint64_t hidden_programs;

	/* mappings.c, stacks.c and kernel.c */
	struct stack_builder builder;

	/* switches.c */
	bool cpu_wide;	       /* switches are seen even after a thread's exit record */
	struct id_map running; /* a tid by CPU; only if cpu_wide */
	uint64_t subsampled_from;
	uint64_t subsampled_until;

	/* wakers.c */
	struct id_map local_tids; /* by the tid outside our PID namespace */
	struct id_map outsiders;  /* an index in `outsider_list` by tid */
	VECTOR(struct outsider) outsider_list;

	/* losses.c */
	VECTOR(struct throttle) throttles;
	uint64_t doubt_until; /* the end of the last loss of switch records */
	struct event_loss early_losses[LOSS_KIND_COUNT]; /* that last into the first segment */

	/* recovery.c */
	uint64_t looked_at;
	uint32_t unmapped_tid;

	/* snapshots.c and times.c: tids, of threads that may since have gone */
	VECTOR(uint32_t) waiting;
	size_t next_waiting;
	VECTOR(uint32_t) active;
	uint64_t times_due;
};

static inline int capture_send(struct capture *capture, const struct event *event,
			       struct error *error)
{
	return event_send(&capture->sink, event, error);
}

/* segments.c */
void segments_init(struct capture *capture);
/* Starts the first segment if its time has come. */
int segments_reach(struct capture *capture, uint64_t time, struct error *error);

/* mappings.c */
int mappings_add(struct capture *capture, struct proc_process *process, uint32_t tid,
		 const struct perf_mapping *mapped, uint64_t time, struct error *error);
/* Gives a forked child its own JIT module. */
int mappings_inherit(struct capture *capture, struct thread *child, uint64_t time,
		     struct error *error);

/* switches.c */
int switches_take_sample(struct capture *capture, const struct known_event *event,
			 const struct perf_record *record, struct error *error);
int switches_take_record(struct capture *capture, const struct perf_record *record,
			 struct error *error);
int switches_take_bare(struct capture *capture, const struct known_event *event,
		       const struct perf_record *record, struct error *error);

/* wakers.c */
int wakers_take_sample(struct capture *capture, const struct known_event *known,
		       const struct perf_record *record, struct error *error);
/* Pairs the thread's two ids, from a tracepoint that fired while it ran. */
int wakers_learn_tid(struct capture *capture, struct thread *thread,
		     const struct tracepoint_layout *layout, const struct perf_sample *sample);
/* The thread that a tracepoint's field names, or NULL. */
struct thread *wakers_find_thread(const struct capture *capture, uint32_t global_tid);
void wakers_forget_thread(struct capture *capture, const struct thread *thread);
void wakers_forget_outsiders(struct capture *capture);

/* losses.c */
int losses_take(struct capture *capture, enum loss_kind kind, const struct perf_record *record,
		struct error *error);
int losses_take_throttle(struct capture *capture, const struct perf_record *record,
			 struct error *error);
/* As the first segment starts. */
int losses_send_early(struct capture *capture, struct error *error);
int losses_finish(struct capture *capture, uint64_t time, struct error *error);

/* recovery.c */
/* The thread's stack ran into an address with no mapping. */
void recovery_note_unmapped(struct capture *capture, const struct thread *thread);
/* Gives 1 if that led to a process being seeded again. */
int recovery_remap(struct capture *capture, uint64_t now, struct error *error);

/* snapshots.c: offers the thread to capture_next_wait, if it needs a snapshot. 0 or -ENOMEM. */
int snapshots_consider(struct capture *capture, struct thread *thread);

/* times.c */
/* The thread has run, so its totals have moved. 0 or -ENOMEM. */
int times_note_activity(struct capture *capture, struct thread *thread);
int times_read(struct capture *capture, struct thread *thread, uint64_t time, struct error *error);
/* Every thread needs a new baseline. 0 or -ENOMEM. */
int times_restart(struct capture *capture);
