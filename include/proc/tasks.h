/*
 * The threads and processes that exist now. Ids are only keys, so memory follows the number of live
 * threads. The caller owns each thread, which it embeds in a structure of its own; a process
 * belongs to its threads, and goes with the last of them. Zeroed is empty.
 */
#pragma once

#include "base/id_map.h"
#include "proc/space.h"

enum {
	PROC_COMM_SIZE = 64 /* kernel threads have longer names than the usual 15 characters */
};

struct proc_process {
	uint32_t pid;
	uint32_t threads;
	uint64_t image; /* counts from 1; a fork or an exec gives a new one */
	bool has_program;
	uint64_t
		checked_at; /* when the owner last checked `space` against the system; 0 if never */
	struct proc_space space;
};

struct proc_thread {
	uint32_t tid;
	struct proc_process *process;
	char comm[PROC_COMM_SIZE];
};

struct proc_tasks {
	VECTOR(struct proc_thread *) threads; /* removing one moves the last into its place */
	struct id_map by_tid;
	struct id_map by_pid; /* an index in `processes` */
	VECTOR(struct proc_process *) processes;
	uint64_t images;
};

static inline struct proc_thread *proc_find_thread(const struct proc_tasks *tasks, uint32_t tid)
{
	const uint32_t *index = id_map_find(&tasks->by_tid, tid);
	return index ? tasks->threads.items[*index] : NULL;
}

struct proc_process *proc_find_process(const struct proc_tasks *tasks, uint32_t pid);

/*
 * Adds `thread`, whose tid must be free, to the process `pid`. If that is new, it starts with a
 * copy of the mappings of `parent`, which may be NULL. Gives 0 or -ENOMEM.
 */
MUST_CHECK int proc_add_thread(struct proc_tasks *tasks, struct proc_thread *thread, uint32_t pid,
			       const struct proc_process *parent);
void proc_remove_thread(struct proc_tasks *tasks, struct proc_thread *thread);

/* Cuts a name that is too long. */
void proc_name_thread(struct proc_thread *thread, const char *comm);

/* Empties the address space for a new program. */
void proc_exec(struct proc_tasks *tasks, struct proc_process *process);

/* Remove every thread first. */
void proc_tasks_deinit(struct proc_tasks *tasks);
