#include "lib/import/perf_data/deferred.h"

enum {
	/* A chain that has not come within this many bytes is given up. */
	QUEUE_MAX = 256 << 20
};

static uint64_t chain_key(const struct perf_record *record)
{
	return hash_pair(record->tid, record->sample.cookie);
}

static bool is_exec(const struct perf_record *record)
{
	return record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC;
}

int deferred_add(struct deferred *deferred, const struct perf_record *record, struct cursor bytes)
{
	struct buffer *queue = &deferred->queue;
	if (deferred->head > queue->size / 2) {
		queue->size -= deferred->head;
		memmove(queue->bytes, queue->bytes + deferred->head, queue->size);
		deferred->dropped += (uint32_t)deferred->head;
		deferred->head = 0;
	}
	uint32_t place = deferred->dropped + (uint32_t)queue->size;
	buffer_add(queue, bytes.at, bytes.left);
	TRY(buffer_status(queue));
	if (record->type == PERF_RECORD_DEFERRED_CHAIN)
		return id_map_set(&deferred->chains, chain_key(record), place);
	return is_exec(record) ? id_map_set(&deferred->execs, record->tid, place) : 0;
}

/* Gives the record's size. Every record in the queue has been decoded before. */
static size_t decode_at(const struct deferred *deferred, size_t offset, struct perf_record *record)
{
	struct perf_event_header head;
	memcpy(&head, deferred->queue.bytes + offset, sizeof(head));
	perf_decode(deferred->decoder, PERF_ANY_EVENT, deferred->queue.bytes + offset, head.size,
		    record);
	return head.size;
}

/* Gives the offset in the queue of the record that has `key`, or SIZE_MAX. */
static size_t find(const struct deferred *deferred, const struct id_map *places, uint64_t key)
{
	const uint32_t *place = id_map_find(places, key);
	return place ? (uint32_t)(*place - deferred->dropped) : SIZE_MAX;
}

/* Whether the sample can go on. */
static bool complete(struct deferred *deferred, bool ended, struct perf_record *sample)
{
	size_t offset = find(deferred, &deferred->chains, chain_key(sample));
	if (offset == SIZE_MAX) {
		if (!ended && deferred->queue.size - deferred->head <= QUEUE_MAX)
			return false;
		deferred->missing++;
		return true;
	}
	/* After an exec, the chain is that of the new program, which did not make the call. */
	if (find(deferred, &deferred->execs, sample->tid) < offset)
		return true;
	struct perf_record chain;
	decode_at(deferred, offset, &chain);
	sample->sample.user_chain = chain.sample.user_chain;
	sample->sample.is_deferred = false;
	return true;
}

static void forget(const struct deferred *deferred, struct id_map *places, uint64_t key)
{
	if (find(deferred, places, key) == deferred->head)
		id_map_remove(places, key);
}

bool deferred_next(struct deferred *deferred, bool ended, struct perf_record *record)
{
	if (deferred->head == deferred->queue.size)
		return false;
	size_t size = decode_at(deferred, deferred->head, record);
	if (record->type == PERF_RECORD_SAMPLE && record->sample.is_deferred &&
	    !complete(deferred, ended, record))
		return false;
	if (record->type == PERF_RECORD_DEFERRED_CHAIN)
		forget(deferred, &deferred->chains, chain_key(record));
	if (is_exec(record))
		forget(deferred, &deferred->execs, record->tid);
	deferred->head += size;
	return true;
}

void deferred_deinit(struct deferred *deferred)
{
	buffer_deinit(&deferred->queue);
	id_map_deinit(&deferred->chains);
	id_map_deinit(&deferred->execs);
}
