#include "lib/perf/backlog.h"

#include "base/cleanup.h"

#define WORD sizeof(uint64_t)

enum {
	/* With less room than this, a ring may have lost even a record as small as a switch. */
	NEARLY_FULL = 64,
	/* Small records are taken in batches, since each batch costs the writer a cache miss. */
	BATCH_BYTES = 4096,
	SPILL_BYTES = 256 << 10,
	/* A ring is spilled from a third full, which is soon after it has woken its reader. */
	SPILL_DIVISOR = 3,
	/* A sample of this size or more is worth decoding, to see how much of it is unused. */
	LARGE_SAMPLE = 2048,
	PREVIEW_BYTES = 64,
	PREFETCH_SAMPLE_BYTES = 1280, /* a chain, registers and the innermost frames */
	PREFETCH_BYTES = 256,
};

/* It is filled until it holds BATCH_BYTES or SPILL_BYTES, and has room for one record more. */
struct backlog_block {
	struct backlog_block *next;
	size_t size;
	uint8_t bytes[];
};

#define BLOCK_MEMORY(goal) (sizeof(struct backlog_block) + (goal) + PERF_RECORD_SIZE_MAX)

static struct backlog_block *create_block(size_t goal)
{
	struct backlog_block *block = malloc(BLOCK_MEMORY(goal));
	if (block)
		*block = (struct backlog_block){0};
	return block;
}

int backlog_init(struct backlog *backlog, void *memory, size_t size, uint32_t event)
{
	*backlog = (struct backlog){.event = event};
	TRY(perf_ring_init(&backlog->ring, memory, size));
	backlog->batch = create_block(BATCH_BYTES);
	return backlog->batch ? 0 : -ENOMEM;
}

static struct backlog_block *take_spilled(struct backlog *backlog)
{
	struct backlog_block *block = backlog->first_spilled;
	backlog->first_spilled = TAKE(block->next);
	if (!backlog->first_spilled)
		backlog->last_spilled = NULL;
	backlog->spilled_bytes -= BLOCK_MEMORY(SPILL_BYTES);
	return block;
}

void backlog_deinit(struct backlog *backlog)
{
	while (backlog->first_spilled)
		free(take_spilled(backlog));
	free(backlog->unspilled);
	free(backlog->batch);
}

/* Sees what the kernel has written. */
static void refresh(struct backlog *backlog)
{
	struct perf_ring *ring = &backlog->ring;
	perf_ring_refresh(ring);
	uint64_t used = ring->head - ring->tail;
	backlog->was_nearly_full |= used + PERF_RECORD_SIZE_MAX + NEARLY_FULL > ring->size;
	if (used + NEARLY_FULL > ring->size)
		backlog->full_at = ring->head;
}

static bool is_large_sample(struct perf_event_header header)
{
	return header.type == PERF_RECORD_SAMPLE && header.size >= LARGE_SAMPLE;
}

/*
 * Copies the sample at the tail, less the unused part of any stack copy. With a `loan`, that gets
 * the used part too, unless the sample wraps around the ring. Returns the sample's new size.
 */
static size_t copy_large(const struct backlog *backlog, const struct perf_decoder *decoder,
			 struct perf_event_header header, uint8_t *to, struct perf_loan *loan)
{
	const uint8_t *from = perf_ring_record(&backlog->ring, header.size, to);
	struct perf_record record;
	uint64_t room = 0;
	if (perf_decode(decoder, backlog->event, from, header.size, &record) && record.sample.stack)
		memcpy(&room, record.sample.stack - WORD, WORD);
	if (!room || room % WORD || (record.sample.stack - from) % WORD) {
		memmove(to, from, header.size);
		return header.size;
	}
	/* The stack copy follows a word that gives its room, and a room of 0 would mean no copy. */
	size_t start = (size_t)(record.sample.stack - from);
	uint64_t used = record.sample.stack_size;
	if (loan && from != to) {
		loan->stack = record.sample.stack;
		loan->size = used;
		atomic_store_explicit(&loan->is_recalled, false, memory_order_relaxed);
		used = 0;
	}
	uint64_t kept = MAX((used + WORD - 1) / WORD * WORD, WORD);
	memmove(to, from, start + kept);
	memmove(to + start + kept, from + start + room, header.size - start - room);
	memcpy(to + start - WORD, &kept, WORD);
	memcpy(to + start + kept, &used, WORD);
	header.size -= (uint16_t)(room - kept);
	memcpy(to, &header, sizeof(header));
	return header.size;
}

/* Copies the other records at the tail, until they reach `goal` bytes. Returns their size. */
static size_t copy_run(const struct perf_ring *ring, size_t goal, uint8_t *to)
{
	struct perf_ring ahead = *ring;
	struct perf_event_header header;
	while (ahead.tail - ring->tail < goal && perf_ring_peek(&ahead, &header) && header.size &&
	       !is_large_sample(header)) {
		/* Another CPU wrote what comes next, so it is not in our cache. */
		perf_ring_prefetch(&ahead, header.size + PREFETCH_BYTES);
		ahead.tail += header.size;
	}
	size_t size = ahead.tail - ring->tail;
	memmove(to, perf_ring_record(ring, size, to), size);
	return size;
}

