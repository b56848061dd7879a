#include "perf/merge.h"

enum {
	/* With less room than this, a ring may have turned away even a switch record. */
	NEARLY_FULL = 64,
	/* Each release costs the writing CPU a cache miss, so records share one. */
	RELEASE_BYTES_MIN = 4096,
	RELEASES_IN_A_RING = 32,
	PREFETCH_BYTES = 256,
	PREFETCH_SAMPLE_BYTES = 1280, /* a chain, registers and the innermost frames */
};

struct lane {
	struct perf_ring ring;
	uint32_t cpu;
	uint32_t event;
	uint64_t released;
	/* The record at the tail. */
	uint32_t next_size;
	uint32_t next_event;
	/* For the span of a loss. */
	uint64_t last_time;  /* of the last record handed out */
	uint64_t free_since; /* when the ring surely had room after it; 0 if not yet known */
	uint64_t full_at;    /* the head at which it was last found full; 0 once reported */
	uint64_t lost;
	bool was_crowded; /* the largest record might not have fitted */
};

struct heap_entry {
	uint64_t time;
	uint32_t lane;
	bool last; /* among equals: on a coarse clock, a switch-out still follows its sample */
};

struct perf_merge {
	const struct perf_decoder *decoder;
	struct perf_handler handler;
	VECTOR(struct lane) lanes;
	VECTOR(struct heap_entry) heap; /* has room for every lane */
	uint64_t horizon;
	uint64_t malformed;
	uint64_t spare[PERF_RECORD_SIZE_MAX / sizeof(uint64_t)];
};

struct perf_merge *perf_merge_create(const struct perf_decoder *decoder,
				     struct perf_handler handler)
{
	struct perf_merge *merge = calloc(1, sizeof(*merge));
	if (merge) {
		merge->decoder = decoder;
		merge->handler = handler;
	}
	return merge;
}

void perf_merge_destroy(struct perf_merge *merge)
{
	if (!merge)
		return;
	vector_deinit(&merge->lanes);
	vector_deinit(&merge->heap);
	free(merge);
}

int perf_merge_add(struct perf_merge *merge, void *memory, size_t size, uint32_t cpu,
		   uint32_t event, uint32_t *ring)
{
	struct lane lane = {.cpu = cpu, .event = event, .last_time = merge->horizon};
	TRY(perf_ring_init(&lane.ring, memory, size));
	lane.released = lane.ring.tail;
	*ring = (uint32_t)merge->lanes.count;
	TRY(vector_reserve(&merge->heap, merge->lanes.count + 1));
	return vector_append(&merge->lanes, lane);
}

uint64_t perf_merge_malformed(const struct perf_merge *merge)
{
	return merge->malformed;
}

static void refresh(struct lane *lane)
{
	perf_ring_refresh(&lane->ring);
	uint64_t used = lane->ring.head - lane->released;
	lane->was_crowded |= used + PERF_RECORD_SIZE_MAX + NEARLY_FULL > lane->ring.size;
	if (used + NEARLY_FULL > lane->ring.size)
		lane->full_at = lane->ring.head;
}

static void release(struct lane *lane)
{
	if (lane->released == lane->ring.tail)
		return;
	refresh(lane); /* the last chance to see that it filled up */
	perf_ring_release(&lane->ring);
	lane->released = lane->ring.tail;
}

static uint64_t read_place(const struct lane *lane, const struct perf_event_header *header,
			   struct perf_place place)
{
	uint64_t at = perf_place_index(place, header->type, header->size / sizeof(uint64_t));
	return at ? perf_ring_word(&lane->ring, at * sizeof(uint64_t)) : 0;
}

/* Another CPU wrote what comes next, so it is not in our cache. */
static void prefetch_after(const struct perf_ring *ring, uint32_t size)
{
	if (size < PREFETCH_SAMPLE_BYTES) {
		perf_ring_prefetch(ring, size + PREFETCH_BYTES);
		return;
	}
	/* The next is likely a sample as large, with the size of its stack copy at the far end. */
	perf_ring_prefetch(ring, 2ULL * size - sizeof(uint64_t));
	for (uint32_t at = 0; at < PREFETCH_SAMPLE_BYTES; at += CACHE_LINE)
		perf_ring_prefetch(ring, size + at);
}

/* Finds the lane's next record and its place in time, without decoding it. */
static bool peek(struct perf_merge *merge, struct lane *lane, struct heap_entry *entry)
{
	const struct perf_decoder *decoder = merge->decoder;
	struct perf_event_header header;
	if (lane->ring.tail == lane->ring.head)
		release(lane);
	if (!perf_ring_peek(&lane->ring, &header))
		return false;
	if (unlikely(!header.size)) {
		/* There is no telling where the next record starts. */
		merge->malformed++;
		lane->ring.tail = lane->ring.head;
		return false;
	}
	prefetch_after(&lane->ring, header.size);
	uint32_t event = lane->event;
	if (event == PERF_ANY_EVENT && decoder->layouts.count) {
		struct perf_place id = decoder->layouts.items[decoder->first_with_id].id;
		event = perf_decoder_find(decoder, read_place(lane, &header, id));
	}
	lane->next_size = header.size;
	lane->next_event = event;
	entry->time = lane->last_time;
	entry->last =
		(header.type == PERF_RECORD_SWITCH || header.type == PERF_RECORD_SWITCH_CPU_WIDE) &&
		(header.misc & PERF_RECORD_MISC_SWITCH_OUT);
	if (event < decoder->layouts.count && header.type != PERF_RECORD_LOST)
		entry->time = read_place(lane, &header, decoder->layouts.items[event].time);
	return true;
}

