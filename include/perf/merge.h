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
 * After the last drain, reports what the ring lost with no record to say so. `lost` is the sum of
 * PERF_FORMAT_LOST over the events that write to it.
 */
int perf_merge_settle(struct perf_merge *merge, uint32_t ring, uint64_t lost, struct error *error);

/*
 * How many of the losses that settling found were in rings that always had room. The kernel drops
 * samples for reasons of its own too, such as that the one before took longer than a period.
 */
uint64_t perf_merge_declined(const struct perf_merge *merge);

/* How many records could not be decoded. */
uint64_t perf_merge_malformed(const struct perf_merge *merge);
