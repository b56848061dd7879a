/*
 * Reads a thread's chain of frames while the thread runs on. A copy can be torn: its outer frames
 * from before a return, and its inner ones from after the next call. So it must be confirmed, by a
 * sample of the same moment or by a second copy.
 */
#pragma once

#include "lib/python/blocks.h"
#include "python/python.h"

enum {
	READING_DEPTH_MAX = 4096
};

struct read_frame {
	uint64_t address;
	uint64_t code;
	/* Tells its activation: an address in that C frame, or with STYLE_ONE_EACH `address`. */
	uint64_t anchor;
	/* The address of its current instruction, or with STYLE_ONE_EACH the offset. */
	uint64_t instruction;
};

typedef VECTOR(struct read_frame) frame_list;

/* Zeroed is empty. */
struct reading {
	uint64_t state;
	uint64_t time; /* when the copy began; 0 if the chain could not be read */
	uint64_t duration;
	frame_list frames;  /* outermost first */
	uint32_t confirmed; /* how many of them; the last one's instruction may have moved on */
	bool is_cut;	    /* the chain goes on beyond READING_DEPTH_MAX frames */
	bool lacks_inner_frames; /* its owner has dropped them */
	uint64_t in_c_stack;	 /* an address in the C frame of its innermost activation, or 0 */
	block_list blocks;
};

/* Scratch space. Zeroed is ready. */
struct frame_reader {
	struct blocks blocks;
	frame_list second;
};

/* Replaces `reading` with the frames of the PyThreadState at `state`. Returns 0 or -ENOMEM. */
MUST_CHECK int reading_take(struct reading *reading, struct frame_reader *reader,
			    struct python_target *target, uint64_t state);

/* Copies the chain again, and sets `confirmed` to what both have. Returns 0 or -ENOMEM. */
MUST_CHECK int reading_confirm(struct reading *reading, struct frame_reader *reader,
			       struct python_target *target);

/*
 * If the chain is cut inside an activation, the frames of that one have an anchor of 0. This gives
 * them the sample's activation that comes next.
 */
void reading_anchor_cut(struct reading *reading, const struct python_sample *sample);

void python_reading_deinit(struct reading *reading);
void frame_reader_deinit(struct frame_reader *reader);
