/*
 * Turns the locations of a pprof profile into frames, and its mappings into modules. A location
 * that has no function keeps its address and its mapping's build id, by which readers can name it.
 */
#pragma once

#include "base/id_map.h"
#include "lib/import/emitter.h"
#include "lib/import/pprof/message.h"

/* Set `message` and `emitter`, and zero the rest. */
struct pprof_locations {
	struct pprof_message *message;
	struct emitter *emitter;
	/* Each gives an index in the profile's list, by id. */
	struct id_map mappings;
	struct id_map functions;
	struct id_map locations;
	VECTOR(uint32_t) frames; /* by that index of a location; 0 until it is used */
	VECTOR(uint32_t) path;
	bool has_mangled_names;
	bool has_addresses; /* some frames are left for readers to name */
};

int pprof_locations_index(struct pprof_locations *locations, struct error *error);

/* Interns the sample's stack, and gives the name of its outermost function, which may be empty. */
int pprof_locations_stack(struct pprof_locations *locations, const Pprof__Sample *sample,
			  uint32_t *stack, struct span *outermost, struct error *error);

void pprof_locations_deinit(struct pprof_locations *locations);
