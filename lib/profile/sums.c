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

/* Gives the index of the sum that took it in, or PROFILE_NONE. */
static uint32_t add_to_known(struct sums *sums, const struct sum *sum, uint64_t hash,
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
		return probe.id;
	}
	return PROFILE_NONE;
}

int sums_issue_ticket(struct sums *sums, struct sum *sum)
{
	TRY(vector_append(&sums->tickets, PROFILE_NONE));
	sum->ticket = (uint32_t)sums->tickets.count;
	return 0;
}

int sums_add(struct sums *sums, const struct sum *sum, const uint64_t *values)
{
	uint64_t hash = hash_sum(sum);
	uint32_t index = add_to_known(sums, sum, hash, values);
	if (index == PROFILE_NONE) {
		struct sum added = *sum;
		added.entry.first_value = (uint32_t)sums->values.count;
		if (added.entry.value_count)
			TRY(vector_resize(&sums->values,
					  sums->values.count + added.entry.value_count));
		add_values(sums, &added.entry, values);
		index = (uint32_t)sums->all.count;
		TRY(vector_append(&sums->all, added));
		TRY(hash_index_add(&sums->index, hash, index));
	}
	if (sum->ticket)
		sums->tickets.items[sum->ticket - 1] = index;
	return 0;
}

int sums_merge(struct sums *sums)
{
	AUTO_VECTOR VECTOR(uint32_t) moves = {0};
	TRY(vector_resize(&moves, sums->all.count));
	uint32_t kept = 0;
	hash_index_clear(&sums->index);
	for (size_t i = 0; i < moves.count; i++) {
		const struct sum *sum = &sums->all.items[i];
		const struct profile_entry *entry = &sum->entry;
		moves.items[i] = PROFILE_NONE;
		if (!(entry->count | entry->period | entry->ns))
			continue;
		uint64_t hash = hash_sum(sum);
		moves.items[i] = add_to_known(
			sums, sum, hash,
			entry->value_count ? &sums->values.items[entry->first_value] : NULL);
		if (moves.items[i] != PROFILE_NONE)
			continue;
		TRY(hash_index_add(&sums->index, hash, kept));
		moves.items[i] = kept;
		sums->all.items[kept++] = *sum;
	}
	sums->all.count = kept;
	vector_for_each(place, &sums->tickets)
		if (*place < moves.count)
			*place = moves.items[*place];
	return 0;
}

void sums_deinit(struct sums *sums)
{
	vector_deinit(&sums->all);
	vector_deinit(&sums->values);
	hash_index_deinit(&sums->index);
	vector_deinit(&sums->tickets);
}
