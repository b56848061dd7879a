/*
 * What only a live recorder can add to a capture, by looking at threads from outside: snapshots of
 * blocked threads, the kernel's own accounting, and the names of wakers that are not targets.
 */
#pragma once

#include "capture/capture.h"
#include "unwind/registers.h"

/* Totals since the thread began, in nanoseconds. */
struct capture_times {
	uint64_t running;
	uint64_t queued;
};

/* The callbacks that read return false if the thread has gone. Any callback may be NULL. */
struct capture_probe {
	bool (*read_times)(void *context, uint32_t pid, uint32_t tid, struct capture_times *times);
	bool (*read_comm)(void *context, uint32_t pid, uint32_t tid, char *comm, size_t size);
	/* Calls capture_seed_mapping() for everything that the thread has mapped now. */
	int (*seed_mappings)(struct capture *capture, uint32_t pid, uint32_t tid,
			     struct error *error);
	void *context;
	bool snapshots; /* whether the recorder will call capture_next_wait() */
};

/*
 * From now on, times are read when a thread exits and by capture_poll_times(). Returns 0 or
 * -ENOMEM.
 */
int capture_set_probe(struct capture *capture, struct capture_probe probe);

/*
 * Reads the totals of the threads that have run and are due, or with `all` of every thread that has
 * run. The kernel's totals vanish with a thread, and young threads are the likeliest to exit, so
 * those are read more often.
 */
int capture_poll_times(struct capture *capture, uint64_t now, bool all, struct error *error);
/* When to call capture_poll_times() next; UINT64_MAX if nothing is due until another drain. */
uint64_t capture_times_due(const struct capture *capture);

/*
 * Makes up for lost records: ends the threads that have gone, and reads again the mappings of a
 * process whose stacks run into unmapped addresses. Drain up to `now` first.
 */
int capture_recover(struct capture *capture, uint64_t now, struct error *error);

/*
 * How many programs could not be followed, because the kernel detached our events when they gained
 * privileges or were unreadable. The warm-up is included.
 */
uint64_t capture_hidden_programs(const struct capture *capture);

/* Says that from `time` on only a subsample of the switches has stacks, or that all do again. */
void capture_set_subsampling(struct capture *capture, bool subsampling, uint64_t time);

/* A wait whose kind is not known, or whose stack is missing, cut or only subsampled. */
struct capture_wait {
	uint32_t pid;
	uint32_t tid;
	uint64_t serial;
	bool is_deep; /* its stack is known to be deeper than an ordinary copy */
};

/* Finds the next such wait that began by `before`. Each is offered once. False if none is left. */
bool capture_next_wait(struct capture *capture, uint64_t before, struct capture_wait *wait);

/* Whether a later capture_next_wait() may find a wait, even without another drain. */
bool capture_has_waits(const struct capture *capture);

struct capture_snapshot {
	struct capture_wait wait;
	uint64_t began; /* the clock before the thread was first read... */
	uint64_t ended; /* ...and after it was last read */
	enum task_state state;
	struct unwind_registers registers; /* zeroed if there are none */
	const void *stack;
	size_t stack_size;
	/* Innermost first. /proc gives the names of these, and not their addresses. */
	const char *const *kernel_functions;
	size_t kernel_function_count;
};

/*
 * Drain up to `ended` first. Returns 1 if the snapshot was used, 0 if it was dropped because the
 * thread may have run while it was taken, or a negative errno.
 */
int capture_take_snapshot(struct capture *capture, const struct capture_snapshot *snapshot,
			  struct error *error);
