#include "perf/merge.h"

enum {
	/* With less room than this, a ring may have lost even a record as small as a switch. */
	NEARLY_FULL = 64,
	/* Each release costs the writing CPU a cache miss, so many records are released at once. */
	RELEASE_BYTES_MIN = 4096,
	RELEASES_IN_A_RING = 32,
	PREFETCH_BYTES = 256,
	PREFETCH_SAMPLE_BYTES = 1280, /* a chain, registers and the innermost frames */
};

/* One ring, and what the merge knows about it. */
struct perf_source {
	struct perf_ring ring;
	uint32_t cpu;
	uint32_t event;
	uint64_t released;
	/* The record at the tail. */
	uint32_t next_size;
	uint32_t next_event;
	/* The rest is for working out when a loss began and ended. */
	uint64_t last_time; /* of the last record delivered */
	/* When the ring is known to have had room again after that record; 0 if not yet known. */
	uint64_t free_since;
	uint64_t full_at; /* the head at which it was last found full; 0 once reported */
	uint64_t lost;
	bool was_nearly_full; /* the largest record might not have fitted */
};

struct perf_heap_entry {
	uint64_t time;
	uint32_t source;
	/*
	 * Sorts after others of the same time: even on a coarse clock, a switch-out must follow its
	 * sample.
	 */
	bool last;
};

void perf_merge_deinit(struct perf_merge *merge)
{
	perf_decoder_deinit(&merge->decoder);
	vector_deinit(&merge->sources);
	vector_deinit(&merge->heap);
}

int perf_merge_add(struct perf_merge *merge, void *memory, size_t size, uint32_t cpu,
		   uint32_t event, uint32_t *ring)
{
	struct perf_source source = {.cpu = cpu, .event = event, .last_time = merge->horizon};
	TRY(perf_ring_init(&source.ring, memory, size));
	source.released = source.ring.tail;
	*ring = (uint32_t)merge->sources.count;
	TRY(vector_reserve(&merge->heap, merge->sources.count + 1));
	return vector_append(&merge->sources, source);
}

static void refresh(struct perf_source *source)
{
	perf_ring_refresh(&source->ring);
	uint64_t used = source->ring.head - source->released;
	source->was_nearly_full |= used + PERF_RECORD_SIZE_MAX + NEARLY_FULL > source->ring.size;
	if (used + NEARLY_FULL > source->ring.size)
		source->full_at = source->ring.head;
}

static void release(struct perf_source *source)
{
	if (source->released == source->ring.tail)
		return;
	refresh(source); /* the last chance to notice that the ring was full */
	perf_ring_release(&source->ring);
	source->released = source->ring.tail;
}

static uint64_t read_field(const struct perf_source *source, const struct perf_event_header *header,
			   struct perf_field field)
{
	uint64_t at = perf_field_index(field, header->type, header->size / sizeof(uint64_t));
	return at ? perf_ring_word(&source->ring, at * sizeof(uint64_t)) : 0;
}

/* Another CPU wrote what comes next, so it is not in our cache. */
static void prefetch_after(const struct perf_ring *ring, uint32_t size)
{
	if (size < PREFETCH_SAMPLE_BYTES) {
		perf_ring_prefetch(ring, size + PREFETCH_BYTES);
		return;
	}
	/*
	 * The next record is probably a sample of the same size. Decoding it reads its start, and
	 * its last word, which says how much of the stack was copied.
	 */
	perf_ring_prefetch(ring, 2ULL * size - sizeof(uint64_t));
	for (uint32_t at = 0; at < PREFETCH_SAMPLE_BYTES; at += CACHE_LINE)
		perf_ring_prefetch(ring, size + at);
}

/* Finds the ring's next record and its place in time, without decoding it. */
static bool peek(struct perf_merge *merge, struct perf_source *source,
		 struct perf_heap_entry *entry)
{
	const struct perf_decoder *decoder = &merge->decoder;
	struct perf_event_header header;
	if (source->ring.tail == source->ring.head)
		release(source);
	if (!perf_ring_peek(&source->ring, &header))
		return false;
	if (unlikely(!header.size)) {
		/* There is no telling where the next record starts. */
		merge->malformed++;
		source->ring.tail = source->ring.head;
		return false;
	}
	prefetch_after(&source->ring, header.size);
	uint32_t event = source->event;
	if (event == PERF_ANY_EVENT && decoder->layouts.count) {
		struct perf_field id = decoder->layouts.items[decoder->first_with_id].id;
		event = perf_decoder_find(decoder, read_field(source, &header, id));
	}
	source->next_size = header.size;
	source->next_event = event;
	entry->time = source->last_time;
	entry->last =
		(header.type == PERF_RECORD_SWITCH || header.type == PERF_RECORD_SWITCH_CPU_WIDE) &&
		(header.misc & PERF_RECORD_MISC_SWITCH_OUT);
	if (event < decoder->layouts.count && header.type != PERF_RECORD_LOST)
		entry->time = read_field(source, &header, decoder->layouts.items[event].time);
	return true;
}

