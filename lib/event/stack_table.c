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

/*
 * New stacks come in runs, each the child of the one before. Such a child is found next to its
 * parent and stays out of the index, which spares most of the cache misses and of the memory.
 */
int stack_table_add_stack(struct stack_table *table, uint32_t parent, uint32_t frame,
			  uint32_t *stack, struct error *error)
{
	bool follows_parent = parent == table->stacks.count;
	uint64_t hash = hash_u64((uint64_t)parent << 32 | frame);
	if (parent < table->stacks.count && stack_is(table, parent + 1, parent, frame)) {
		*stack = parent + 1;
		return 0;
	}
	if (!follows_parent) {
		hash_index_for_each(probe, &table->stack_index, hash) {
			if (stack_is(table, probe.id, parent, frame)) {
				*stack = probe.id;
				return 0;
			}
		}
	}
	if (vector_reserve(&table->stacks, table->stacks.count + 1) ||
	    (!follows_parent &&
	     hash_index_add(&table->stack_index, hash, (uint32_t)table->stacks.count + 1)))
		return error_no_memory(error);
	table->stacks.items[table->stacks.count++] = (struct table_stack){parent, frame};
	*stack = (uint32_t)table->stacks.count;
	struct event event = {.type = EVENT_STACK, .stack = {*stack, parent, frame}};
	return announce(table, &event, error);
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
