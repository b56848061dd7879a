/*
 * Takes the definitions of an event stream into a recording, each only once, and turns the ids of
 * the segment that is being read into the recording's. Symbols and lines go on to the symbolizer.
 * An importer may start the ids of its stacks at 1 again without a new segment.
 */
#pragma once

#include "base/id_map.h"
#include "recording/recording.h"

/* Zeroed but for the first two fields, it is ready. */
struct catalog {
	struct recording *recording;
	/* The recording has every definition already, so that ids only have to be translated. */
	bool again;
	uint32_t recorder; /* whose segment is being read */
	/* The recording's numbers, by the segment's ids. */
	VECTOR(uint32_t) modules;
	VECTOR(uint32_t) frames;
	VECTOR(uint32_t) stacks;  /* by id less `same_stacks` */
	uint32_t same_stacks;	  /* ids up to this need no mapping, like all in a first segment */
	VECTOR(uint32_t) sources; /* plus 1 */
	VECTOR(uint32_t) chain;	  /* the frames of the chain that is being defined */
	/* Places in the recording's lists, by interned string. */
	struct id_map info_places;
	struct id_map tally_places;
	struct id_map note_places;
	VECTOR(uint32_t) info_recorders;
};

void catalog_deinit(struct catalog *catalog);

/* Forgets the segment's ids. */
void catalog_restart(struct catalog *catalog);

/*
 * Takes any event that has no time. The texts of an info, a source, a note or a tally must be the
 * recording's own copies.
 */
int catalog_define(struct catalog *catalog, const struct event *event, struct error *error);
int catalog_define_chain(struct catalog *catalog, const struct event_chain *chain,
			 struct error *error);

/* The recording's number for one of the segment's stacks, or 0. */
static inline uint32_t catalog_stack(const struct catalog *catalog, uint32_t id)
{
	if (id <= catalog->same_stacks)
		return id;
	id -= catalog->same_stacks;
	return id < catalog->stacks.count ? catalog->stacks.items[id] : 0;
}

/* Rewrites the event's stack, if it has one, as the recording's. */
void catalog_translate_stack(const struct catalog *catalog, struct event *event);

/* The recording's index for one of the segment's sources, or RECORDING_NONE. */
uint32_t catalog_source(const struct catalog *catalog, uint32_t source);
