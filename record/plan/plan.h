/*
 * Decides which events to open, from the options and from what this kernel lets us have. Each
 * feature is tried on the recorder itself; what has to be given up is put into `notes`.
 */
#pragma once

#include "base/string_pool.h"
#include "capture/capture.h"
#include "record/events/permission.h"
#include "record/events/probes.h"
#include "record/events/rings.h"
#include "record/notes.h"
#include "record/options.h"

/* Where an event is opened. They are bits, so that a caller can ask for several. */
enum plan_scope {
	SCOPE_TARGET = 1 << 0,	  /* on the target, on the CPUs that -C selects */
	SCOPE_ELSEWHERE = 1 << 1, /* on the target, on the other CPUs */
	SCOPE_SIBLINGS = 1 << 2,  /* on the threads that share memory with those of -t */
	SCOPE_MACHINE = 1 << 3,	  /* on every CPU, whatever runs there */
	SCOPE_TARGET_ANYWHERE = SCOPE_TARGET | SCOPE_ELSEWHERE,
};

/* What a storm of switches does to an event: see waits/storm.h. */
enum storm_part {
	STORM_KEEPS,
	STORM_PAUSES,
	STORM_STARTS,
};

/* What happens to an event once inheriting it costs too much: see events/inheritance.h. */
enum shed_part {
	SHED_KEEPS,
	SHED_CLOSES,
	SHED_STARTS, /* it stands by until then, to replace one that is closed */
};

/* The events of --fds, which pause while they cost too much: see fds/pacing.h. */
enum pause_part {
	PAUSE_NEVER,
	PAUSE_CALLS,
	PAUSE_SWITCH_WAKEUPS,
	PAUSE_PART_COUNT,
};

struct planned_event {
	struct perf_event_attr attr;
	const char *name;
	enum capture_role role;
	enum ring_kind ring;
	unsigned scope;
	uint32_t source;
	const char *format; /* a tracepoint's */
	const char *filter; /* a tracepoint's, or NULL */
	enum pause_part pause;
	enum storm_part storm;
	enum shed_part shed;
	/* It belongs to the group of the nearest leader before it, and writes no records itself. */
	bool is_member;
	const struct cpu_list *cpus; /* those of its core type, or NULL for all */
	uint32_t number;	     /* as capture knows it */
};

struct plan {
	VECTOR(struct planned_event) events;
	VECTOR(struct event_source) sources;
	struct notes notes;
	struct permission_facts facts;
	struct perf_event_attr common; /* what every event starts from */
	bool kernel;		       /* we may sample kernel mode */
	bool switch_stacks;
	/* The software event for context switches can do the work of the sched_switch tracepoint.
	 */
	bool software_switches;
	bool heavy_tracks; /* switches, mappings and forks share the ring of the samples */
	enum wakers wakers;
	uint32_t stack_copy; /* bytes, or 0 if stacks are not copied */

	struct string_pool strings;
	struct probes probes;
};

/* Call plan_deinit whether or not it succeeds. */
int plan_make(struct plan *plan, const struct options *options, struct error *error);

/* Once the rings' size is known: fixes the size of stack copies, and adds the storm events. */
int plan_fit(struct plan *plan, const struct options *options, uint64_t heavy_ring,
	     struct error *error);

/* Whether a storm changes which events are enabled. */
bool plan_reacts_to_storms(const struct plan *plan);

/* Whether it has events of that part. */
bool plan_can_pause(const struct plan *plan, enum pause_part part);

/* After plan_fit: leaves out the tracepoint that would be shed, and starts with its stand-in. */
void plan_shed_tracepoint(struct plan *plan);

/*
 * After plan_fit: makes do with fewer events for each thread. Gives what that costs the user, or
 * NULL if there is nothing left to give up.
 */
const char *plan_open_fewer(struct plan *plan);

/* After all of those: with many CPUs, has one event do the work of two, so that less is inherited.
 */
void plan_merge_events(struct plan *plan, const struct rings *rings);

/* Tells `capture` about the events and the sources. */
int plan_declare(struct plan *plan, struct capture *capture, struct error *error);

void plan_deinit(struct plan *plan);
