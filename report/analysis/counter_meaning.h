/* What a source is, going by its name, and which pairs of sources make a ratio worth showing. */
#pragma once

#include "base/vector.h"
#include "event/event.h"

/* Whether it is the generic event `name`, under any spelling and with any modifier. */
bool meaning_is(const struct event_source *source, const char *name);

/* The length of its name without modifiers. */
size_t meaning_stem_length(const struct event_source *source);

/* "user" or "kernel" if it has only that mode; else NULL. */
const char *meaning_mode(const struct event_source *source);

/* What a count is multiplied by to be in the source's label. */
double meaning_scale(const struct event_source *source);

struct ratio_kind {
	const char *key; /* in JSON and in metric names */
	const char *title;
	const char *numerator;
	const char *denominator;
	bool is_rate; /* a share, best read as a percentage */
};

struct ratio {
	const struct ratio_kind *kind;
	uint32_t numerator; /* ids */
	uint32_t denominator;
};

struct ratio_list {
	VECTOR(struct ratio) ratios;
};

struct source_list {
	VECTOR(struct event_source) sources;
};

/*
 * Adds each ratio once for each mode that has both of its parts among `candidates`, which come from
 * one group where they can. Gives 0 or -ENOMEM.
 */
MUST_CHECK int ratios_find(struct ratio_list *list, const struct source_list *candidates);
