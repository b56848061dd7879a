#include "lib/profile/sums.h"

#include "base/id_map.h"

static uint64_t hash_sum(const struct sum *sum)
{
	const struct profile_entry *entry = &sum->entry;
	uint64_t kind = entry->state | entry->kind << 4 | (uint64_t)sum->stratum << 8 |
			(uint64_t)sum->waker_stratum << 16 | (uint64_t)entry->source << 32;
	uint64_t waker = id_map_key(entry->waker.thread, entry->waker.stack);
	uint64_t names = (uintptr_t)entry->comm + ((uintptr_t)entry->waker_comm << 16);
	return hash_pair(hash_pair(id_map_key(entry->thread, entry->stack), kind),
			 hash_pair(waker, names + sum->epoch));
}

static bool alike(const struct sum *first, const struct sum *second)
{
	const struct profile_entry *a = &first->entry;
	const struct profile_entry *b = &second->entry;
	return a->stack == b->stack && a->thread == b->thread && a->comm == b->comm &&
	       a->kind == b->kind && a->source == b->source && a->state == b->state &&
	       a->waker.kind == b->waker.kind && a->waker.thread == b->waker.thread &&
	       a->waker.stack == b->waker.stack && a->waker.exit == b->waker.exit &&
	       a->waker_comm == b->waker_comm && a->on_cpu == b->on_cpu &&
	       a->estimated == b->estimated && a->waker_estimated == b->waker_estimated &&
	       a->value_count == b->value_count && first->epoch == second->epoch &&
	       first->stratum == second->stratum && first->waker_stratum == second->waker_stratum &&
	       first->part == second->part && first->first_thread == second->first_thread;
}

/* Gives the index of the sum that is like `sum`, and adds an empty one if there is none. */
static int find_sum(struct sums *sums, const struct sum *sum, uint64_t hash, uint32_t *index)
{
	hash_index_for_each(probe, &sums->index, hash) {
		*index = probe.id;
		if (alike(&sums->all.items[probe.id], sum))
			return 0;
	}
	*index = (uint32_t)sums->all.count;
	TRY(vector_append(&sums->all, *sum));
	struct profile_entry *added = &sums->all.items[*index].entry;
	added->count = added->period = added->ns = 0;
	added->first_value = (uint32_t)sums->values.count;
	if (added->value_count)
		TRY(vector_resize(&sums->values, sums->values.count + added->value_count));
	return hash_index_add(&sums->index, hash, *index);
}

static int add_hashed(struct sums *sums, const struct sum *sum, uint64_t hash,
		      const uint64_t *values)
{
	uint32_t index;
	TRY(find_sum(sums, sum, hash, &index));
	struct profile_entry *total = &sums->all.items[index].entry;
	total->count = add_saturating(total->count, sum->entry.count);
	total->period = add_saturating(total->period, sum->entry.period);
	total->ns = add_saturating(total->ns, sum->entry.ns);
	for (uint32_t i = 0; values && i < total->value_count; i++) {
		uint64_t *value = &sums->values.items[total->first_value + i];
		*value = add_saturating(*value, values[i]);
	}
	return 0;
}

int sums_add(struct sums *sums, const struct sum *sum, const uint64_t *values)
{
	return add_hashed(sums, sum, hash_sum(sum), values);
}

/*
 * In a large table a lookup misses the cache twice, at the index and then at the sum, and that is
 * half of a reader's time. Here the misses of the whole batch overlap.
 */
int sums_add_batch(struct sums *sums, struct sum_batch *batch)
{
	uint64_t hashes[SUM_BATCH_MAX];
	size_t count = batch->count;
	batch->count = 0;
	for (size_t i = 0; i < count; i++) {
		hashes[i] = hash_sum(&batch->items[i]);
		hash_index_prefetch(&sums->index, hashes[i]);
	}
	for (size_t i = 0; i < count; i++)
		hash_index_for_each(probe, &sums->index, hashes[i]) {
			const struct sum *likely_match = &sums->all.items[probe.id];
			__builtin_prefetch(likely_match);
			__builtin_prefetch(&likely_match->entry.count);
			__builtin_prefetch(&likely_match->waker_stratum);
			break;
		}
	for (size_t i = 0; i < count; i++)
		TRY(add_hashed(sums, &batch->items[i], hashes[i], NULL));
	return 0;
}

/*
 * The sums are the most that a reader holds, so they are added again into their own array, where
 * each lands at or before its old place.
 */
int sums_merge(struct sums *sums)
{
	CLEANUP(sums_deinit) struct sums old = {.values = sums->values};
	size_t count = sums->all.count;
	*sums = (struct sums){.all = sums->all, .index = sums->index};
	sums->all.count = 0;
	hash_index_clear(&sums->index);
	for (size_t at = 0; at < count; at++) {
		struct sum sum = sums->all.items[at];
		const uint64_t *values =
			sum.entry.value_count ? &old.values.items[sum.entry.first_value] : NULL;
		if (sum.entry.count | sum.entry.period | sum.entry.ns)
			TRY(sums_add(sums, &sum, values));
	}
	return 0;
}

void sums_deinit(struct sums *sums)
{
	vector_deinit(&sums->all);
	vector_deinit(&sums->values);
	hash_index_deinit(&sums->index);
}
