/*
 * The first step for every record: finds the thread that it is about, and that thread's address
 * space. This follows each thread from fork through exec to exit, and sends EVENT_TASK and
 * EVENT_EXIT. It owns the threads, and the lists that must hear when one comes or goes.
 */
#pragma once

#include "lib/capture/command_lines.h"
#include "lib/capture/outsiders.h"
#include "lib/capture/snapshots.h"
#include "lib/capture/times.h"

/* A thread that has exited, and is to be freed once nothing more is heard of it. */
struct departure {
	uint32_t tid;
	uint64_t time;
};

struct threads {
	struct sender *sender;
	const struct capture_host *host;
	const struct capture_probe *probe;

	bool has_switch_records; /* without them, a thread's state is not known */
	bool keeps_exited;	 /* a thread is remembered until its tid is used again */
	bool cpu_wide;		 /* switches are seen even after a thread's exit record */
	bool pid_namespace;	 /* the tids in tracepoints may differ from those in samples */
	/*
	 * The end of the latest loss window: a time in which switch, task or mapping records were
	 * lost. What was last learnt about a thread before then may be out of date.
	 */
	uint64_t loss_window_end;

	struct proc_tasks tasks;
	struct id_map running;		     /* the tid on each CPU; only if `cpu_wide` */
	struct id_map local_tids;	     /* by global tid; only if `pid_namespace` */
	VECTOR(struct departure) departures; /* a queue in order of time */
	size_t first_departure;
	uint64_t serials;
	uint64_t interpreters;	  /* how many processes have mapped one */
	uint64_t hidden_programs; /* see capture_hidden_programs() */

	struct times times;
	struct snapshot_queue snapshots;
	struct outsiders outsiders;
	struct command_lines command_lines;
};

/* Finds the thread that a record is about. One that is new is announced as being in `state`. */
int threads_get(struct threads *threads, const struct perf_record *record, enum task_state state,
		struct thread **found, struct error *error);

/* Whether the record is about a thread whose EVENT_EXIT has been sent. */
bool threads_is_gone(const struct threads *threads, const struct perf_record *record);

/* Tracepoints name a task by its global tid: the one outside any PID namespace. Or NULL. */
struct thread *threads_find_global(const struct threads *threads, uint32_t global_tid);
/* Learns that id from a tracepoint that fired while the thread ran. Returns 0 or -ENOMEM. */
int threads_set_global_tid(struct threads *threads, struct thread *thread, uint32_t global_tid);

int threads_take_fork(struct threads *threads, const struct perf_record *record,
		      struct error *error);
int threads_take_comm(struct threads *threads, const struct perf_record *record,
		      struct error *error);
int threads_take_mapping(struct threads *threads, const struct perf_record *record,
			 struct error *error);
/* `inherited` says whether the record's event follows tasks, rather than watching a whole CPU. */
int threads_take_exit(struct threads *threads, const struct perf_record *record, bool inherited,
		      struct error *error);

/* See capture_seed_thread() and capture_seed_mapping(). */
int threads_seed(struct threads *threads, const struct capture_seed *seed, struct error *error);
int threads_seed_mapping(struct threads *threads, uint32_t pid, const struct perf_mapping *mapping,
			 struct error *error);

/* Notes that records were lost up to `until`. Returns 0 or -ENOMEM. */
int threads_extend_loss_window(struct threads *threads, uint64_t until);

/* Sends EVENT_EXIT, unless that has been done. */
int threads_end(struct threads *threads, struct thread *thread, uint64_t time, struct error *error);

/* Ends the thread, and frees it at once. */
int threads_discard(struct threads *threads, struct thread *thread, uint64_t time,
		    struct error *error);

int threads_rename(struct threads *threads, struct thread *thread, const char *comm, uint64_t time,
		   struct error *error);

/* Frees the threads that exited well before `time`. */
int threads_sweep(struct threads *threads, uint64_t time, struct error *error);

/* For a new segment: announces each live thread again, with the stack of its wait. */
int threads_restate(struct threads *threads, struct interner *interner, uint64_t time,
		    struct error *error);
void threads_deinit(struct threads *threads);
