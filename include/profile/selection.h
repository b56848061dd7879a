/*
 * What to take from a recording, as plain data: which events (the selection), by which measure
 * (the query), and how their frames are spelt (the naming). Zeroed, each asks for the default.
 * Turning flags into these is the job of cli/reading.h.
 */
#pragma once

#include <regex.h>

#include "base/buffer.h"
#include "base/cpu_list.h"
#include "event/event.h"

enum profile_weight {
	WEIGHT_ON_CPU,
	WEIGHT_OFF_CPU,
	WEIGHT_WALL,
	WEIGHT_WAKERS,
	WEIGHT_EVENT,
};

enum profile_unit {
	PROFILE_UNIT_DEFAULT, /* the weight's own; never the unit of a result */
	PROFILE_UNIT_SAMPLES,
	PROFILE_UNIT_EVENTS,
	PROFILE_UNIT_NS,
	PROFILE_UNIT_US,
	PROFILE_UNIT_MS,
};

/* How a tree's first level tells threads apart. */
enum profile_roots {
	ROOTS_COMM, /* "app" */
	ROOTS_PID,  /* "app-12" */
	ROOTS_TID,  /* "app-12/13" */
	ROOTS_NONE, /* no such level: all threads merge */
};

/* What to take from a loaded profile. Copy it and change a field to ask for something else. */
struct profile_query {
	enum profile_weight weight;
	const char *event; /* for WEIGHT_EVENT */
	enum profile_unit unit;
	enum profile_roots roots;
	bool baseline;	     /* on-CPU is the "before" column of an imported comparison */
	bool keep_fractions; /* of imported weights; see the tree's `scale` */
	bool join_runs;	     /* for a tree that is only read as whole paths */
};

/* Empty lists let everything through. */
struct selection {
	/* These are applied while loading, so the whole profile reflects them. */
	VECTOR(uint32_t) pids;
	VECTOR(uint32_t) tids;
	VECTOR(char *) comms;
	struct cpu_list cpus;
	uint64_t from; /* nanoseconds after the start of the recording */
	uint64_t to;   /* the same; 0 is its end */
	uint64_t min_wait;
	/* These are applied when weighing; for the timeline, see profile/weights.h. */
	uint32_t states; /* bits, 1 << enum task_state */
	VECTOR(regex_t) greps;
	VECTOR(regex_t) excludes;
	bool no_idle;
};

struct profile_naming {
	bool no_inline;
	bool lines;
	bool no_demangle;
	bool mark_kernel; /* "_[k]" after the name */
	bool mark_jit;	  /* "_[j]" */
	bool addresses;	  /* unnamed code by its own address, rather than its function's */
	const char *symfs;
	VECTOR(const char *) debug_dirs;
};

void selection_deinit(struct selection *filter);

/* Whether any filter but --time and --cpu is in force. Counters cannot follow those. */
bool selection_is_by_task(const struct selection *filter);

/* Fills an empty buffer with the flags that are in force: "--comm and --time", or nothing. */
void selection_describe(const struct selection *filter, struct buffer *out);

/* "on-cpu", "off-cpu", "wall", "wakers", "event"; and "samples", "events", "ns", "us", "ms". */
const char *profile_weight_name(enum profile_weight weight);
const char *profile_unit_name(enum profile_unit unit);
