/*
 * The frames of `perf script` text, named as stackcollapse-perf.pl names them. Each distinct line
 * is taken apart once. Set `emitter` and `addresses`, and zero the rest.
 */
#pragma once

#include "lib/import/text/emitter.h"

/* A run of `frames`, innermost first: a JIT compiler's "outer->inner" is more than one. */
struct script_place {
	uint32_t first;
	uint32_t count;
	bool enters_interrupt;
};

struct script_frames {
	struct emitter *emitter;
	bool addresses; /* keep those of frames with no name */
	struct {
		struct string_pool texts;
		VECTOR(struct script_place) places;
	} known[2]; /* Java's names are tidied further */
	VECTOR(uint32_t) frames;
	struct buffer name;
};

/* `text` is what follows the address. The place is good until the next call. */
int script_frames_find(struct script_frames *frames, struct span text, uint64_t address, bool java,
		       struct script_place *place, struct error *error);

void script_frames_deinit(struct script_frames *frames);
