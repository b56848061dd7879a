/*
 * Reads the kernel's text files about settings, CPUs and tasks. A task may vanish at any moment.
 * Whatever returns an int gives 0 or a negative errno.
 */
#pragma once

#include "base/buffer.h"
#include "base/cpu_list.h"
#include "event/event.h"
#include "perf/record.h"

/* Ids of processes or threads. AUTO_VECTOR releases it. */
struct id_list {
	VECTOR(uint32_t) ids;
};

/* Replaces `text`, which then has a NUL after its end. `directory` may be AT_FDCWD. */
int procfs_read_at(int directory, const char *path, struct buffer *text);
/* The same, but keeps only the first line, without its newline. */
int procfs_read_line(int directory, const char *path, struct buffer *text);
/* Like procfs_read_at, with the path given as for printf. */
int procfs_read(struct buffer *text, const char *format, ...) PRINTF_LIKE(2, 3);

/*
 * Reads the last number on the line of a status file that `label` begins, such as "\nUid:". Without
 * such a line it leaves `number` alone.
 */
void procfs_status_number(const char *status, const char *label, uint32_t *number);

/* Gives a descriptor, or -ENOENT if the directory is not on a file system of the type `magic`. */
int procfs_open_directory(int parent, const char *path, long magic);

/* The value of /proc/sys/kernel/NAME, or `otherwise`. */
long procfs_setting(const char *name, long otherwise);

/* Adds the CPUs that are "online", "present" or "possible". */
int procfs_cpus(const char *which, struct cpu_list *list);

/* Each appends to `list`. */
int procfs_list_processes(struct id_list *list);
int procfs_list_threads(uint32_t pid, struct id_list *list);

struct procfs_thread {
	char comm[64];
	enum task_state state;
	bool dead;	  /* exiting, or a zombie; a leader may still have living threads */
	uint64_t threads; /* in its process */
	/* In clock ticks after boot. It tells apart two threads that have had the same id. */
	uint64_t start_time;
	uint32_t parent;
	uint32_t forked_from; /* its parent, or 0 once it has called exec */
};

static inline bool procfs_process_is_alive(const struct procfs_thread *leader)
{
	return !leader->dead || leader->threads > 1;
}

int procfs_read_thread(uint32_t tid, struct procfs_thread *thread);
bool procfs_parse_stat(const char *text, struct procfs_thread *thread);
int procfs_process_of(uint32_t tid, uint32_t *pid);

/* One line of /proc/PID/maps, without its newline. The mapping's path points into it. */
bool procfs_parse_mapping(const char *line, struct perf_mapping *mapping);

bool procfs_in_pid_namespace(void);

/* False when /proc is missing, or numbers tasks as another PID namespace does. */
bool procfs_is_ours(void);