/* The kernel dates a loss by the next record that fitted, which on a quiet CPU is long after. */
static void date_loss(struct lane *lane, struct perf_record *record)
{
	struct perf_loss *loss = &record->loss;
	if (lane->free_since && lane->free_since < loss->until)
		loss->until = lane->free_since;
	if (lane->last_time && lane->last_time < loss->until)
		loss->since = lane->last_time;
	else
		loss->since = loss->until;
	record->time = loss->since;
}

static int report_loss(struct perf_merge *merge, struct lane *lane, uint64_t count,
		       struct error *error)
{
	struct perf_record record = {
		.type = PERF_RECORD_LOST,
		.event = lane->event,
		.pid = PERF_NO_TASK,
		.tid = PERF_NO_TASK,
		.cpu = lane->cpu,
		.loss = {.count = count, .until = merge->horizon, .lower_bound = !count},
	};
	date_loss(lane, &record);
	lane->lost += count;
	uint32_t ring = (uint32_t)(lane - merge->lanes.items);
	return merge->handler.take(merge->handler.context, ring, &record, error);
}

static int hand_out(struct perf_merge *merge, uint32_t ring, struct error *error)
{
	struct lane *lane = &merge->lanes.items[ring];
	const void *bytes = perf_ring_record(&lane->ring, lane->next_size, merge->spare);
	struct perf_record record;
	int result = 0;
	if (likely(perf_decode(merge->decoder, lane->next_event, bytes, lane->next_size,
			       &record))) {
		if (record.cpu == PERF_NO_CPU)
			record.cpu = lane->cpu;
		if (unlikely(record.type == PERF_RECORD_LOST)) {
			date_loss(lane, &record);
			lane->lost += record.loss.count;
		}
		lane->last_time = record.time;
		lane->free_since = 0;
		result = merge->handler.take(merge->handler.context, ring, &record, error);
	} else {
		merge->malformed++;
	}
	perf_ring_skip(&lane->ring, lane->next_size);
	if (lane->ring.tail - lane->released >=
	    MAX(lane->ring.size / RELEASES_IN_A_RING, RELEASE_BYTES_MIN))
		release(lane);
	return result;
}

static bool precedes(const struct heap_entry *a, const struct heap_entry *b)
{
	return a->time < b->time || (a->time == b->time && a->last < b->last);
}

static void sift_down(struct heap_entry *heap, size_t count, size_t at)
{
	struct heap_entry moving = heap[at];
	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		if (child + 1 < count && precedes(&heap[child + 1], &heap[child]))
			child++;
		if (!precedes(&heap[child], &moving))
			break;
		heap[at] = heap[child];
	}
	heap[at] = moving;
}

static size_t build_heap(struct perf_merge *merge)
{
	size_t count = 0;
	for (uint32_t ring = 0; ring < merge->lanes.count; ring++) {
		struct lane *lane = &merge->lanes.items[ring];
		struct heap_entry entry = {.lane = ring};

		refresh(lane);
		/* An earlier drain made room, and this one's horizon was read after that. */
		if (!lane->free_since && lane->released)
			lane->free_since = merge->horizon;
		if (peek(merge, lane, &entry) && entry.time <= merge->horizon)
			merge->heap.items[count++] = entry;
	}
	for (size_t at = count / 2; at-- > 0;)
		sift_down(merge->heap.items, count, at);
	return count;
}

int perf_merge_drain(struct perf_merge *merge, uint64_t horizon, struct error *error)
{
	merge->horizon = horizon;
	struct heap_entry *heap = merge->heap.items;
	for (size_t count = build_heap(merge); count;) {
		struct lane *lane = &merge->lanes.items[heap->lane];
		TRY(hand_out(merge, heap->lane, error));
		bool more = peek(merge, lane, heap);
		if (unlikely(!more && lane->full_at == lane->ring.tail)) {
			lane->full_at = 0;
			TRY(report_loss(merge, lane, 0, error));
		}
		if (!more || heap->time > horizon) {
			release(lane);
			*heap = heap[--count];
		}
		sift_down(heap, count, 0);
	}
	return 0;
}

int perf_merge_settle(struct perf_merge *merge, uint32_t ring, uint64_t lost, uint64_t *declined,
		      struct error *error)
{
	struct lane *lane = &merge->lanes.items[ring];
	*declined = lane->was_crowded || lane->lost ? 0 : lost;
	return lost > lane->lost ? report_loss(merge, lane, lost - lane->lost, error) : 0;
}
