#include "event/stack_table.h"

static int announce(const struct stack_table *table, const struct event *event, struct error *error)
{
	if (table->sink)
		TRY(event_send(table->sink, event, error));
	return 1;
}

int stack_table_add_frame(struct stack_table *table, uint32_t module, uint64_t address,
			  const char *name, uint32_t *frame, struct error *error)
{
	struct table_frame key = {.address = address, .module = module};
	if (name && string_pool_add(&table->names, name, strlen(name), &key.name))
		return error_no_memory(error);
	uint64_t hash = hash_pair(address, (uint64_t)key.name << 32 | module);
	hash_index_for_each(probe, &table->frame_index, hash) {
		if (!memcmp(stack_table_frame(table, probe.id), &key, sizeof(key))) {
			*frame = probe.id;
			return 0;
		}
	}
	if (vector_reserve(&table->frames, table->frames.count + 1) ||
	    hash_index_add(&table->frame_index, hash, (uint32_t)table->frames.count + 1))
		return error_no_memory(error);
	table->frames.items[table->frames.count++] = key;
	*frame = (uint32_t)table->frames.count;
	struct event event = {.type = EVENT_FRAME, .frame = {*frame, module, address, name}};
	return announce(table, &event, error);
}

static bool stack_is(const struct stack_table *table, uint32_t stack, uint32_t parent,
		     uint32_t frame)
{
	const struct table_stack *known = stack_table_stack(table, stack);
	return known->parent == parent && known->frame == frame;
}

static uint64_t hash_stack(uint32_t parent, uint32_t frame)
{
	return hash_u64((uint64_t)parent << 32 | frame);
}

/*
 * New stacks come in chains, each the child of the one before. Such a child is found next to its
 * parent and stays out of the index, which saves most of the cache misses and of the memory.
 */
static inline uint32_t find_stack(const struct stack_table *table, uint32_t parent, uint32_t frame)
{
	if (parent >= table->stacks.count)
		return 0;
	if (stack_is(table, parent + 1, parent, frame))
		return parent + 1;
	hash_index_for_each(probe, &table->stack_index, hash_stack(parent, frame))
		if (stack_is(table, probe.id, parent, frame))
			return probe.id;
	return 0;
}

static int add_chain(struct stack_table *table, uint32_t parent, const uint32_t *frames,
		     uint32_t count, uint32_t *stacks, struct error *error)
{
	const struct event_chain chain = {(uint32_t)table->stacks.count + 1, parent, count, frames};
	if (vector_reserve(&table->stacks, table->stacks.count + count) ||
	    (parent + 1 != chain.first &&
	     hash_index_add(&table->stack_index, hash_stack(parent, *frames), chain.first)))
		return error_no_memory(error);
	struct table_stack *added = table->stacks.items + table->stacks.count;
	for (uint32_t i = 0; i < count; i++) {
		added[i] = (struct table_stack){parent, frames[i]};
		parent = stacks[i] = chain.first + i;
	}
	table->stacks.count += count;
	return table->sink ? event_send_chain(table->sink, &chain, error) : 0;
}

int stack_table_add_stack(struct stack_table *table, uint32_t parent, uint32_t frame,
			  uint32_t *stack, struct error *error)
{
	uint32_t known = find_stack(table, parent, frame);
	if (known) {
		*stack = known;
		return 0;
	}
	TRY(add_chain(table, parent, &frame, 1, stack, error));
	return 1;
}

int stack_table_add_path(struct stack_table *table, uint32_t parent, const uint32_t *frames,
			 uint32_t count, uint32_t *stacks, struct error *error)
{
	for (uint32_t at = 0; at < count; parent = stacks[at++]) {
		stacks[at] = find_stack(table, parent, frames[at]);
		if (!stacks[at])
			return add_chain(table, parent, frames + at, count - at, stacks + at,
					 error);
	}
	return 0;
}

void stack_table_clear(struct stack_table *table)
{
	table->frames.count = 0;
	table->stacks.count = 0;
	string_pool_deinit(&table->names);
	hash_index_clear(&table->frame_index);
	hash_index_clear(&table->stack_index);
}

void stack_table_deinit(struct stack_table *table)
{
	vector_deinit(&table->frames);
	vector_deinit(&table->stacks);
	string_pool_deinit(&table->names);
	hash_index_deinit(&table->frame_index);
	hash_index_deinit(&table->stack_index);
}
