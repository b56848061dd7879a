/*
 * Turns the kernel's records into the event stream: follows tasks and their mappings, unwinds and
 * interns stacks, and joins each switch to its stack. It makes no system calls of its own: the
 * caller opens the events and maps the rings, and the host (capture/host.h) opens the files.
 *
 * Use it in this order: create it; add events, ids and rings; declare the info and the sources;
 * start a segment; seed the threads that already exist; drain again and again; settle the rings;
 * finish. Events, ids, rings and declarations may also be added later. Only one thread at a time
 * may use a capture, apart from capture_spill().
 */
#pragma once

#include "base/cleanup.h"
#include "capture/host.h"
#include "perf/decoder.h"

struct capture_settings {
	const struct event_sink *sink; /* borrowed */
	struct capture_host host;
	uint16_t machine;   /* EM_X86_64 or EM_AARCH64 */
	uint64_t recording; /* see struct event_segment; 0 makes one from the start time */
	uint32_t chain_max; /* the sysctl perf_event_max_stack; 0 for its default */
	bool pid_namespace; /* The pids in tracepoints may differ from those in samples. */
	bool keeps_exited;  /* for capture_take_late_sample() */
	/*
	 * If set, this sees each record from a ring before capture does, and may seed threads. It
	 * returns 1 to have the record taken, 0 to have it dropped, or a negative errno.
	 */
	int (*admit)(void *context, const struct perf_record *record, struct error *error);
	void *admit_context;
};

enum capture_role {
	CAPTURE_TRACKING,   /* mmap2, comm, task and context_switch records; no samples */
	CAPTURE_SAMPLES,    /* gives EVENT_SAMPLE */
	CAPTURE_SWITCHES,   /* sched:sched_switch, or the software context-switch event */
	CAPTURE_SUBSAMPLED, /* the same, for a subsample of the switches */
	CAPTURE_WAKINGS,    /* sched:sched_waking in the target */
	/* sched:sched_waking in every task. Use it instead of CAPTURE_WAKINGS, not as well. */
	CAPTURE_ALL_WAKINGS,
	/* sched:sched_switch in every task, where there are no switch records. Needs `format`. */
	CAPTURE_BARE_SWITCHES,
	/* raw_syscalls:sys_enter, with REGS_USER for its ABI, and sys_exit. See capture/fds.h. */
	CAPTURE_CALL_ENTRIES,
	CAPTURE_CALL_EXITS,
};

/*
 * Describes one perf event. Each needs TID and TIME in its sample_type, and sample_id_all. One that
 * shares its ring needs IDENTIFIER too. Stacks come from REGS_USER and STACK_USER, from CALLCHAIN,
 * or else from IP.
 */
struct capture_event {
	const struct perf_event_attr *attr;
	enum capture_role role;
	uint32_t source; /* CAPTURE_SAMPLES only */
	/* For a tracepoint of those roles, the text of its `format` file. Otherwise NULL. */
	const char *format;
};

struct capture_ring {
	void *memory; /* the whole mapping, borrowed for as long as the capture is drained */
	size_t size;
	uint32_t cpu;
	/* The only event that writes to the ring, or PERF_ANY_EVENT to tell them apart by id. */
	uint32_t event;
	/*
	 * What an overflow loses: LOSS_TIMING if the ring holds the switch, task and mapping
	 * records, and LOSS_STACKS if it holds samples.
	 */
	enum loss_kind loss;
};

/* Counted since the first segment started. */
struct capture_counts {
	uint64_t samples;
	uint64_t user_stacks; /* of those samples, the ones with a user stack */
	uint64_t complete_stacks;
	uint64_t switches; /* of targets, off a CPU */
	uint64_t wakings;  /* of any task, not only of targets */
	uint64_t sleeps;   /* switches that began one; counted only for capture/fds.h */
	uint64_t calls;	   /* that were traced, in the warm-up too */
	uint64_t lost[LOSS_KIND_COUNT]; /* records, or for LOSS_THROTTLED pauses */
	uint64_t declined;		/* lost stacks whose ring had room for them */
	bool has_lost_timing;		/* in the warm-up too */
	uint64_t malformed;
	uint64_t forks;	   /* records of new threads and processes, in the warm-up too */
	uint64_t exits;	   /* likewise, of those that ended */
	uint64_t programs; /* processes that were found or forked, and execs */
	uint64_t threads;  /* ever seen */
	uint64_t live_threads;
	uint64_t stacks; /* in this segment; capture's memory grows with this */
};

