/*
 * The records that have been taken out of one ring and not yet handled.
 *
 * The kernel cannot write past a record that is still in use, and handling one may take long, as
 * when it needs a large file from a slow disk. So the reader copies out a small batch at a time,
 * and while it is held up, another thread may spill what the ring holds into a queue of blocks.
 * That leaves behind the unused part of a sample's stack copy, which is usually most of it.
 *
 * A sample with a stack copy is only previewed at first, and is copied when its turn comes. All
 * rings can then use one buffer for that, which stays in the CPU's cache. The stack copy itself is
 * only lent (see perf/loan.h), until the next refill or spill.
 *
 * The caller keeps the two threads from calling these functions at the same time.
 */
#pragma once

#include "perf/decoder.h"
#include "perf/loan.h"

struct backlog_block;

struct backlog {
	/* The batch in hand. Spilling leaves it alone, so the reader may use it at any time. */
	const uint8_t *next; /* a record, unless it equals `end` */
	const uint8_t *end;
	bool is_preview; /* `next` is only the start of a sample, up to its time and id */
	/* The rest is shared with the thread that spills. */
	uint32_t event;	      /* the only one that writes to the ring, or PERF_ANY_EVENT */
	size_t spilled_bytes; /* the memory that the queue takes */
	uint64_t malformed;   /* how often the start of the next record could not be found */
	bool was_nearly_full; /* the largest record might not have fitted in the ring */
	/* These are private to backlog.c. */
	struct perf_ring ring;
	uint64_t full_at; /* the head at which the ring was last found full; 0 once reported */
	struct perf_loan *loan; /* if the record at the tail is lent... */
	uint16_t lent_size;	/* ...and its size */
	struct backlog_block *batch;
	struct backlog_block *unspilled; /* the block in hand, if that came from the queue */
	struct backlog_block *first_spilled;
	struct backlog_block *last_spilled;
};

/* `memory` is as for perf_ring_init(). Returns 0, -EINVAL or -ENOMEM. */
int backlog_init(struct backlog *backlog, void *memory, size_t size, uint32_t event);
void backlog_deinit(struct backlog *backlog);

/* Replaces the batch in hand with the next records. Returns false if there are none. */
bool backlog_refill(struct backlog *backlog);

/*
 * Replaces a preview with the whole record, which may be put in `spare`. Its size may change. If
 * this sets `loan->stack`, the record has only one word of its stack copy.
 */
void backlog_fetch(struct backlog *backlog, const struct perf_decoder *decoder,
		   uint8_t spare[PERF_RECORD_SIZE_MAX], struct perf_loan *loan);

/* After a refill that found nothing: whether the ring was full when it took its last record. */
bool backlog_take_overflow(struct backlog *backlog);

/* Whether the ring holds enough that it should be spilled. */
bool backlog_is_filling(struct backlog *backlog);

/*
 * Moves up to one block of records to the queue, which may grow by `allowed` bytes. Returns false
 * if it moved none.
 */
bool backlog_spill(struct backlog *backlog, const struct perf_decoder *decoder, size_t allowed);
