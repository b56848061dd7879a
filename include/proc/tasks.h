/*
 * The threads and processes that exist now. Their ids are only keys in hash tables, so memory grows
 * with the number of live threads and not with the highest id. The caller owns each thread, which
 * it embeds in a structure of its own. A process is freed with its last thread. A zeroed struct is
 * empty.
 */
#pragma once

#include "base/id_map.h"
#include "proc/space.h"

enum {
	PROC_COMM_SIZE = 64 /* kernel threads have longer names than the usual 15 characters */
};

/* What the owner knows of a process's command line. All 0 unless it follows them. */
struct proc_command_line {
	char *text; /* NULL until it is known to have one of its own; freed with the process */
	bool truncated;
	bool is_new;	       /* it has executed a program, and has not been read since */
	bool was_found;	       /* neither its fork nor its exec was seen */
	bool is_inherited;     /* it is a fork, and has shown no title of its own */
	uint32_t parent_pid;   /* of a fork, or 0 */
	uint32_t tid;	       /* the thread to read it through */
	uint64_t parent_image; /* at the fork */
	uint64_t hash;	       /* of the last reading, or else of the parent's; 0 if unknown */
	uint64_t since;	       /* the fork or the exec, or when the process was found */
	uint64_t read_at;
	uint64_t due;	    /* of the next reading; 0 if none is planned */
	uint64_t title_due; /* it is not looked at for a new title before this */
};

struct proc_process {
	uint32_t pid;
	uint32_t threads;
	/* Identifies the address space: a fork or an exec gives a new number, from 1 up. */
	uint64_t image;
	bool has_program;
	bool has_interpreter; /* it has mapped one whose scripts the owner can follow */
	/* When the owner last checked `space` against the system; 0 if never. */
	uint64_t checked_at;
	/* When the owner last looked for regions that have gone, and the space's generation then.
	 */
	uint64_t pruned_at;
	uint64_t pruned_generation;
	struct proc_space space;
	struct proc_command_line command_line;
	struct fd_table *fds;	       /* the owner makes and frees it */
	struct script_process *script; /* likewise */
	uint64_t thread_ended_at;      /* the latest that any of its threads did */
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
 * Adds `thread`, whose tid must be free, to the process `pid`. If that is new, it starts with
 * the mappings of `parent`, which may be NULL. Returns 0 or -ENOMEM.
 */
MUST_CHECK int proc_add_thread(struct proc_tasks *tasks, struct proc_thread *thread, uint32_t pid,
			       const struct proc_process *parent);
void proc_remove_thread(struct proc_tasks *tasks, struct proc_thread *thread);

/* Sets the thread's name, and truncates one that is too long. */
void proc_name_thread(struct proc_thread *thread, const char *comm);

/* Empties the address space for a new program. */
void proc_exec(struct proc_tasks *tasks, struct proc_process *process);

/* Lists up to `max` pids, by their latest fork or exec, newest first. Gives how many, or -ENOMEM.
 */
int proc_list_newest(const struct proc_tasks *tasks, uint32_t *pids, size_t max);

/* Remove every thread first. */
void proc_tasks_deinit(struct proc_tasks *tasks);
