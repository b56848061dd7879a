/*
 * The chains of frames that one thread has lately been seen in, as a tree of calls. For a sample
 * that was read too late, it answers two questions: who called this frame when it was last seen,
 * and which outer frames have surely stayed all along? It makes no reads of its own.
 */
#pragma once

#include "base/hash_index.h"
#include "lib/python/reading.h"

/* A frame, under one chain of callers. Ids count from 1. */
struct call {
	uint64_t frame;
	uint64_t code;
	uint64_t anchor;
	uint64_t call_site; /* the caller's instruction */
	uint32_t caller;
	uint32_t depth; /* 0 for the outermost */
	uint32_t older; /* the one that had its frame and its code before */

	/* Its latest stay: the readings in a row that had it, by their numbers and their times. */
	uint32_t first_seen;
	uint32_t last_seen;
	uint64_t first_seen_at;
	uint64_t last_seen_at;
	uint32_t matches; /* how many of them found the thread where a sample had it running */
	/* Until these readings, it is known to come and go quickly... */
	uint32_t flickers_until;
	/* ...and to take turns with a call that a sample cannot tell from it. */
	uint32_t has_twin_until;
};

/* Zeroed is empty. */
struct history {
	VECTOR(struct call) calls;
	struct hash_index index;
	struct id_map by_frame;	    /* the latest call with a frame and a code */
	struct id_map by_neighbour; /* the same, by the frame of its caller or its callee */
	VECTOR(uint32_t) path;	    /* the calls of the latest reading, outermost first */
	uint32_t readings;
	uint32_t matched; /* the latest reading that history_count_match() has counted */
	uint64_t time;
	uint64_t previous_time;
};

/* Begins the next reading, with an empty path. */
void history_begin(struct history *history, uint64_t time);

/* Lengthens the path to the first `count` of that reading's frames. Returns 0 or -ENOMEM. */
MUST_CHECK int history_extend(struct history *history, const struct read_frame *frames,
			      uint32_t count);

static inline struct call *history_call(const struct history *history, uint32_t id)
{
	return &history->calls.items[id - 1];
}

/* Whether the latest reading has the call. */
static inline bool history_has(const struct history *history, uint32_t id)
{
	return history_call(history, id)->last_seen == history->readings;
}

/* What a sample knows of a call. Its anchor is from `anchors_start` up to `anchors_end`. */
struct call_query {
	uint64_t frame;
	uint64_t code;
	uint64_t anchors_start;
	uint64_t anchors_end;
};

/* The latest call that fits, or 0. */
uint32_t history_find(const struct history *history, struct call_query query);

/*
 * The same for a sample in the middle of a call or a return, which has the frame of the caller and
 * the code of the callee, or the reverse. It gives the call that has the code.
 */
uint32_t history_find_neighbour(const struct history *history, struct call_query query);

bool history_has_twin(const struct history *history, uint32_t id);

/* Says that a sample of the running thread was in this call, which the latest reading has. */
void history_count_match(struct history *history, uint32_t id);

/* Says that a sample has shown the calls of the path from `depth` on to have been away. */
void history_note_absence(struct history *history, uint32_t depth);

/* How many calls of the path can be taken to have stayed since the reading before. */
uint32_t history_steady_depth(const struct history *history);

/* Whether the call and the first `depth` calls of the path agree, as far as both go. */
bool history_agrees(const struct history *history, uint32_t id, uint32_t depth);

void history_deinit(struct history *history);
