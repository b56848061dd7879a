#include "perf/merge.h"

#include "base/cleanup.h"
#include "lib/perf/backlog.h"

enum {
	/* A handler that gets through this many batches between two spills is not held up. */
	BRISK_BATCHES = 32,
};

/* One ring, and what the merge knows about it. */
struct perf_source {
	struct backlog backlog;
	uint32_t cpu;
	uint32_t next_event; /* which wrote the next record */
	/* The rest is for working out when a loss began and ended. */
	uint64_t last_time; /* of the last record delivered */
	/* When the ring is known to have had room again after that record; 0 if not yet known. */
	uint64_t free_since;
	uint64_t lost;
	bool has_delivered;
	bool overflowed; /* the last refill found nothing, after the ring had been full */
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
	vector_for_each(source, &merge->sources)
		backlog_deinit(&source->backlog);
	vector_deinit(&merge->sources);
	vector_deinit(&merge->heap);
}

static void unlock(pthread_mutex_t **lock)
{
	pthread_mutex_unlock(*lock);
}

/* Holds the merge's lock until the end of the scope. */
#define HOLD_LOCK(merge)                                        \
	CLEANUP(unlock) pthread_mutex_t *held = &(merge)->lock; \
	pthread_mutex_lock(held)

int perf_merge_add_event(struct perf_merge *merge, const struct perf_event_attr *attr,
			 uint32_t *event)
{
	HOLD_LOCK(merge);
	return perf_decoder_add_event(&merge->decoder, attr, event);
}

int perf_merge_add_id(struct perf_merge *merge, uint32_t event, uint64_t id)
{
	HOLD_LOCK(merge);
	return perf_decoder_add_id(&merge->decoder, event, id);
}

int perf_merge_add(struct perf_merge *merge, void *memory, size_t size, uint32_t cpu,
		   uint32_t event, uint32_t *ring)
{
	HOLD_LOCK(merge);
	struct perf_source source = {.cpu = cpu, .last_time = merge->horizon};
	*ring = (uint32_t)merge->sources.count;
	TRY(vector_reserve(&merge->heap, merge->sources.count + 1));
	TRY(vector_reserve(&merge->sources, merge->sources.count + 1));
	TRY(backlog_init(&source.backlog, memory, size, event));
	merge->sources.items[merge->sources.count++] = source;
	return 0;
}

/* Spilled records are read first, so the rings need help until those are gone. */
static bool needs_spilling(struct perf_merge *merge)
{
	HOLD_LOCK(merge);
	bool held_up = merge->batches < BRISK_BATCHES;
	merge->batches = 0;
	return held_up || merge->spilled_bytes;
}

enum spill_result {
	SPILL_MOVED,
	SPILL_RING_DONE,
	SPILL_NO_SUCH_RING,
};

/* The lock is held for one block at a time, so that the draining thread never waits long. */
static enum spill_result spill_block(struct perf_merge *merge, size_t ring, size_t bytes_max)
{
	HOLD_LOCK(merge);
	if (ring >= merge->sources.count)
		return SPILL_NO_SUCH_RING;
	struct backlog *backlog = &merge->sources.items[ring].backlog;
	size_t before = backlog->spilled_bytes;
	size_t allowed = bytes_max - MIN(merge->spilled_bytes, bytes_max);
	bool moved =
		backlog_is_filling(backlog) && backlog_spill(backlog, &merge->decoder, allowed);
	merge->spilled_bytes += backlog->spilled_bytes - before;
	return moved ? SPILL_MOVED : SPILL_RING_DONE;
}

void perf_merge_spill(struct perf_merge *merge, size_t bytes_max)
{
	if (!needs_spilling(merge))
		return;
	enum spill_result result;
	for (size_t ring = 0; (result = spill_block(merge, ring, bytes_max)) != SPILL_NO_SUCH_RING;)
		ring += result == SPILL_RING_DONE;
}

static bool refill(struct perf_merge *merge, struct perf_source *source)
{
	HOLD_LOCK(merge);
	struct backlog *backlog = &source->backlog;
	size_t before = backlog->spilled_bytes;
	bool found = backlog_refill(backlog);
	merge->spilled_bytes -= before - backlog->spilled_bytes;
	merge->batches += found;
	merge->malformed += backlog->malformed;
	backlog->malformed = 0;
	source->overflowed = !found && backlog_take_overflow(backlog);
	return found;
}

static void fetch(struct perf_merge *merge, struct backlog *backlog)
{
	HOLD_LOCK(merge);
	size_t before = backlog->spilled_bytes;
	backlog_fetch(backlog, &merge->decoder, merge->spare, &merge->loan);
	merge->spilled_bytes -= before - backlog->spilled_bytes;
}

static uint64_t read_field(const struct perf_source *source, const struct perf_event_header *header,
			   struct perf_field field)
{
	struct perf_words record = {source->backlog.next, header->size / sizeof(uint64_t)};
	uint64_t at = perf_field_index(field, header->type, record.count);
	return at ? perf_word(record, at) : 0;
}

/* Finds the ring's next record and its place in time, without decoding it. */
static bool peek(struct perf_merge *merge, struct perf_source *source,
		 struct perf_heap_entry *entry)
{
	const struct perf_decoder *decoder = &merge->decoder;
	if (source->backlog.next == source->backlog.end && !refill(merge, source))
		return false;
	struct perf_event_header header;
	memcpy(&header, source->backlog.next, sizeof(header));
	uint32_t event = source->backlog.event;
	if (event == PERF_ANY_EVENT && decoder->layouts.count) {
		struct perf_field id = decoder->layouts.items[decoder->first_with_id].id;
		event = perf_decoder_find(decoder, read_field(source, &header, id));
	}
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
		.event = source->backlog.event,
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
	merge->loan.stack = NULL;
	if (source->backlog.is_preview)
		fetch(merge, &source->backlog);
	const void *bytes = source->backlog.next;
	struct perf_event_header header;
	memcpy(&header, bytes, sizeof(header));
	struct perf_record record;
	int result = 0;
	if (likely(perf_decode(&merge->decoder, source->next_event, bytes, header.size, &record))) {
		if (merge->loan.stack) {
			record.sample.stack = merge->loan.stack;
			record.sample.stack_size = merge->loan.size;
			record.sample.loan = &merge->loan;
		}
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
	source->backlog.next += header.size;
	source->has_delivered = true;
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

		/* An earlier drain made room, so the ring had room by this drain's horizon. */
		if (!source->free_since && source->has_delivered)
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
		if (unlikely(!more && source->overflowed))
			TRY(report_loss(merge, source, 0, error));
		if (!more || heap->time > horizon)
			*heap = heap[--count];
		sift_down(heap, count, 0);
	}
	return 0;
}

static bool was_nearly_full(struct perf_merge *merge, const struct perf_source *source)
{
	HOLD_LOCK(merge);
	return source->backlog.was_nearly_full;
}

int perf_merge_settle(struct perf_merge *merge, uint32_t ring, uint64_t lost, uint64_t *declined,
		      struct error *error)
{
	struct perf_source *source = &merge->sources.items[ring];
	*declined = was_nearly_full(merge, source) || source->lost ? 0 : lost;
	return lost > source->lost ? report_loss(merge, source, lost - source->lost, error) : 0;
}
