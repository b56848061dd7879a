/*
 * Judges how long the outer frames of a thread's deep stacks can be expected to stay.
 *
 * A frame that is the same in two sightings was probably there in between. It was not if another
 * caller took its place for a while, and led to a stack that looks the same inside the copy. So
 * this watches the sightings that cut stacks were linked to, and remembers for each level how
 * quickly a frame has been seen to go and to come back.
 */
#pragma once

#include "lib/capture/sighting.h"

struct steady_level {
	struct unwind_frame frame;
	uint64_t since;	      /* when this place last changed while its callers did not */
	uint64_t previous_pc; /* of the frame that it replaced, under the same callers */
	/*
	 * Set once a frame has come back to this place, and otherwise 0. It is earlier than that
	 * moment by a multiple of the frame's absence.
	 */
	int64_t unsteady_at;
};

/* Zeroed is empty. */
struct steadiness {
	VECTOR(struct steady_level) levels; /* outermost first */
	uint32_t depth; /* of the latest sighting; the levels beyond are from earlier ones */
	uint64_t time;
};

/* Takes a sighting's levels outside its link. Keep to order of time. Returns 0 or -ENOMEM. */
int steadiness_see(struct steadiness *steadiness, const struct sighting *sighting);

/*
 * The longest time between two sightings over which `frame`, if both have it at `level`, is taken
 * to have stayed.
 */
uint64_t steadiness_patience(const struct steadiness *steadiness, uint32_t level,
			     const struct unwind_frame *frame);
