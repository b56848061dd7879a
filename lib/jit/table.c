#include "jit/table.h"

#include "event/info.h"

enum {
	WAITING_MAX = 1 << 18 /* how many nameless addresses are carried into a new segment */
};

enum address_state {
	ADDRESS_NAMELESS,
	ADDRESS_NAMED,
	ADDRESS_GUESSED, /* it has had two names, and when it changed is not known exactly */
};

static const char *name_of(const struct jit_table *table, const struct jit_entry *entry)
{
	return (const char *)table->names.bytes + entry->name;
}

static int append(struct jit_table *table, struct jit_entry entry, const char *name, size_t length)
{
	uint32_t id = (uint32_t)table->entries.count;
	entry.name = (uint32_t)table->names.size;
	buffer_add(&table->names, name, length);
	buffer_add_u8(&table->names, 0);
	TRY(buffer_status(&table->names));
	TRY(vector_append(&table->entries, entry));
	table->changed = true;
	TRY(id_map_set(&table->latest_at, entry.code.start, id));
	return range_index_add(&table->ranges, entry.code.start, entry.code.size, id);
}

static bool is_fuller_than(const struct jit_table *table, size_t quarters)
{
	return table->entries.count >= JIT_ENTRIES_MAX / 4 * quarters ||
	       table->names.size >= JIT_NAME_BYTES_MAX / 4 * quarters;
}

/*
 * Rebuilds a full table with its newest half of the names. Older names that cover a recorded
 * address are kept too, until they fill a quarter of the table.
 */
static int make_room(struct jit_table *table)
{
	AUTO_FREE bool *in_use = calloc(table->entries.count, sizeof(*in_use));
	if (!in_use)
		return -ENOMEM;
	id_map_for_each(address, &table->addresses)
		range_index_for_each(probe, &table->ranges, address->key)
			in_use[probe.id] = true;

	CLEANUP(jit_table_deinit) struct jit_table old = *table;
	*table = (struct jit_table){
		.addresses = old.addresses, .forgotten = old.forgotten, .ended = old.ended};
	old.addresses = (struct id_map){0};
	for (size_t i = 0; i < old.entries.count; i++) {
		const struct jit_entry *entry = &old.entries.items[i];
		bool recent = old.entries.count - i <= JIT_ENTRIES_MAX / 2 &&
			      old.names.size - entry->name <= JIT_NAME_BYTES_MAX / 2;
		const char *name = name_of(&old, entry);
		if (recent || (in_use[i] && !is_fuller_than(table, 1)))
			TRY(append(table, *entry, name, strlen(name)));
		else
			table->forgotten++;
	}
	return 0;
}

int jit_table_add(struct jit_table *table, struct jit_code code, const char *name, size_t length)
{
	length = strnlen(name, MIN(length, JIT_NAME_MAX));
	if (!length || !code.size || code.size > UINT64_MAX - code.start)
		return 0;
	if (table->ended && !code.born_is_guess && code.born > table->ended)
		return 0;
	if (is_fuller_than(table, 4))
		TRY(make_room(table));
	return append(table, (struct jit_entry){.code = code}, name, length);
}

int jit_table_move(struct jit_table *table, uint64_t from, struct jit_code code)
{
	const uint32_t *id = id_map_find(&table->latest_at, from);
	if (!id)
		return 0;
	struct jit_entry *old = &table->entries.items[*id];
	old->died = code.born;
	old->sent = false;
	char name[JIT_NAME_MAX + 1];
	int length = snprintf(name, sizeof(name), "%s", name_of(table, old));
	return jit_table_add(table, code, name, (size_t)length);
}

int jit_table_record(struct jit_table *table, uint64_t address)
{
	table->changed = true;
	return id_map_find(&table->addresses, address)
		       ? 0
		       : id_map_set(&table->addresses, address, ADDRESS_NAMELESS);
}

static const struct jit_entry *entry_at(const struct jit_table *table, uint64_t address,
					uint64_t time)
{
	const struct jit_entry *last = NULL;
	range_index_for_each(probe, &table->ranges, address) {
		const struct jit_entry *entry = &table->entries.items[probe.id];
		if (entry->code.born <= time && (!last || entry > last))
			last = entry;
	}
	return last;
}

int jit_table_inherit(struct jit_table *table, const struct jit_table *parent, uint64_t time)
{
	id_map_for_each(address, &table->addresses) {
		if (address->value != ADDRESS_NAMELESS || entry_at(table, address->key, UINT64_MAX))
			continue;
		const struct jit_entry *entry = entry_at(parent, address->key, time);
		if (!entry || is_fuller_than(table, 4))
			continue;
		const char *name = name_of(parent, entry);
		struct jit_entry copy = {.code = {entry->code.start, entry->code.size, 0, false}};
		TRY(append(table, copy, name, strlen(name)));
	}
	return 0;
}

bool jit_table_names_any(const struct jit_table *table)
{
	id_map_for_each(address, &table->addresses)
		if (entry_at(table, address->key, UINT64_MAX))
			return true;
	return false;
}

static int send_covering(struct jit_table *table, struct id_map_entry *address, uint32_t module,
			 const struct event_sink *sink, struct error *error)
{
	const char *first_name = NULL;
	bool renamed = false;
	bool guessed = false;
	range_index_for_each(probe, &table->ranges, address->key) {
		struct jit_entry *entry = &table->entries.items[probe.id];
		const char *name = name_of(table, entry);
		first_name = first_name ? first_name : name;
		renamed |= strcmp(name, first_name) != 0;
		guessed |= entry->code.born_is_guess;
		struct event event = {.type = EVENT_SYMBOL,
				      .symbol = {module, entry->code.start, entry->code.size, name,
						 entry->code.born, entry->died}};
		if (!entry->sent)
			TRY(event_send(sink, &event, error));
		entry->sent = true;
	}
	if (first_name)
		address->value = renamed && guessed ? ADDRESS_GUESSED : ADDRESS_NAMED;
	return 0;
}

int jit_table_send(struct jit_table *table, uint32_t module, const struct event_sink *sink,
		   struct error *error)
{
	if (!table->changed || !table->entries.count)
		return 0;
	table->changed = false;
	struct event guesses = {.type = EVENT_TALLY, .tally.name = TALLY_GUESS_PREFIX "jit_reuse"};
	id_map_for_each(address, &table->addresses) {
		bool counted = address->value == ADDRESS_GUESSED;
		TRY(send_covering(table, address, module, sink, error));
		guesses.tally.amount += !counted && address->value == ADDRESS_GUESSED;
	}
	return guesses.tally.amount ? event_send(sink, &guesses, error) : 0;
}

int jit_table_restart(struct jit_table *table)
{
	vector_for_each(entry, &table->entries)
		entry->sent = false;
	CLEANUP(id_map_deinit) struct id_map old = table->addresses;
	table->addresses = (struct id_map){0};
	id_map_for_each(address, &old)
		if (address->value == ADDRESS_NAMELESS && table->addresses.count < WAITING_MAX)
			TRY(id_map_set(&table->addresses, address->key, ADDRESS_NAMELESS));
	return 0;
}

void jit_table_deinit(struct jit_table *table)
{
	vector_deinit(&table->entries);
	buffer_deinit(&table->names);
	range_index_deinit(&table->ranges);
	id_map_deinit(&table->latest_at);
	id_map_deinit(&table->addresses);
	*table = (struct jit_table){0};
}
