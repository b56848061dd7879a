/*
 * The plan for the counters: which of the listed events this machine lets us count, and in which
 * groups they will be opened. Each is tried on the recorder itself; nothing is opened on the
 * target.
 */
#pragma once

#include "record/event_list/event_list.h"
#include "record/events/permission.h"
#include "record/events/probes.h"
#include "record/notes.h"

struct counter_member {
	struct perf_event_attr attr;
	uint32_t source; /* an index in `sources` */
};

/* One listed group, on one PMU. */
struct counter_group {
	VECTOR(struct counter_member) members;
	const struct pmu *pmu; /* NULL if any CPU will do */
	/*
	 * On a hybrid CPU, a listed group is opened once for each core type, and each copy reports
	 * the same enabled time. This marks the copies after the first, whose time must not be
	 * added again.
	 */
	bool repeats_time;
	bool some_core_types; /* it has an event that not every core type can count */
};

/* The caller fills in the first part, and zeroes the rest. */
struct counter_plan {
	const struct event_list *list;
	const struct permission_facts *facts;
	size_t core_types;
	uint32_t first_id; /* of the sources */

	VECTOR(struct event_source) sources;
	VECTOR(struct counter_group) groups;
	struct notes notes;
	struct probes probes;
};

/* Gives 0 or -ENOMEM: an event that fails gets a status and a note. */
int counter_plan_make(struct counter_plan *plan);
void counter_plan_deinit(struct counter_plan *plan);

/*
 * Tries an event on one of its PMUs, and in user mode alone if that is all that is allowed. Gives a
 * descriptor or a negative errno, and leaves in `attr` what it tried last.
 */
int counter_plan_try(const struct listed_event *event, const struct pmu *pmu,
		     struct perf_event_attr *attr);
