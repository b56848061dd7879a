/*
 * Joins samples to their deferred call chains (`perf record --call-graph fp,defer`). Such a sample
 * has a cookie in place of its user frames. The kernel writes those in a record of their own when
 * the thread is about to return to user code, which may be after a long sleep. Capture needs all
 * records in order of time, so every record waits in a queue behind a sample that lacks its chain.
 *
 * Zeroed but for `decoder`, it is empty.
 */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "perf/decoder.h"

struct deferred {
	const struct perf_decoder *decoder;
	struct buffer queue;
	size_t head;	  /* where in `queue` the first record that is still waiting starts */
	uint32_t dropped; /* how many bytes came before `queue`, modulo 2^32 */
	/* Where these records are, counted as `dropped` is. */
	struct id_map chains; /* by thread and cookie */
	struct id_map execs;  /* by thread */
	uint64_t missing;     /* samples that went on without their chains */
};

/* If not, the record can go on at once. */
static inline bool deferred_must_queue(const struct deferred *deferred,
				       const struct perf_record *record)
{
	return deferred->head < deferred->queue.size ||
	       (record->type == PERF_RECORD_SAMPLE && record->sample.is_deferred);
}

/* Copies `bytes`, which `record` was decoded from. Gives 0 or -ENOMEM. */
int deferred_add(struct deferred *deferred, const struct perf_record *record, struct cursor bytes);

/*
 * Gives the next record, unless it must wait. It is good until the next call to either function.
 * Once the input has `ended`, nothing waits.
 */
bool deferred_next(struct deferred *deferred, bool ended, struct perf_record *record);

void deferred_deinit(struct deferred *deferred);
