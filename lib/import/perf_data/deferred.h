/*
 * Joins samples to their deferred call chains (`perf record --call-graph fp,defer`). Such a sample
 * has a cookie in place of its user frames. The kernel writes those in a record of their own when
 * the thread is about to return to user code, which may be after a long sleep. Capture needs all
 * records in order of time, so every record waits in a queue behind a sample that lacks its chain.
 * The kernel writes the chain only once, so a sample on the rest of the way out follows its chain.
 *
 * Zeroed but for `decoder`, it is empty.
 */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/error.h"
#include "base/id_map.h"
#include "perf/decoder.h"

/* A copy of the last chain of a live thread that left the queue. */
struct past_chain {
	uint32_t tid;
	uint64_t cookie;
	struct buffer words;
};

struct deferred {
	const struct perf_decoder *decoder;
	struct buffer queue;
	size_t head;	  /* where in `queue` the first record that is still waiting starts */
	uint32_t dropped; /* how many bytes came before `queue`, modulo 2^32 */
	/* Where these records are, counted as `dropped` is. */
	struct id_map chains;	   /* by thread and cookie */
	struct id_map execs;	   /* each thread's latest */
	struct id_map chain_execs; /* the exec that came before each chain */
	VECTOR(struct past_chain) past;
	struct id_map past_of_thread; /* indexes into `past` */
	uint64_t missing;	      /* samples that went on without their chains */
};

/* If not, the record can go on at once. */
static inline bool deferred_must_queue(const struct deferred *deferred,
				       const struct perf_record *record)
{
	return deferred->head < deferred->queue.size ||
	       record->type == PERF_RECORD_DEFERRED_CHAIN ||
	       (record->type == PERF_RECORD_EXIT && deferred->past.count) ||
	       (record->type == PERF_RECORD_SAMPLE && record->sample.is_deferred);
}

/* Copies `bytes`, which `record` was decoded from. Gives 0 or -ENOMEM. */
int deferred_add(struct deferred *deferred, const struct perf_record *record, struct cursor bytes);

typedef int deferred_take_fn(void *context, struct perf_record *record, struct error *error);

/* Hands `take` the records before the first that must wait. None waits after the input `ended`. */
int deferred_drain(struct deferred *deferred, bool ended, deferred_take_fn *take, void *context,
		   struct error *error);

void deferred_deinit(struct deferred *deferred);
