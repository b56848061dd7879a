/*
 * The frames of one stack, gathered as text gives them: innermost first, with a line for each
 * inlined function. Those become one frame with the function that holds them, and keep their source
 * lines. Set `emitter`, and zero the rest.
 */
#pragma once

#include "lib/import/emitter.h"

struct frame_list {
	struct emitter *emitter;
	VECTOR(uint32_t) frames;	   /* the finished ones */
	VECTOR(struct emitter_level) nest; /* the levels of the frame that is being read */
	uint64_t nest_address;		   /* 0 if it is unknown */
	bool awaits_holder;		   /* the last of those levels was inlined */
};

static inline void frame_list_clear(struct frame_list *list)
{
	list->frames.count = list->nest.count = 0;
}

static inline size_t frame_list_count(const struct frame_list *list)
{
	return list->frames.count + (list->nest.count > 0);
}

/* `address` is 0 if the text has none. */
int frame_list_add(struct frame_list *list, uint32_t frame, uint64_t address, bool inlined,
		   struct error *error);

/* Gives the latest frame its source line, if `place` has the form "file:line". */
int frame_list_set_source(struct frame_list *list, struct span place, bool inlined);

/* Finishes the frame that is being read. After it, `frames` holds them all. */
int frame_list_flush(struct frame_list *list, struct error *error);

void frame_list_deinit(struct frame_list *list);