/*
 * The kernel stamps a LOST record with the time of the next record that fitted, which on a quiet
 * CPU is long after the loss. This narrows it to the time between the last record before the loss
 * and the moment when the ring had room again.
 */
static void date_loss(struct perf_source *source, struct perf_record *record)
{
	struct perf_loss *loss = &record->loss;
	if (source->free_since && source->free_since < loss->until)
		loss->until = source->free_since;
	if (source->last_time && source->last_time < loss->until)
		loss->since = source->last_time;
	else
		loss->since = loss->until;
	record->time = loss->since;
}

static int report_loss(struct perf_merge *merge, struct perf_source *source, uint64_t count,
		       struct error *error)
{
	struct perf_record record = {
		.type = PERF_RECORD_LOST,
		.event = source->event,
		.pid = PERF_NO_TASK,
		.tid = PERF_NO_TASK,
		.cpu = source->cpu,
		.loss = {.count = count, .until = merge->horizon, .lower_bound = !count},
	};
	date_loss(source, &record);
	source->lost += count;
	uint32_t ring = (uint32_t)(source - merge->sources.items);
	return merge->take(merge->context, ring, &record, error);
}

static int deliver(struct perf_merge *merge, uint32_t ring, struct error *error)
{
	struct perf_source *source = &merge->sources.items[ring];
	const void *bytes = perf_ring_record(&source->ring, source->next_size, merge->spare);
	struct perf_record record;
	int result = 0;
	if (likely(perf_decode(&merge->decoder, source->next_event, bytes, source->next_size,
			       &record))) {
		if (record.cpu == PERF_NO_CPU)
			record.cpu = source->cpu;
		if (unlikely(record.type == PERF_RECORD_LOST)) {
			date_loss(source, &record);
			source->lost += record.loss.count;
		}
		source->last_time = record.time;
		source->free_since = 0;
		result = merge->take(merge->context, ring, &record, error);
	} else {
		merge->malformed++;
	}
	source->ring.tail += source->next_size;
	if (source->ring.tail - source->released >=
	    MAX(source->ring.size / RELEASES_IN_A_RING, RELEASE_BYTES_MIN))
		release(source);
	return result;
}

static bool precedes(const struct perf_heap_entry *a, const struct perf_heap_entry *b)
{
	return a->time < b->time || (a->time == b->time && a->last < b->last);
}

static void sift_down(struct perf_heap_entry *heap, size_t count, size_t at)
{
	struct perf_heap_entry moving = heap[at];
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
	for (uint32_t ring = 0; ring < merge->sources.count; ring++) {
		struct perf_source *source = &merge->sources.items[ring];
		struct perf_heap_entry entry = {.source = ring};

		refresh(source);
		/* An earlier drain made room, so the ring had room by this drain's horizon. */
		if (!source->free_since && source->released)
			source->free_since = merge->horizon;
		if (peek(merge, source, &entry) && entry.time <= merge->horizon)
			merge->heap.items[count++] = entry;
	}
	for (size_t at = count / 2; at-- > 0;)
		sift_down(merge->heap.items, count, at);
	return count;
}

int perf_merge_drain(struct perf_merge *merge, uint64_t horizon, struct error *error)
{
	merge->horizon = horizon;
	struct perf_heap_entry *heap = merge->heap.items;
	for (size_t count = build_heap(merge); count;) {
		struct perf_source *source = &merge->sources.items[heap->source];
		TRY(deliver(merge, heap->source, error));
		bool more = peek(merge, source, heap);
		if (unlikely(!more && source->full_at == source->ring.tail)) {
			source->full_at = 0;
			TRY(report_loss(merge, source, 0, error));
		}
		if (!more || heap->time > horizon) {
			release(source);
			*heap = heap[--count];
		}
		sift_down(heap, count, 0);
	}
	return 0;
}

int perf_merge_settle(struct perf_merge *merge, uint32_t ring, uint64_t lost, uint64_t *declined,
		      struct error *error)
{
	struct perf_source *source = &merge->sources.items[ring];
	*declined = source->was_nearly_full || source->lost ? 0 : lost;
	return lost > source->lost ? report_loss(merge, source, lost - source->lost, error) : 0;
}
