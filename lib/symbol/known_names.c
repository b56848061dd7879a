#include "lib/symbol/known_names.h"

static int add_other_name(struct known_names *names, uint64_t start, const char *name)
{
	if (!name)
		return -ENOMEM;
	if (!id_map_find(&names->others_at, start)) {
		TRY(vector_append(&names->others, (struct other_names){0}));
		TRY(id_map_set(&names->others_at, start, (uint32_t)names->others.count - 1));
	}
	struct other_names *others = &names->others.items[*id_map_find(&names->others_at, start)];
	for (uint32_t i = 0; i < others->count; i++)
		if (!strcmp(others->names[i], name))
			return 0;
	if (others->count < OTHER_NAMES_MAX)
		others->names[others->count++] = name;
	return 0;
}

const struct other_names *known_names_others(const struct known_names *names, uint64_t start)
{
	const uint32_t *index = id_map_find(&names->others_at, start);
	return index ? &names->others.items[*index] : NULL;
}

int known_names_add_symbol(struct known_names *names, struct string_pool *strings,
			   const struct event_symbol *symbol, bool from_file)
{
	const char *name = symbol->name ?: "";
	if (!symbol->size)
		return add_other_name(names, symbol->start, string_pool_copy(strings, name));
	struct known_symbol added = {
		.start = symbol->start,
		.size = symbol->size,
		.born = symbol->born,
		.died = symbol->died ? symbol->died : UINT64_MAX,
		.from_file = from_file,
	};
	TRY(string_pool_add(strings, name, strlen(name), &added.raw));
	uint64_t hash = hash_pair(hash_pair(added.start, added.size), added.born + added.raw);
	hash_index_for_each(probe, &names->seen, hash) {
		struct known_symbol *known = &names->symbols.items[probe.id];
		if (known->start == added.start && known->size == added.size &&
		    known->born == added.born && known->raw == added.raw) {
			known->died = MIN(known->died, added.died);
			known->from_file &= from_file;
			return 0;
		}
	}
	uint32_t id = (uint32_t)names->symbols.count;
	TRY(vector_append(&names->symbols, added));
	TRY(hash_index_add(&names->seen, hash, id));
	return range_index_add(&names->ranges, added.start, added.size, id);
}

int known_names_add_lines(struct known_names *names, struct string_pool *strings,
			  const struct event_lines *lines)
{
	if (!lines->count || id_map_find(&names->lines_at, lines->address))
		return 0;
	uint32_t first = (uint32_t)names->levels.count;
	for (uint32_t i = 0; i < MIN(lines->count, EVENT_LINES_MAX); i++) {
		struct event_line level = lines->levels[i];
		level.function = string_pool_copy(strings, level.function ?: "");
		level.file = string_pool_copy(strings, level.file ?: "");
		if (level.decl_line)
			level.decl_file = string_pool_copy(strings, level.decl_file);
		if (!level.function || !level.file || (level.decl_line && !level.decl_file))
			return -ENOMEM;
		TRY(vector_append(&names->levels, level));
	}
	TRY(vector_append(&names->levels, (struct event_line){0}));
	return id_map_set(&names->lines_at, lines->address, first);
}

/*
 * Of two names for one function, the recording's wins even if it arrived after the file's had been
 * looked up. Otherwise a recording that is followed would get other names than one read whole.
 */
static bool is_better(const struct known_symbol *candidate, const struct known_symbol *best)
{
	if (!candidate->raw != !best->raw)
		return candidate->raw;
	if (candidate->start != best->start)
		return candidate->start > best->start;
	if (candidate->from_file != best->from_file)
		return best->from_file;
	return candidate < best;
}

struct known_symbol *known_names_symbol(const struct known_names *names, uint64_t address)
{
	struct known_symbol *best = NULL;
	range_index_for_each(probe, &names->ranges, address) {
		struct known_symbol *candidate = &names->symbols.items[probe.id];
		if (!best || is_better(candidate, best))
			best = candidate;
	}
	return best;
}

static bool is_younger(const struct known_symbol *a, const struct known_symbol *b)
{
	return a->born != b->born ? a->born > b->born : a > b;
}

/* Shortens the span around `time` so that it does not reach across the moment `change`. */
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
			   struct event_line levels[EVENT_LINES_MAX])
{
	const uint32_t *first = id_map_find(&names->lines_at, address);
	uint32_t count = 0;
	for (; first && names->levels.items[*first + count].function; count++)
		levels[count] = names->levels.items[*first + count];
	return count;
}

uint32_t known_names_python_line(const struct known_names *names, uint64_t address,
				 struct event_line levels[EVENT_LINES_MAX])
{
	if (known_names_lines(names, address, levels))
		return 1;
	const struct known_symbol *symbol = known_names_symbol(names, address);
	if (!symbol || !known_names_lines(names, symbol->start, levels))
		return 0;
	uint64_t offset = address - symbol->start - 1;
	levels->line =
		offset <= UINT32_MAX - levels->decl_line ? levels->decl_line + (uint32_t)offset : 0;
	return 1;
}

void known_names_deinit(struct known_names *names)
{
	vector_deinit(&names->symbols);
	hash_index_deinit(&names->seen);
	range_index_deinit(&names->ranges);
	vector_deinit(&names->levels);
	id_map_deinit(&names->lines_at);
	vector_deinit(&names->others);
	id_map_deinit(&names->others_at);
}
