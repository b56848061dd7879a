/*
 * perf's generic event names, which mean the same on every machine, and node_exporter's metric for
 * each of them that it has.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* As in perf_event_attr. */
struct generic_event {
	uint32_t type;
	uint64_t config;
};

/* Looks up an event by its name or alias, ignoring case. The name must have no modifiers. */
bool generic_event_find(const char *name, size_t length, struct generic_event *event);

struct generic_name {
	char text[40];
};

/* Gives the usual name of the event at `index`. Returns false past the last event. */
bool generic_event_name(size_t index, struct generic_name *name);

static inline bool generic_event_equal(struct generic_event a, struct generic_event b)
{
	return a.type == b.type && a.config == b.config;
}

struct exported_event {
	const char *name;
	const char *metric; /* without "node_perf_" and "_total" */
	/* It forms a ratio with the event before it, so they are counted together. */
	bool joins_group;
};

/* All that node_exporter's perf collector counts. It ends with a NULL name. */
extern const struct exported_event exported_events[];
