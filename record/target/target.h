/*
 * What is being recorded: a command, processes, threads, a cgroup or the machine. In order: find
 * it, open the events on it, begin, and then ask now and again whether it has ended.
 */
#pragma once

#include "record/events/events.h"
#include "record/target/command_filter.h"
#include "record/target/duplicates.h"
#include "record/target/own_cgroup.h"
#include "record/target/seed.h"
#include "record/target/tree.h"

/* A process of -p or --tree, or a thread of -t. */
struct target_task {
	uint32_t pid;
	uint32_t tid;
	uint64_t start_time;
	uint64_t threads; /* in its process, when it was found */
};

struct target {
	const struct options *options;
	const struct plan *plan;
	VECTOR(struct target_task) tasks; /* that have not been seen to end */
	struct id_map attached;	   /* from a thread that has events of its own to its process */
	struct family descendants; /* of the processes of -p, when those were found */
	struct tree tree;
	struct own_cgroup own_cgroup;
	struct command_filter filter; /* for the records of `own_cgroup` */
	int cgroup;		      /* the directory of -G or --own-cgroup, or -1 */
	bool cgroup_was_populated;
	struct id_map members; /* of the cgroup, by tid */
	struct duplicates duplicates;
	struct seeder seeder;
};

/*
 * With --own-cgroup this makes the cgroup, which forks: see own_cgroup.h. Call target_deinit
 * whether or not it succeeds.
 */
int target_find(struct target *target, const struct options *options, pid_t command,
		struct error *error);
void target_deinit(struct target *target);

/*
 * Cuts the plan back if the target has too many threads for our descriptors, and adds the target's
 * notes to it. Gives 0 or -ENOMEM.
 */
int target_fit_plan(const struct target *target, struct plan *plan, struct rings *rings);

/* Opens the events that follow tasks, and says in `events` which are for whole CPUs. */
int target_open(struct target *target, struct events *events, pid_t command, struct error *error);

/* Enables the events, attaches to descendants (tree.h), and seeds what exists already. */
int target_begin(struct target *target, struct events *events, struct error *error);

/* Appends the threads that -p, --tree or -t stands for at this moment. Some may be there twice. */
int target_list_threads(const struct target *target, struct id_list *threads, struct error *error);

/* Says in `admitted` whether capture should take this record. */
int target_admit(struct target *target, const struct perf_record *record, bool *admitted,
		 struct error *error);

/*
 * These announce what the recording lacks of the target. Call the first before the last drain, and
 * the second after events_settle.
 */
int target_prepare_end(struct target *target, struct error *error);
int target_finish(const struct target *target, struct error *error);

/* Always false for the whole machine, and for a command, whose end is seen through SIGCHLD. */
bool target_has_ended(struct target *target);
