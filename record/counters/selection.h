/*
 * Which of the listed counters this machine lets us have, found by trying each on the recorder
 * itself, and the groups in which they are then opened.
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
	/* Its events have a part on every core type, and this is not the first of those. */
	bool repeats_time;
	bool some_core_types; /* it has an event that not every core type can count */
};

/* The caller fills in the first part, and zeroes the rest. */
struct selection {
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
int selection_make(struct selection *selection);
void selection_deinit(struct selection *selection);

/*
 * Tries an event on one of its PMUs, and in user mode alone if that is all that is allowed. Gives a
 * descriptor or a negative errno, and leaves in `attr` what it tried last.
 */
int selection_try(const struct listed_event *event, const struct pmu *pmu,
		  struct perf_event_attr *attr);
