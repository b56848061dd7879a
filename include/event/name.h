/*
 * Takes apart an event's name as perf spells it.
 *
 * On a CPU with several types of core, each type has a PMU of its own, and perf opens one event on
 * each. What the user asked for as "cycles:P" is then "cpu_core/cycles/P" and "cpu_atom/cycles/P",
 * or in some versions "cpu_core/cycles:P/".
 */
#pragma once

#include "base/cursor.h"

/* The event in which `perf record --off-cpu` gives waits. A sample's period is the time waited. */
#define EVENT_NAME_OFF_CPU "offcpu-time"

/* With its number added, stands for a type of core whose name was not recorded. */
#define EVENT_NAME_CORE_PMU "core_pmu"

/* Each part is a slice of the name, and may be empty. */
struct event_name {
	struct cursor core_type; /* "cpu_core"; empty unless other types may have the same event */
	struct cursor event;	 /* "cycles", "sched:sched_switch" or "uncore_imc/cas_count/" */
	struct cursor modifiers; /* "P" */
};

struct event_name event_name_split(const char *name);

static inline bool event_name_parts_equal(struct cursor a, struct cursor b)
{
	return a.left == b.left && (!a.left || memcmp(a.at, b.at, a.left) == 0);
}
