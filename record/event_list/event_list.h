/*
 * Lists of events as perf spells them, such as "{cycles,instructions}:u,sched:sched_switch", and
 * what each name means on this machine. Nothing here opens an event, and all that it knows of the
 * machine comes from a catalog, so it runs as well over a tree of files made for a test.
 */
#pragma once

#include <linux/perf_event.h>

#include "event/event.h"
#include "record/event_list/catalog.h"

/* The event as one PMU knows it. */
struct event_code {
	uint32_t type;
	uint64_t config[PMU_CONFIG_WORDS];
	const struct pmu *pmu; /* an uncore PMU or one core type; NULL if any CPU will do */
};

struct listed_event {
	const char *name;
	size_t leader;			 /* the index of its group's first event */
	VECTOR(struct event_code) codes; /* their counts are summed; none if `unreachable` */
	int unreachable;		 /* the negative errno that kept us from looking it up */
	bool optional;			 /* leave it out silently if the machine lacks it */
	bool uncore;
	bool user; /* with neither `user` nor `kernel`, it counts in every permitted mode */
	bool kernel;
	uint8_t precise;
	bool most_precise; /* lower `precise` until the PMU accepts it */
	uint64_t period;   /* from a term; 0 if there was none */
	uint64_t frequency;
	const char *scale; /* from sysfs, or NULL */
	const char *label;
};

/* Zeroed is empty. A group's events are adjacent. It borrows from the catalog that filled it. */
struct event_list {
	VECTOR(struct listed_event) events;
	VECTOR(const char *) left_out; /* why groups of a cAdvisor file are not in `events` */
};

/*
 * Two of the ways in which parsing can fail. With either, the message ends with the name that was
 * probably meant, or with where the names are listed.
 */
enum {
	EVENT_LIST_UNKNOWN_NAME = -ESRCH, /* of an event, a term or a JSON key */
	EVENT_LIST_UNKNOWN_PMU = -ENODEV,
};

static inline bool event_list_is_unknown_name(int result)
{
	return result == EVENT_LIST_UNKNOWN_NAME || result == EVENT_LIST_UNKNOWN_PMU;
}

/* Appends the events of `text`. The word "default" stands for node_exporter's. */
int event_list_parse(struct event_list *list, struct event_catalog *catalog, const char *text,
		     struct error *error);

/*
 * Appends the events of a cAdvisor configuration. A group with an unknown event is left out, which
 * is an error only if nothing is left to count. An error says where in the JSON it is.
 */
int event_list_parse_cadvisor(struct event_list *list, struct event_catalog *catalog,
			      const void *json, size_t size, struct error *error);

void event_list_deinit(struct event_list *list);

/* The index after the last event of the group that starts at `leader`. */
size_t event_list_group_end(const struct event_list *list, size_t leader);

/*
 * A group is opened once for each PMU that its events name, or once with a NULL PMU if they name
 * none. Sets `pmu` to the one at `index`, and gives false past the last.
 */
bool event_list_group_pmu(const struct event_list *list, size_t leader, size_t index,
			  const struct pmu **pmu);

/* Sets the attr's type, configs and modes. False if the event has no part on `pmu`. */
bool listed_event_encode(const struct listed_event *event, const struct pmu *pmu,
			 struct perf_event_attr *attr);

bool listed_event_is_clock(const struct listed_event *event);

/* Whether it happens only in the kernel, so that in user mode it would read a false zero. */
bool listed_event_needs_kernel(const struct listed_event *event);

/* Its name, unit, scale and modes. The caller fills in the rest. */
struct event_source listed_event_source(const struct listed_event *event);
