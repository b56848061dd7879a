/*
 * Merges rings by time, handing out each record while it is still in its ring.
 *
 * Read the clock, then drain up to that horizon. Whatever caused a record from before the horizon,
 * such as the mmap behind a sample on another CPU, was complete by then, and so comes first.
 *
 * The kernel reports a loss when it is over. The merge moves the report to the start of its span,
 * and reports a ring that it finds full even before the kernel does, with a count of 0.
 */
#pragma once

#include "base/error.h"
#include "perf/decoder.h"
#include "perf/ring.h"

struct perf_handler {
	int (*take)(void *context, uint32_t ring, const struct perf_record *record,
		    struct error *error);
	void *context;
};

struct perf_merge;

/* Borrows `decoder`. Gives NULL when memory runs out. */
struct perf_merge *perf_merge_create(const struct perf_decoder *decoder,
				     struct perf_handler handler);
void perf_merge_destroy(struct perf_merge *merge);
DEFINE_DESTROY_GUARD(perf_merge)

/*
 * `cpu` is for records that name none. `event` is the only one that writes to the ring, or
 * PERF_ANY_EVENT. Rings are numbered from 0. Gives 0, -EINVAL or -ENOMEM.
 */
int perf_merge_add(struct perf_merge *merge, void *memory, size_t size, uint32_t cpu,
		   uint32_t event, uint32_t *ring);

/* Hands out every record up to `horizon`. Fails only when the handler does. */
int perf_merge_drain(struct perf_merge *merge, uint64_t horizon, struct error *error);

/*
 * Call this after the last drain: a loss at the very end leaves no LOST record, so it is reported
 * here. `lost` is the sum of PERF_FORMAT_LOST over the events that write to the ring.
 *
 * `declined` is set to the number of records that were lost although the ring always had room, so
 * that a larger ring would not have helped. The kernel's source counts a loss only for a ring that
 * is full or paused. The other kind has been seen on one kernel, and its cause is not known.
 */
int perf_merge_settle(struct perf_merge *merge, uint32_t ring, uint64_t lost, uint64_t *declined,
		      struct error *error);

/* How many records could not be decoded. */
uint64_t perf_merge_malformed(const struct perf_merge *merge);
