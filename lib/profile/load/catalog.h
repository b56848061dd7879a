/*
 * Takes an event stream's definitions into a profile, and turns each segment's own ids into the
 * profile's. Symbols and lines go on to the symbolizer.
 */
#pragma once

#include "base/id_map.h"
#include "profile/profile.h"
#include "symbol/symbolizer.h"

struct catalog {
	struct profile *profile;
	struct symbolizer *symbolizer;
	uint32_t recording; /* which one is being read, counting from 1 */
	/* From the segment's ids. */
	VECTOR(uint32_t) modules;
	VECTOR(uint32_t) frames;
	VECTOR(uint32_t) stacks;
	VECTOR(uint32_t) sources;
	uint32_t same_stacks; /* those up to this id keep it, and are not in `stacks` */
	struct hash_index module_index;
	/* Looking frames and stacks up is slow, and pointless until there is a second segment. */
	bool seeks_repeats;
	/* From interned strings to places in the profile. */
	struct id_map info_places;
	struct id_map tally_places;
	struct id_map note_places;
	VECTOR(uint32_t) info_recordings;
};

int catalog_init(struct catalog *catalog, struct profile *profile);
void catalog_deinit(struct catalog *catalog);

/* Forgets the segment's ids. */
int catalog_restart(struct catalog *catalog, struct error *error);

/* Takes an event that has no time. */
int catalog_define(struct catalog *catalog, const struct event *event, struct error *error);

/* The same, more quickly, for by far the most common of them. */
int catalog_define_stack(struct catalog *catalog, const struct event_stack *stack,
			 struct error *error);

/* Takes a run whole if its stacks can keep their ids. Gives 1 if it did, 0 if not, or -ENOMEM. */
int catalog_append_chain(struct catalog *catalog, const struct event_chain *run);

/* Each rewrites that id of the event, if it has one, as the profile's. */
void catalog_translate_stack(const struct catalog *catalog, struct event *event);
int catalog_translate_source(const struct catalog *catalog, struct event *event,
			     struct error *error);

/* The profile's number for one of the segment's sources, or PROFILE_NONE. */
uint32_t catalog_source(const struct catalog *catalog, uint32_t source);

/* Where a timed event keeps its stack, or NULL if it has none. */
uint32_t *event_stack_field(struct event *event);
