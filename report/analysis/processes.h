/*
 * The processes of a recording as a tree, each under the one that forked it, whatever became of
 * that one later. A pid that was used twice is two processes, and an exec makes no new one.
 */
#pragma once

#include "profile/profile.h"
#include "report/analysis/commands.h"

/* Of one process, or summed over several. All are cut to --time. */
struct process_times {
	uint64_t wall;
	uint64_t running;
	uint64_t on_path;
	bool has_wall;
	bool has_running; /* switches measured it, or samples give an estimate */
};

struct process {
	uint32_t thread; /* the `process` of each of its recording_threads */
	uint32_t pid;
	uint32_t parent_pid; /* 0 if its fork was not seen */
	uint32_t parent;     /* the index of its nearest listed ancestor, or PROFILE_NONE */
	uint32_t depth;
	uint32_t thread_count;
	const struct command *command; /* its last, up to the end of --time */
	uint64_t start;
	bool was_running; /* before `start` */
	bool unfinished;
	bool ended_later; /* it was seen to exit, but after --time */
	struct process_times times;
};

struct processes {
	struct commands commands;
	/* Those that pass the filters. Each is followed by its descendants, the oldest first. */
	VECTOR(struct process) all;
	bool has_path;
};

/*
 * Fills a zeroed struct, with one replay. `path_ns` has each thread's time on the critical path, or
 * is NULL.
 */
int processes_find(struct processes *processes, const struct profile *profile,
		   const uint64_t *path_ns, struct error *error);
void processes_deinit(struct processes *processes);

void process_times_add(struct process_times *sum, const struct process_times *part);

/* What lists are sorted by: a process matters if it used a CPU, or if the run waited for it. */
static inline uint64_t process_times_weight(const struct process_times *times)
{
	return add_saturating(times->running, times->on_path);
}
