/*
 * Turns the kernel's records into the event stream: follows tasks and their mappings, unwinds and
 * interns stacks, and joins each switch to its stack. It makes no system calls.
 *
 * In order: create; add events, ids and rings; declare the info and the sources; start a segment;
 * seed what already exists; drain again and again; settle the rings; finish. Events, ids, rings and
 * declarations may also be added later. One thread at a time may use a capture.
 */
#pragma once

#include "base/cleanup.h"
#include "capture/host.h"
#include "perf/decoder.h"

struct capture_settings {
	const struct event_sink *sink; /* borrowed */
	struct capture_host host;
	uint16_t machine;    /* EM_X86_64 or EM_AARCH64 */
	uint64_t recording;  /* see struct event_segment; 0 makes one from the start time */
	uint32_t chain_most; /* perf_event_max_stack; 0 means the kernel's default */
	bool pid_namespace;  /* tracepoints' pids may differ from the samples' */
	/* If set, sees each record from a ring first, and may seed. 1 takes it, and 0 drops it. */
	int (*admit)(void *context, const struct perf_record *record, struct error *error);
	void *admit_context;
};

enum capture_role {
	CAPTURE_TRACKING,   /* mmap2, comm, task and context_switch records; no samples */
	CAPTURE_SAMPLES,    /* gives EVENT_SAMPLE */
	CAPTURE_SWITCHES,   /* sched:sched_switch, or the software context-switch event */
	CAPTURE_SUBSAMPLED, /* the same, for a draw of the switches */
	CAPTURE_WAKINGS,    /* sched:sched_waking in the target */
	/* The same, in every task. Use it in place of CAPTURE_WAKINGS, not beside it. */
	CAPTURE_ALL_WAKINGS,
	/* sched:sched_switch in every task, with no switch records. It needs its format. */
	CAPTURE_BARE_SWITCHES,
};

/*
 * Each needs TID and TIME in its sample_type, and sample_id_all. One that shares its ring needs
 * IDENTIFIER too. Stacks come from REGS_USER and STACK_USER, from CALLCHAIN, or else from IP.
 */
struct capture_event {
	const struct perf_event_attr *attr;
	enum capture_role role;
	uint32_t source;    /* CAPTURE_SAMPLES only */
	const char *format; /* a sched tracepoint's `format` file, to go with RAW; or NULL */
};

struct capture_ring {
	void *memory; /* the whole mapping, borrowed until the ring is removed */
	size_t size;
	uint32_t cpu;
	uint32_t event;	     /* the only one that writes to it, or PERF_ANY_EVENT to go by id */
	enum loss_kind loss; /* LOSS_TIMING for a light ring, LOSS_STACKS for a heavy one */
};

/* Since the start time. */
struct capture_counts {
	uint64_t samples;
	uint64_t user_stacks; /* of those samples, the ones with a user stack */
	uint64_t complete_stacks;
	uint64_t switches;		/* off a CPU */
	uint64_t wakings;		/* seen, of any task */
	uint64_t lost[LOSS_KIND_COUNT]; /* records; for LOSS_THROTTLED, pauses */
	uint64_t declined; /* of the lost stacks: dropped although their ring had room */
	uint64_t malformed;
	uint64_t threads; /* ever seen */
	uint64_t live_threads;
	uint64_t stacks; /* interned in this segment, which is what its memory follows */
};

struct capture;

int capture_create(const struct capture_settings *settings, struct capture **created,
		   struct error *error);
/* Unmaps everything, so the host must outlive it. */
void capture_destroy(struct capture *capture);
DEFINE_DESTROY_GUARD(capture)

/* Once for each attr; then capture_add_id for each descriptor's PERF_EVENT_IOC_ID. */
int capture_add_event(struct capture *capture, const struct capture_event *description,
		      uint32_t *event, struct error *error);
int capture_add_id(struct capture *capture, uint32_t event, uint64_t id, struct error *error);
int capture_add_ring(struct capture *capture, const struct capture_ring *description,
		     uint32_t *ring, struct error *error);

/* Copies an EVENT_INFO, EVENT_SOURCE or EVENT_NOTE, and sends it in this segment and every later.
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
 * Skips a warm-up: the first segment starts by itself at `time`, once a drain gets there. Use it in
 * place of the first capture_start_segment.
 */
void capture_start_at(struct capture *capture, uint64_t time);
bool capture_started(const struct capture *capture);

/* A thread from before the events were enabled. Does nothing if the tid is known. */
struct capture_seed {
	uint32_t pid;
	uint32_t tid;
	const char *comm;
	enum task_state state; /* TASK_UNKNOWN if it may be running or runnable */
	uint64_t time;
};

int capture_seed_thread(struct capture *capture, const struct capture_seed *seed,
			struct error *error);
/* A line of /proc/PID/maps, in the file's order, after a thread of `pid` has been seeded. */
int capture_seed_mapping(struct capture *capture, uint32_t pid, const struct perf_mapping *mapping,
			 struct error *error);

/* Takes every record up to `horizon`, which is the clock read just before the call. */
int capture_drain(struct capture *capture, uint64_t horizon, struct error *error);

/* For records that are in no ring: decode each with this, and give them in order of time. */
const struct perf_decoder *capture_decoder(const struct capture *capture);
int capture_take(struct capture *capture, const struct perf_record *record, struct error *error);

/* Sends the tallies so far and EVENT_MARK. Call it after a drain, before cutting a chunk. */
int capture_mark(struct capture *capture, uint64_t time, struct error *error);

/* After the last drain: `lost` is the sum of PERF_FORMAT_LOST over the ring's events. */
int capture_settle_ring(struct capture *capture, uint32_t ring, uint64_t lost, struct error *error);

/* Sends the tallies and EVENT_END, after a segment if none has started. */
int capture_finish(struct capture *capture, uint64_t time, struct error *error);

struct capture_counts capture_counts(const struct capture *capture);
