/*
 * Numbers the distinct Python functions of all processes, and gives each a range of made-up
 * addresses. A function is never forgotten, so there is a limit. A zeroed table is empty.
 */
#pragma once

#include "base/string_pool.h"
#include "python/python.h"

struct function_pool {
	VECTOR(struct python_function) functions;
	struct hash_index index;
	struct string_pool strings;
	size_t text_size;
	uint64_t next_start;
};

/* Takes all of `function` but `start` and `tag`. Gives PYTHON_GAP past the limit. 0 or -ENOMEM. */
MUST_CHECK int function_pool_add(struct function_pool *table, struct python_function function,
				 uint32_t *id);
void function_pool_deinit(struct function_pool *table);
