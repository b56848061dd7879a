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
	uint64_t functions; /* this and the rest are file offsets */
	uint64_t names;
	uint64_t end;
};

void go_table_init(struct go_table *table, const struct object *object);

/* If a function covers `address`, gives its extent and replaces `name`. */
bool go_table_find(const struct go_table *table, const struct object *object, uint64_t address,
		   struct object_extent *function, struct buffer *name);
