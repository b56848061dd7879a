#include "lib/profile/sums.h"

#include "base/id_map.h"

static uint64_t hash_sum(const struct sum *sum)
{
	const struct profile_entry *entry = &sum->entry;
	uint64_t kind = entry->state | entry->kind << 4 | (uint64_t)sum->stratum << 8 |
			(uint64_t)entry->source << 32;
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
	       a->waker.stack == b->waker.stack && a->waker_comm == b->waker_comm &&
	       a->on_cpu == b->on_cpu && a->estimated == b->estimated &&
	       a->value_count == b->value_count && first->epoch == second->epoch &&
	       first->stratum == second->stratum;
}

static void add_values(struct sums *sums, const struct profile_entry *entry, const uint64_t *values)
{
	for (uint32_t i = 0; values && i < entry->value_count; i++) {
		uint64_t *total = &sums->values.items[entry->first_value + i];
		*total = add_saturating(*total, values[i]);
	}
}

static bool add_to_known(struct sums *sums, const struct sum *sum, uint64_t hash,
			 const uint64_t *values)
{
	hash_index_for_each(probe, &sums->index, hash) {
		if (!alike(&sums->all.items[probe.id], sum))
			continue;
		struct profile_entry *known = &sums->all.items[probe.id].entry;
		known->count = add_saturating(known->count, sum->entry.count);
		known->period = add_saturating(known->period, sum->entry.period);
		known->ns = add_saturating(known->ns, sum->entry.ns);
		add_values(sums, known, values);
		return true;
	}
	return false;
}

int sums_add(struct sums *sums, const struct sum *sum, const uint64_t *values)
{
	uint64_t hash = hash_sum(sum);
	if (add_to_known(sums, sum, hash, values))
		return 0;
	struct sum added = *sum;
	added.entry.first_value = (uint32_t)sums->values.count;
	if (added.entry.value_count) {
		TRY(vector_resize(&sums->values, sums->values.count + added.entry.value_count));
		add_values(sums, &added.entry, values);
	}
	TRY(vector_append(&sums->all, added));
	return hash_index_add(&sums->index, hash, (uint32_t)sums->all.count - 1);
}

int sums_merge(struct sums *sums)
{
	uint32_t kept = 0;
	hash_index_clear(&sums->index);
	vector_for_each(sum, &sums->all) {
		const struct profile_entry *entry = &sum->entry;
		const uint64_t *values =
			entry->value_count ? &sums->values.items[entry->first_value] : NULL;
		uint64_t hash = hash_sum(sum);
		if (!(entry->count | entry->period | entry->ns) ||
		    add_to_known(sums, sum, hash, values))
			continue;
		TRY(hash_index_add(&sums->index, hash, kept));
		sums->all.items[kept++] = *sum;
	}
	sums->all.count = kept;
	return 0;
}

void sums_deinit(struct sums *sums)
{
	vector_deinit(&sums->all);
	vector_deinit(&sums->values);
	hash_index_deinit(&sums->index);
}
