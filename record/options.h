/* The recorder's command line. Strings are borrowed from argv. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/cpu_list.h"
#include "base/error.h"
#include "base/vector.h"
#include "cli/flags.h"
#include "record/event_list/event_list.h"

#define OPTIONS_DEFAULT_OUTPUT "flamerec.frec"

enum {
	OPTIONS_DEFAULT_FREQUENCY = 999,
	/* The largest stack copy that the kernel accepts: a multiple of 8 below 64 KiB. */
	OPTIONS_STACK_COPY_MAX = 65528,
};

enum target_kind {
	TARGET_COMMAND,
	TARGET_PROCESSES,
	TARGET_THREADS,
	TARGET_CGROUP,
	TARGET_SYSTEM,
};

enum call_graph {
	CALL_GRAPH_DWARF,
	CALL_GRAPH_FP,
	CALL_GRAPH_NONE,
};

enum wakers {
	WAKERS_OFF,
	WAKERS_TARGET,
	WAKERS_ALL,
};

struct options {
	enum cli_action action;
	bool list_events; /* instead of recording */

	enum target_kind target;
	char **command;	      /* or NULL; with another target, it only sets the duration */
	VECTOR(uint32_t) ids; /* given to -p or -t, without repeats */
	bool tree;	      /* with -p: also the descendants that exist already */
	const char *cgroup;
	bool own_cgroup; /* with TARGET_COMMAND: the events are on a cgroup that is made for it */
	const char *cpu_text; /* NULL for every CPU */
	struct cpu_list cpus;
	const char *user;

	struct event_catalog catalog;
	struct event_list counted;
	uint64_t interval; /* between readings of the counters */
	bool no_samples;
	struct event_list sampled; /* empty only with --no-samples */
	uint64_t frequency;	   /* 0 when there is a period */
	uint64_t period;
	bool frequency_given;
	enum call_graph call_graph;
	bool call_graph_given;
	uint32_t stack_copy; /* bytes, or 0 for the largest that fits the rings */
	bool no_sched;	     /* no switches, and so no waits */
	enum wakers wakers;
	bool no_python;
	bool argv;
	bool fds;
	uint64_t ring_size; /* of each heavy ring, or 0 to choose */

	uint64_t delay;
	uint64_t duration; /* 0 for no limit */
	const char *output;
	uint64_t last;	      /* how much the flight recorder keeps; 0 for no flight recorder */
	uint64_t rotate_time; /* 0 for no limit, like the next two */
	uint64_t rotate_size;
	uint64_t keep;
	bool quiet;
};

extern const struct cli_program record_program;

/* Call options_deinit whether or not it succeeds. */
int options_parse(struct options *options, int argc, char **argv, struct error *error);
void options_deinit(struct options *options);

/* Whether the target is a cgroup or the machine, rather than tasks that the user chose. */
static inline bool options_target_is_wide(const struct options *options)
{
	return options->target == TARGET_CGROUP || options->target == TARGET_SYSTEM;
}

/* Whether the events follow tasks, rather than watching whole CPUs. */
static inline bool options_follow_tasks(const struct options *options)
{
	return !options_target_is_wide(options) && !options->own_cgroup;
}

static inline bool options_rotate(const struct options *options)
{
	return options->rotate_time || options->rotate_size;
}
