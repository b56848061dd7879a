/*
 * Refuses a zstd or gzip bomb before its contents are parsed. Parsing all that the budget allows
 * (base/budget.h) takes seconds, while unpacking it and throwing it away takes a small fraction of
 * that. So once a stream expands suspiciously, a scout unpacks its start again, and runs ahead.
 *
 * Zeroed, it has nothing to look at.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

enum {
	SCOUT_RANGE = 1 << 20 /* bytes of compressed data */
};

struct scout {
	struct buffer start; /* the caller puts the start of the compressed stream here */
	bool is_gzip;	     /* or else zstd */
	/* Only for zstd: how much input has been read when `start` is used up, less its size. */
	uint64_t overhead;
	uint64_t stored_max; /* the most that the input as stored can be by then */
};

/* Call it as the stream is unpacked. It gives -E2BIG if the budget is going to be exceeded. */
int scout_check(struct scout *scout, uint64_t packed, uint64_t unpacked, struct error *error);
void scout_deinit(struct scout *scout);