static void release(struct backlog *backlog, uint64_t size)
{
	refresh(backlog); /* the last chance to notice that the ring was full */
	backlog->ring.tail += size;
	perf_ring_release(&backlog->ring);
}

static void end_loan(struct backlog *backlog)
{
	if (TAKE(backlog->loan))
		release(backlog, backlog->lent_size);
}

static void recall_loan(struct backlog *backlog)
{
	struct perf_loan *loan = backlog->loan;
	if (!loan)
		return;
	memcpy(loan->saved, loan->stack, loan->size);
	atomic_exchange(&loan->is_recalled, true);
	end_loan(backlog);
}

/* Returns the sample's new size. */
static size_t move_large(struct backlog *backlog, const struct perf_decoder *decoder,
			 struct perf_event_header header, uint8_t *to)
{
	size_t size = copy_large(backlog, decoder, header, to, NULL);
	release(backlog, header.size);
	return size;
}

static size_t move_run(struct backlog *backlog, size_t goal, uint8_t *to)
{
	size_t size = copy_run(&backlog->ring, goal, to);
	release(backlog, size);
	return size;
}

/* Reads the next record's header, or returns false if there is none. */
static bool peek(struct backlog *backlog, struct perf_event_header *header)
{
	refresh(backlog);
	if (!perf_ring_peek(&backlog->ring, header))
		return false;
	if (unlikely(!header->size)) {
		/* There is no telling where the next record starts. */
		backlog->malformed++;
		release(backlog, backlog->ring.head - backlog->ring.tail);
	}
	return header->size;
}

static size_t preview(const struct perf_ring *ring, size_t size, uint8_t *to)
{
	/*
	 * The next record is most likely a sample of the same size, and can be loaded while this
	 * one is handled. Decoding reads its start, and its last word, which says how much was
	 * copied.
	 */
	perf_ring_prefetch(ring, 2 * size - WORD);
	for (uint32_t at = 0; at < PREFETCH_SAMPLE_BYTES; at += CACHE_LINE)
		perf_ring_prefetch(ring, size + at);
	memmove(to, perf_ring_record(ring, PREVIEW_BYTES, to), PREVIEW_BYTES);
	return PREVIEW_BYTES;
}

bool backlog_refill(struct backlog *backlog)
{
	struct backlog_block *block = backlog->batch;
	struct perf_event_header header;
	backlog->is_preview = false;
	end_loan(backlog);
	free(TAKE(backlog->unspilled));
	if (backlog->first_spilled) {
		block = backlog->unspilled = take_spilled(backlog);
	} else if (peek(backlog, &header)) {
		backlog->is_preview = is_large_sample(header);
		block->size = backlog->is_preview
				      ? preview(&backlog->ring, header.size, block->bytes)
				      : move_run(backlog, BATCH_BYTES, block->bytes);
	} else {
		block->size = 0;
	}
	backlog->next = block->bytes;
	backlog->end = block->bytes + block->size;
	return block->size > 0;
}

void backlog_fetch(struct backlog *backlog, const struct perf_decoder *decoder,
		   uint8_t spare[PERF_RECORD_SIZE_MAX], struct perf_loan *loan)
{
	/* If anything has been spilled since the preview, it begins with that sample. */
	if (backlog->first_spilled) {
		backlog_refill(backlog);
		return;
	}
	struct perf_event_header header;
	memcpy(&header, backlog->next, sizeof(header));
	backlog->is_preview = false;
	backlog->next = spare;
	backlog->end = spare + copy_large(backlog, decoder, header, spare, loan);
	backlog->loan = loan;
	backlog->lent_size = header.size;
	if (!loan->stack)
		end_loan(backlog);
}

bool backlog_take_overflow(struct backlog *backlog)
{
	if (!backlog->full_at || backlog->full_at != backlog->ring.tail)
		return false;
	backlog->full_at = 0;
	return true;
}

bool backlog_is_filling(struct backlog *backlog)
{
	struct perf_ring *ring = &backlog->ring;
	refresh(backlog);
	return ring->head - ring->tail > ring->size / SPILL_DIVISOR;
}

/* Moves records from the ring until the block is full. Says whether there were any. */
static bool fill(struct backlog *backlog, const struct perf_decoder *decoder,
		 struct backlog_block *block)
{
	size_t before = block->size;
	for (struct perf_event_header header;
	     block->size < SPILL_BYTES && peek(backlog, &header);) {
		uint8_t *to = block->bytes + block->size;
		block->size += is_large_sample(header)
				       ? move_large(backlog, decoder, header, to)
				       : move_run(backlog, SPILL_BYTES - block->size, to);
	}
	return block->size > before;
}

bool backlog_spill(struct backlog *backlog, const struct perf_decoder *decoder, size_t allowed)
{
	recall_loan(backlog);
	struct backlog_block *last = backlog->last_spilled;
	if (last && last->size < SPILL_BYTES)
		return fill(backlog, decoder, last);
	AUTO_FREE struct backlog_block *block =
		allowed >= BLOCK_MEMORY(SPILL_BYTES) ? create_block(SPILL_BYTES) : NULL;
	if (!block || !fill(backlog, decoder, block))
		return false;
	*(last ? &last->next : &backlog->first_spilled) = block;
	backlog->last_spilled = TAKE(block);
	backlog->spilled_bytes += BLOCK_MEMORY(SPILL_BYTES);
	return true;
}
