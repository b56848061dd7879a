/*
 * A track is what one thread did, in order of time: a list of pieces that meet end to end, each
 * with one state and one stack. A stack is a node of a call tree.
 *
 * A track that grows too long is coarsened. Short pieces in a row then become a block, which is no
 * longer than the track's grain. A block has one piece for each of its stacks, with the sum of that
 * stack's times and samples. So the sums stay exact, and only the order within the block is lost.
 * If that is not enough, a block's briefest stacks are folded into a caller that they share.
 *
 * No block and no piece with samples crosses from one bucket of the time axis to the next, as long
 * as the grain is no longer than a bucket. The sums for any range of buckets are then exact too.
 */
#pragma once

#include "report/analysis/time_series.h"
#include "tree/tree.h"

/* A piece's `stack`. The page's tracks.js has the same numbers. */
enum {
	TRACK_GAP,	 /* nothing is known, or the filters left it out */
	TRACK_STACKLESS, /* only the state is known */
	TRACK_NODES,	 /* plus a node of the tree */
};

enum piece_order {
	PIECE_EXACT,
	PIECE_OPENS_BLOCK,
	PIECE_IN_BLOCK,
	PIECE_PENDING, /* a gap that track_fill_pending() will replace */
};

struct piece {
	uint64_t length;
	uint64_t samples;
	uint32_t stack;
	enum task_state state : 8; /* TASK_UNKNOWN for a gap */
	enum piece_order order : 8;
	bool folded; /* it stands for several stacks that begin with `stack` */
};

/* In a block, a stack is folded if it has less than this part of the grain. */
#define TRACK_FOLDED_PART 16

typedef VECTOR(struct piece) piece_list;

/* What all the tracks of a chart share. Set the first two fields and zero the rest. */
struct track_context {
	const struct time_axis *axis;
	const struct profile_tree *tree;
	piece_list scratch;
	piece_list callers;
};

/* Zeroed is empty. Its times count from the start of the axis. */
struct track {
	piece_list pieces;
	uint64_t end;
	uint64_t grain; /* 0 if it was never coarsened */
	bool folds;
	size_t settled; /* the pieces before this one are as coarse as the grain makes them */
	uint64_t settled_end;
};

/* All the functions below that give an int give 0 or -ENOMEM. */

/* Adds a piece at the end, or makes the last one longer. */
MUST_CHECK int track_add(struct track *track, const struct track_context *context,
			 struct piece piece);

/* Replaces the last pending piece with `count` pieces that are as long as it together. */
MUST_CHECK int track_fill_pending(struct track *track, struct track_context *context,
				  const struct piece *pieces, size_t count);

/* Moves on to the next coarser setting. Gives false if there is none. */
bool track_raise_grain(struct track *track, const struct time_axis *axis);

/* Makes the pieces as coarse as the track's setting asks, and frees the memory that this saves. */
MUST_CHECK int track_coarsen(struct track *track, struct track_context *context);

void track_context_deinit(struct track_context *context);
