/*
 * The table of functions that the Go runtime needs for its own tracebacks (pclntab), and which
 * stripping therefore leaves. Only the layout of Go 1.18 and later is read.
 */
#pragma once

#include "base/buffer.h"
#include "object/object.h"

/* A zeroed one has no functions. */
struct go_table {
	uint64_t text; /* the address that entries count from */
	uint64_t function_count;
	uint8_t instruction_size; /* the unit of the tables of values */
	uint8_t flags_at;	  /* in a function's record */
	uint64_t functions;	  /* this and the rest are file offsets */
	uint64_t names;
	uint64_t values; /* the tables that give a value for each address in a function */
	uint64_t end;
};

void go_table_init(struct go_table *table, const struct object *object);

/* If a function covers `address`, gives its extent and replaces `name`. */
bool go_table_find(const struct go_table *table, const struct object *object, uint64_t address,
		   struct object_extent *function, struct buffer *name);

/* A function's frame at one of its instructions. */
struct go_frame {
	uint32_t size; /* how far the function has lowered sp */
	bool moves_sp; /* it also sets sp in ways that `size` does not follow */
};

bool go_table_frame(const struct go_table *table, const struct object *object, uint64_t address,
		    struct go_frame *frame);
