/*
 * Recognises perf's generic events by their names, and finds the pairs of events that make a
 * well-known ratio, such as cycles per instruction. Raw and PMU-specific events are not recognised.
 */
#pragma once

#include "base/vector.h"
#include "event/event.h"

/* Whether the source is the generic event `name`, under any alias and with any modifier. */
bool meaning_is_event(const struct event_source *source, const char *name);

/* The length of the source's name without modifiers such as ":u". */
size_t meaning_stem_length(const struct event_source *source);

/* "user" or "kernel" if the source counts in only that mode, and otherwise NULL. */
const char *meaning_mode(const struct event_source *source);

/* The factor that converts a raw count to the unit that the source's `label` names. */
double meaning_scale(const struct event_source *source);

struct ratio_kind {
	const char *key; /* in JSON and in metric names */
	const char *title;
	const char *numerator;
	const char *denominator;
	bool is_share; /* it is a part of a whole, and is shown as a percentage */
};

struct ratio {
	const struct ratio_kind *kind;
	uint32_t numerator; /* the ids of the two sources */
	uint32_t denominator;
};

struct ratio_list {
	VECTOR(struct ratio) ratios;
};

struct source_list {
	VECTOR(struct event_source) sources;
};

/*
 * Adds every ratio whose two events are among `candidates` and count in the same mode: user, kernel
 * or both. It prefers two events of one group, since those were counted at the same time. Gives 0
 * or -ENOMEM.
 */
MUST_CHECK int ratios_find(struct ratio_list *list, const struct source_list *candidates);
