/*
 * The frames of `perf script` text, named as stackcollapse-perf.pl names them. Each distinct line
 * is taken apart once. Set `emitter` and `addresses`, and zero the rest.
 */
#pragma once

#include "lib/import/emitter.h"

enum place_role {
	PLACE_PLAIN,
	PLACE_INLINED,
	PLACE_UNKNOWN, /* it has neither a name nor a module */
	PLACE_INTERRUPT_ENTRY,
};

/*
 * The frames of one line, as a span of `frames`, innermost first. There are several where a JIT
 * compiler names inlined code as "outer->inner".
 */
struct script_place {
	uint32_t first;
	uint32_t count;
	enum place_role role;
};

struct script_frames {
	struct emitter *emitter;
	bool addresses; /* keep the addresses of frames that have no name */
	struct {
		struct string_pool texts;
		VECTOR(struct script_place) places;
	} known[2]; /* the second is for Java threads, whose names are tidied differently */
	VECTOR(uint32_t) frames;
	struct buffer name;
};

/* `text` is what follows the address. The place is good until the next call. */
int script_frames_find(struct script_frames *frames, struct span text, uint64_t address, bool java,
		       struct script_place *place, struct error *error);

void script_frames_deinit(struct script_frames *frames);
