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

/* Those that read give false if the thread has gone. Any may be NULL. */
struct capture_probe {
	bool (*read_times)(void *context, uint32_t pid, uint32_t tid, struct capture_times *times);
	bool (*read_comm)(void *context, uint32_t pid, uint32_t tid, char *comm, size_t size);
	/* Gives capture_seed_mapping what the thread has mapped now. */
	int (*seed_mappings)(struct capture *capture, uint32_t pid, uint32_t tid,
			     struct error *error);
	void *context;
	bool snapshots; /* capture_next_wait will be called */
};

/* Times are read as each thread exits, and by capture_poll_times. Gives 0 or -ENOMEM. */
int capture_set_probe(struct capture *capture, struct capture_probe probe);

/*
 * Reads the threads that have run and are due, or with `all` every one that has run. A thread's
 * totals vanish with it, so young ones are read often.
 */
int capture_poll_times(struct capture *capture, uint64_t now, bool all, struct error *error);
/* When the next is due; UINT64_MAX if none will be without another drain. */
uint64_t capture_times_due(const struct capture *capture);

/*
 * After a drain up to `now`: makes up for lost records, by ending the threads that have gone and
 * seeding again a process whose stacks lead nowhere.
 */
int capture_recover(struct capture *capture, uint64_t now, struct error *error);

/* How many programs the kernel took our events from as they started, warm-up included. */
uint64_t capture_hidden_programs(const struct capture *capture);

/* Switches from `time` on get a stack by a draw; or, with false, each gets one again. */
void capture_set_subsampling(struct capture *capture, bool subsampling, uint64_t time);

/* A wait that would be the better for a snapshot. */
struct capture_wait {
	uint32_t pid;
	uint32_t tid;
	uint64_t serial;
};

/* Gives each such wait that began by `before`, once. False when there is no other. */
bool capture_next_wait(struct capture *capture, uint64_t before, struct capture_wait *wait);

/* Whether capture_next_wait may have more to give later, without another drain. */
bool capture_has_waits(const struct capture *capture);

struct capture_snapshot {
	struct capture_wait wait;
	uint64_t began; /* the clock before the first read, and after the last */
	uint64_t ended;
	enum task_state state;
	struct unwind_registers registers; /* zeroed if there are none */
	const void *stack;
	size_t stack_size;
	/* Innermost first. /proc gives the names of these, and not their addresses. */
	const char *const *kernel_functions;
	size_t kernel_function_count;
};

/*
 * Drain up to `ended` first. Gives 1 if the snapshot was used, 0 if the thread may have run while
 * it was taken, or a negative errno.
 */
int capture_take_snapshot(struct capture *capture, const struct capture_snapshot *snapshot,
			  struct error *error);
