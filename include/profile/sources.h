/* Which sampled events a query means, and what to call them. */
#pragma once

#include "base/buffer.h"
#include "profile/profile.h"

/* The name of the unit of imported weights, if it has one that is safe to print; or NULL. */
const char *source_label(const struct event_source *source);

/* Its name in the input, which says its type of core even where its event's name does not. */
const char *source_recorded_name(const struct profile *profile,
				 const struct profile_source *source);

/*
 * "cycles" also names "cycles:u", unless there is a plain "cycles" too. It names that event on
 * every type of core, and "cpu_atom/cycles/" names it on one.
 */
bool source_is_named(const struct profile *profile, const struct profile_source *source,
		     const char *name);

/* Appends the names of the sampled events, each once, with ", " between them. */
void sources_add_names(struct buffer *out, const struct profile *profile);

/* Whether their samples can be added up, given their periods. */
bool sources_convert(const struct event_source *a, const struct event_source *b);
bool sources_differ_in_rate(const struct event_source *a, const struct event_source *b);

/* Appends "cycles (events) of a.frec". */
void source_describe(struct buffer *out, const struct profile *profile,
		     const struct event_source *source);

/* The source whose samples carry this one's counts: its leader if it is a member, else itself. */
static inline uint32_t source_sampler(const struct profile_source *source)
{
	return source->is.use == SOURCE_MEMBER ? source->is.leader : source->is.id;
}
