/*
 * Puts records in order of time. perf empties each ring in turn, and calls that a round. Once a
 * round has ended, nothing to come is older than the latest record of the round before, so only two
 * rounds are ever held. Zeroed is empty.
 */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/error.h"
#include "base/vector.h"

struct held_record {
	uint64_t time;
	uint64_t round;
	uint32_t offset;
	uint16_t size;
};

struct rounds {
	int (*take)(void *context, struct cursor record, struct error *error);
	void *context;
	VECTOR(struct held_record) held;
	struct buffer bytes[2]; /* by the parity of the round */
	uint64_t round;
	uint64_t latest;
	uint64_t safe_until;
	bool overflowed; /* a round was too large, and was ended early */
};

/* The bytes of the round that is under way. */
static inline size_t rounds_size(const struct rounds *rounds)
{
	return rounds->bytes[rounds->round % 2].size;
}

/* Copies the record. Those with equal times keep their order. */
int rounds_add(struct rounds *rounds, uint64_t time, struct cursor record, struct error *error);
int rounds_end_round(struct rounds *rounds, struct error *error);
int rounds_finish(struct rounds *rounds, struct error *error);
void rounds_deinit(struct rounds *rounds);
