/*
 * Interns frames as (module, address, name) and stacks as (parent, frame), numbered as the event
 * stream numbers them. With a sink, each new one is also sent there. Zeroed is empty, with no sink.
 */
#pragma once

#include "base/hash_index.h"
#include "base/string_pool.h"
#include "base/vector.h"
#include "event/event.h"

struct table_frame {
	uint64_t address;
	uint32_t module;
	uint32_t name; /* in `names` */
};

struct table_stack {
	uint32_t parent;
	uint32_t frame;
};

struct stack_table {
	const struct event_sink *sink;
	VECTOR(struct table_frame) frames;
	VECTOR(struct table_stack) stacks;
	struct string_pool names;
	struct hash_index frame_index;
	struct hash_index stack_index;
};

/* Each gives 1 if it added something, 0 if that was known, or a negative errno. */
int stack_table_add_frame(struct stack_table *table, uint32_t module, uint64_t address,
			  const char *name, uint32_t *frame, struct error *error);
int stack_table_add_stack(struct stack_table *table, uint32_t parent, uint32_t frame,
			  uint32_t *stack, struct error *error);

/*
 * Interns `count` nested calls below `parent`, outermost first, and stores the stack that ends at
 * each frame in `stacks`. Returns 0 or a negative errno.
 */
int stack_table_add_path(struct stack_table *table, uint32_t parent, const uint32_t *frames,
			 uint32_t count, uint32_t *stacks, struct error *error);

/* Ids start at 1. */
static inline const struct table_frame *stack_table_frame(const struct stack_table *table,
							  uint32_t frame)
{
	return &table->frames.items[frame - 1];
}

static inline const struct table_stack *stack_table_stack(const struct stack_table *table,
							  uint32_t stack)
{
	return &table->stacks.items[stack - 1];
}

/* For a new segment: forgets everything, and keeps the sink and most of the memory. */
void stack_table_clear(struct stack_table *table);
void stack_table_deinit(struct stack_table *table);
