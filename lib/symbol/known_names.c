#include "lib/symbol/known_names.h"

enum {
	/* Sorting again waits for a run of lookups with no new symbol, long enough to pay for it.
	 */
	SORT_AFTER_MIN = 16
};

static const char *or_empty(const char *text)
{
	return text ? text : "";
}

int known_names_add_symbol(struct known_names *names, struct string_pool *strings,
			   const struct event_symbol *symbol)
{
	struct known_symbol added = {
		.start = symbol->start,
		.size = symbol->size,
		.born = symbol->born,
		.died = symbol->died ? symbol->died : UINT64_MAX,
	};
	const char *name = or_empty(symbol->name);
	TRY(string_pool_add(strings, name, strlen(name), &added.raw));
	uint64_t hash = hash_pair(hash_pair(added.start, added.size), added.born + added.raw);
	hash_index_for_each(probe, &names->symbol_index, hash) {
		struct known_symbol *known = &names->symbols.items[probe.id];
		if (known->start == added.start && known->size == added.size &&
		    known->born == added.born && known->raw == added.raw) {
			known->died = MIN(known->died, added.died);
			return 0;
		}
	}
	uint32_t id = (uint32_t)names->symbols.count;
	TRY(vector_append(&names->symbols, added));
	names->slow_lookups = 0;
	TRY(hash_index_add(&names->symbol_index, hash, id));
	return range_index_add(&names->ranges, added.start, added.size, id);
}

int known_names_add_lines(struct known_names *names, struct string_pool *strings,
			  const struct event_lines *lines)
{
	if (!lines->count || id_map_find(&names->lines_at, lines->address))
		return 0;
	struct known_lines added = {(uint32_t)names->levels.count,
				    MIN(lines->count, EVENT_LINES_MAX)};
	for (uint32_t i = 0; i < added.count; i++) {
		struct event_line level = {
			string_pool_copy(strings, or_empty(lines->levels[i].function)),
			string_pool_copy(strings, or_empty(lines->levels[i].file)),
			lines->levels[i].line,
		};
		if (!level.function || !level.file)
			return -ENOMEM;
		TRY(vector_append(&names->levels, level));
	}
	TRY(vector_append(&names->lines, added));
	return id_map_set(&names->lines_at, lines->address, (uint32_t)names->lines.count - 1);
}

static bool is_closer(const struct known_symbol *candidate, const struct known_symbol *best)
{
	if (!candidate->raw != !best->raw)
		return candidate->raw;
	if (candidate->start != best->start)
		return candidate->start > best->start;
	return candidate < best;
}

static int compare_starts(const void *a, const void *b)
{
	return COMPARE(((const struct sorted_symbol *)a)->start,
		       ((const struct sorted_symbol *)b)->start);
}

static uint64_t start_of(const void *sorted, size_t at)
{
	return ((const struct sorted_symbol *)sorted)[at].start;
}

/* Without the memory for it, lookups just stay slow. */
static void sort_symbols(struct known_names *names)
{
	if (vector_resize(&names->sorted, names->symbols.count) < 0)
		return;
	for (uint32_t id = 0; id < names->symbols.count; id++)
		names->sorted.items[id] =
			(struct sorted_symbol){names->symbols.items[id].start, id, false};
	vector_sort(&names->sorted, compare_starts);
	if (start_index_build(&names->starts, names->sorted.items, names->sorted.count, start_of) <
	    0)
		names->sorted.count = 0;
	uint64_t reach = 0;
	vector_for_each(entry, &names->sorted) {
		uint64_t size =
			MIN(names->symbols.items[entry->id].size, UINT64_MAX - entry->start);
		entry->overlaps = entry->start < reach;
		reach = MAX(reach, entry->start + size);
	}
}

struct known_symbol *known_names_symbol(struct known_names *names, uint64_t address)
{
	size_t count = names->symbols.count;
	size_t wait = names->sorted.count ? count / 4 + SORT_AFTER_MIN : SORT_AFTER_MIN;
	if (names->sorted.count != count && names->slow_lookups++ == wait)
		sort_symbols(names);
	size_t after =
		names->sorted.count == count ? start_index_count_up_to(&names->starts, address) : 0;
	if (after) {
		const struct sorted_symbol *entry = &names->sorted.items[after - 1];
		struct known_symbol *symbol = &names->symbols.items[entry->id];
		if (!entry->overlaps && address - symbol->start < symbol->size)
			return symbol;
	}
	struct known_symbol *best = NULL;
	range_index_for_each(probe, &names->ranges, address) {
		struct known_symbol *candidate = &names->symbols.items[probe.id];
		if (!best || is_closer(candidate, best))
			best = candidate;
	}
	return best;
}

static bool is_younger(const struct known_symbol *a, const struct known_symbol *b)
{
	return a->born != b->born ? a->born > b->born : a > b;
}

static void narrow(uint64_t change, uint64_t time, uint64_t *since, uint64_t *until)
{
	if (change <= time)
		*since = MAX(*since, change);
	else
		*until = MIN(*until, change);
}

struct known_symbol *known_names_symbol_at(const struct known_names *names, uint64_t address,
					   uint64_t time, uint64_t *since, uint64_t *until)
{
	bool wants_last = time == UINT64_MAX;
	struct known_symbol *youngest = NULL;
	struct known_symbol *oldest = NULL;
	*since = 0;
	*until = UINT64_MAX;
	range_index_for_each(probe, &names->ranges, address) {
		struct known_symbol *candidate = &names->symbols.items[probe.id];
		narrow(candidate->born, time, since, until);
		if (candidate->died != UINT64_MAX)
			narrow(candidate->died, time, since, until);
		if (!oldest || is_younger(oldest, candidate))
			oldest = candidate;
		if (candidate->born <= time && (!youngest || is_younger(candidate, youngest)))
			youngest = candidate;
	}
	if (!youngest)
		return oldest;
	return time < youngest->died || wants_last ? youngest : NULL;
}

uint32_t known_names_lines(const struct known_names *names, uint64_t address,
			   const struct event_line **levels)
{
	const uint32_t *id = id_map_find(&names->lines_at, address);
	if (!id)
		return 0;
	*levels = &names->levels.items[names->lines.items[*id].first];
	return names->lines.items[*id].count;
}

void known_names_deinit(struct known_names *names)
{
	vector_deinit(&names->symbols);
	hash_index_deinit(&names->symbol_index);
	range_index_deinit(&names->ranges);
	vector_deinit(&names->sorted);
	start_index_deinit(&names->starts);
	vector_deinit(&names->levels);
	vector_deinit(&names->lines);
	id_map_deinit(&names->lines_at);
}