struct capture;

int capture_create(const struct capture_settings *settings, struct capture **created,
		   struct error *error);
/* Gives every module back to the host, so the host must still exist. */
void capture_destroy(struct capture *capture);
DEFINE_DESTROY_GUARD(capture)

/* Call this once for each attr, then capture_add_id() with each descriptor's PERF_EVENT_IOC_ID. */
int capture_add_event(struct capture *capture, const struct capture_event *description,
		      uint32_t *event, struct error *error);
int capture_add_id(struct capture *capture, uint32_t event, uint64_t id, struct error *error);
int capture_add_ring(struct capture *capture, const struct capture_ring *description,
		     uint32_t *ring, struct error *error);

/*
 * Copies an EVENT_INFO, EVENT_SOURCE or EVENT_NOTE, and sends it in this segment and in every later
 * one. It replaces an earlier one with the same key, id or text.
 */
int capture_declare(struct capture *capture, const struct event *event, struct error *error);
int capture_info(struct capture *capture, const char *key, const char *value, struct error *error);
int capture_note(struct capture *capture, const char *text, struct error *error);

/*
 * Sends EVENT_SEGMENT, the declarations, and the live threads with their open waits. Until the
 * first call nothing is sent, but tasks and mappings are followed. Drain up to `time` first.
 */
int capture_start_segment(struct capture *capture, uint64_t time, struct error *error);

/*
 * Skips a warm-up: the first segment starts by itself at `time`, once a drain gets there. Use this
 * instead of the first capture_start_segment().
 */
void capture_start_at(struct capture *capture, uint64_t time);
bool capture_started(const struct capture *capture);

/* A thread that existed before the events were enabled. Seeding a known tid does nothing. */
struct capture_seed {
	uint32_t pid;
	uint32_t tid;
	const char *comm;
	enum task_state state; /* TASK_UNKNOWN if it may be running or runnable */
	uint64_t time;
};

int capture_seed_thread(struct capture *capture, const struct capture_seed *seed,
			struct error *error);
/* Adds a line of /proc/PID/maps. Seed a thread of `pid` first, and keep the file's order. */
int capture_seed_mapping(struct capture *capture, uint32_t pid, const struct perf_mapping *mapping,
			 struct error *error);

/* Takes every record up to `horizon`, which must be a clock reading from just before the call. */
int capture_drain(struct capture *capture, uint64_t horizon, struct error *error);

/*
 * While stacks are deeper than their copies, the live thread must be read soon after each sample.
 * This says when to drain again, given the time now.
 */
uint64_t capture_drain_due(const struct capture *capture, uint64_t now);

/*
 * Forgets code that live processes have unmapped, and gives its modules back to the host. Call it a
 * few times a second, after a drain up to `horizon`.
 */
int capture_prune(struct capture *capture, uint64_t horizon, struct error *error);

/* Makes room in the rings while a drain is held up. It is for another thread; see perf/merge.h. */
void capture_spill(struct capture *capture, size_t bytes_max);

/* Takes a decoded record that is not in a ring, as from a perf.data. Keep to order of time. */
int capture_take(struct capture *capture, const struct perf_record *record, struct error *error);

/* Whether `tid` is known as a thread of the process `pid`. */
bool capture_has_thread(const struct capture *capture, uint32_t pid, uint32_t tid);

/*
 * Takes a sample that has no time, and that may come long after its thread has exited. It is dated
 * at that exit, or else at the record's time.
 */
int capture_take_late_sample(struct capture *capture, const struct perf_record *record,
			     struct error *error);

/* Sends the tallies so far and EVENT_MARK. Call it after a drain, before cutting a chunk. */
int capture_mark(struct capture *capture, uint64_t time, struct error *error);

/*
 * Call this after the last drain, to report losses that left no record. `lost` is the sum of
 * PERF_FORMAT_LOST over the ring's events.
 */
int capture_settle_ring(struct capture *capture, uint32_t ring, uint64_t lost, struct error *error);

/* Sends the tallies and EVENT_END. If no segment has started, it starts one first. */
int capture_finish(struct capture *capture, uint64_t time, struct error *error);

struct capture_counts capture_counts(const struct capture *capture);
