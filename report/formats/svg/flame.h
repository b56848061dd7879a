/*
 * A flame graph as plain boxes, ready to draw. It knows nothing of recordings: layout.h fills
 * it from a call tree. Names and sentences are borrowed, and are made harmless as they are drawn.
 */
#pragma once

#include <stdio.h>

#include "profile/warnings.h"
#include "report/flame_style.h"

enum {
	FLAME_MARGIN = 10 /* pixels */
};

/* What a box stands for. The default palette gives each a colour and a place in the legend. */
enum flame_kind {
	FLAME_PROGRAM,
	FLAME_LIBRARY,
	FLAME_KERNEL,
	FLAME_JIT,
	FLAME_PYTHON,
	FLAME_INLINED,
	FLAME_CODE, /* from no known module */
	FLAME_SLEEPING,
	FLAME_UNINTERRUPTIBLE,
	FLAME_RUNNABLE,
	FLAME_OTHER_WAIT,
	FLAME_MISSING, /* [truncated], [no stack] */
	FLAME_THREAD,
	FLAME_STRUCTURE, /* the root, and the line between a wait and its waker */
	FLAME_KIND_COUNT,
};

struct flame_box {
	const char *name;
	const char *module; /* or NULL */
	enum flame_kind kind;
	uint32_t depth;
	uint64_t start; /* the weight to its left */
	uint64_t weight;
	uint64_t self;
	/* In a comparison, where `weight` is the two sides together. */
	uint64_t before;
	const char *verdict;
	bool significant;
	bool on_both_sides; /* its function is, whatever the callers */
};

/* It owns only its boxes, which come first so that AUTO_VECTOR releases them. */
struct flame {
	/* The root comes first, and each box before its children, from left to right. */
	VECTOR(struct flame_box) boxes;
	struct flame_style style;
	const struct profile_warnings *warnings;
	uint64_t scale;	   /* if over 1, a weight of this much is one unit */
	bool microseconds; /* weights are shown as durations, with no count name */
	bool compares;	   /* it shows a comparison */
	bool omitted;	   /* some boxes were too narrow to keep */
};

/* The depth of its deepest box. */
uint32_t flame_depth(const struct flame *flame);

/* Writes a whole SVG document. The root's weight must not be 0. Gives 0 or -ENOMEM. */
MUST_CHECK int flame_draw(const struct flame *flame, FILE *out);
