/*
 * Merges several rings in order of time, and passes each record to a handler. The rings' memory is
 * borrowed. It belongs to one thread, except that another may call perf_merge_spill().
 *
 * The caller reads the clock, then drains up to that time, the horizon. If a record is older than
 * the horizon, whatever caused it, such as an mmap on another CPU, was already in a ring by then,
 * and so is delivered first.
 *
 * The kernel writes a LOST record only when a loss is over. The merge delivers it at the start of
 * the loss instead. A ring that it finds full is reported at once, with a count of 0, without
 * waiting for the kernel's record.
 */
#pragma once

#include <pthread.h>

#include "base/error.h"
#include "perf/decoder.h"
#include "perf/loan.h"

enum {
	PERF_SPILL_INTERVAL_MS = 2
};

/* The caller zeroes this, sets the handler, and adds its events. */
struct perf_merge {
	int (*take)(void *context, uint32_t ring, const struct perf_record *record,
		    struct error *error);
	void *context;
	struct perf_decoder decoder;
	uint64_t malformed; /* how many records could not be decoded */
	/* The rest is private to merge.c. */
	VECTOR(struct perf_source) sources;
	VECTOR(struct perf_heap_entry) heap; /* has room for every source */
	uint64_t horizon;
	uint8_t spare[PERF_RECORD_SIZE_MAX];
	struct perf_loan loan;
	/* Guards what follows, the rings, and changes to `decoder` and to the list of sources. */
	pthread_mutex_t lock;
	size_t spilled_bytes;
	uint64_t batches; /* how many the handler has been given since the last spill */
};

/* These do what the decoder's functions do, and are safe while another thread spills. */
int perf_merge_add_event(struct perf_merge *merge, const struct perf_event_attr *attr,
			 uint32_t *event);
int perf_merge_add_id(struct perf_merge *merge, uint32_t event, uint64_t id);

/*
 * `cpu` is given to records that have no CPU field. `event` is the only event that writes to the
 * ring, or PERF_ANY_EVENT. Rings are numbered from 0. Returns 0, -EINVAL or -ENOMEM.
 */
int perf_merge_add(struct perf_merge *merge, void *memory, size_t size, uint32_t cpu,
		   uint32_t event, uint32_t *ring);

/* Delivers every record up to `horizon`. Fails only when the handler does. */
int perf_merge_drain(struct perf_merge *merge, uint64_t horizon, struct error *error);

/*
 * Makes room in the rings while the draining thread is held up, by moving their records into at
 * most `bytes_max` of memory, from where they are delivered as usual. Call it about every
 * PERF_SPILL_INTERVAL_MS while that thread is at work. It does nothing for a thread that is working
 * at full speed and still falls behind, since no amount of memory would help that.
 */
void perf_merge_spill(struct perf_merge *merge, size_t bytes_max);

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

void perf_merge_deinit(struct perf_merge *merge);
