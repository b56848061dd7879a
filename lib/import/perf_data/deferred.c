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
	if (record->type != PERF_RECORD_DEFERRED_CHAIN)
		return is_exec(record) ? id_map_set(&deferred->execs, record->tid, place) : 0;
	const uint32_t *exec = id_map_find(&deferred->execs, record->tid);
	if (exec)
		TRY(id_map_set(&deferred->chain_execs, chain_key(record), *exec));
	return id_map_set(&deferred->chains, chain_key(record), place);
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

static struct past_chain *find_past(const struct deferred *deferred, uint32_t tid)
{
	const uint32_t *index = id_map_find(&deferred->past_of_thread, tid);
	return index ? &deferred->past.items[*index] : NULL;
}

static int keep_past(struct deferred *deferred, const struct perf_record *chain)
{
	if (!id_map_find(&deferred->past_of_thread, chain->tid)) {
		TRY(vector_append(&deferred->past, (struct past_chain){.tid = chain->tid}));
		TRY(id_map_set(&deferred->past_of_thread, chain->tid,
			       (uint32_t)deferred->past.count - 1));
	}
	struct past_chain *past = find_past(deferred, chain->tid);
	struct perf_words words = chain->sample.user_chain;
	past->cookie = chain->sample.cookie;
	buffer_clear(&past->words);
	if (words.count)
		buffer_add(&past->words, words.bytes, words.count * sizeof(uint64_t));
	return buffer_status(&past->words);
}

static int drop_past(struct deferred *deferred, uint32_t tid)
{
	struct past_chain *past = find_past(deferred, tid);
	if (!past)
		return 0;
	buffer_deinit(&past->words);
	*past = deferred->past.items[--deferred->past.count];
	TRY(id_map_set(&deferred->past_of_thread, past->tid,
		       (uint32_t)(past - deferred->past.items)));
	id_map_remove(&deferred->past_of_thread, tid);
	return 0;
}

static void attach(struct perf_record *sample, struct perf_words chain)
{
	sample->sample.user_chain = chain;
	sample->sample.is_deferred = false;
}

/* Gives the sample at the head of the queue its chain if it can. Returns whether it can go on. */
static bool complete(struct deferred *deferred, bool ended, struct perf_record *sample)
{
	const struct past_chain *past = find_past(deferred, sample->tid);
	if (past && past->cookie == sample->sample.cookie) {
		attach(sample,
		       (struct perf_words){past->words.bytes,
					   (uint32_t)(past->words.size / sizeof(uint64_t))});
		return true;
	}
	size_t offset = find(deferred, &deferred->chains, chain_key(sample));
	if (offset == SIZE_MAX) {
		if (!ended && deferred->queue.size - deferred->head <= QUEUE_MAX)
			return false;
		deferred->missing++;
		return true;
	}
	/* After an exec, the chain is that of the new program, which did not make the call. */
	size_t exec = find(deferred, &deferred->chain_execs, chain_key(sample));
	if (exec > deferred->head && exec < offset)
		return true;
	struct perf_record chain;
	decode_at(deferred, offset, &chain);
	attach(sample, chain.sample.user_chain);
	return true;
}

static void forget(const struct deferred *deferred, struct id_map *places, uint64_t key)
{
	if (find(deferred, places, key) == deferred->head)
		id_map_remove(places, key);
}

/* Updates the tables for the record at the head of the queue, which is about to leave it. */
static int pass(struct deferred *deferred, const struct perf_record *record)
{
	if (record->type == PERF_RECORD_DEFERRED_CHAIN) {
		forget(deferred, &deferred->chains, chain_key(record));
		id_map_remove(&deferred->chain_execs, chain_key(record));
		return keep_past(deferred, record);
	}
	if (is_exec(record))
		forget(deferred, &deferred->execs, record->tid);
	return record->type == PERF_RECORD_EXIT ? drop_past(deferred, record->tid) : 0;
}

int deferred_drain(struct deferred *deferred, bool ended, deferred_take_fn *take, void *context,
		   struct error *error)
{
	while (deferred->head < deferred->queue.size) {
		struct perf_record record;
		size_t size = decode_at(deferred, deferred->head, &record);
		if (record.type == PERF_RECORD_SAMPLE && record.sample.is_deferred &&
		    !complete(deferred, ended, &record))
			break;
		TRY(pass(deferred, &record));
		deferred->head += size;
		TRY(take(context, &record, error));
	}
	return 0;
}

void deferred_deinit(struct deferred *deferred)
{
	buffer_deinit(&deferred->queue);
	id_map_deinit(&deferred->chains);
	id_map_deinit(&deferred->execs);
	id_map_deinit(&deferred->chain_execs);
	vector_for_each(past, &deferred->past)
		buffer_deinit(&past->words);
	vector_deinit(&deferred->past);
	id_map_deinit(&deferred->past_of_thread);
}
