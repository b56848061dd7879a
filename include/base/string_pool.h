/*
 * String interning: equal strings get equal ids, counted from 1, and id 0 is "". A string never
 * moves, so its pointer is valid until the pool is released. A zeroed struct is empty.
 */
#pragma once

#include "base/hash_index.h"
#include "base/vector.h"

struct pooled_string {
	const char *text;
	size_t length;
};

struct string_pool {
	VECTOR(struct pooled_string) strings;
	VECTOR(char *) blocks;
	char *room; /* the unused end of the newest block */
	size_t room_size;
	struct hash_index index;
};

/* `text` need not end in a NUL; the copy does. Returns 0 or -ENOMEM. */
MUST_CHECK int string_pool_add(struct string_pool *pool, const char *text, size_t length,
			       uint32_t *id);

/* Returns the pool's copy of a C string, or NULL when memory runs out. */
const char *string_pool_copy(struct string_pool *pool, const char *text);

/* Returns whether the string is there, without adding it. */
bool string_pool_find(const struct string_pool *pool, const char *text, size_t length,
		      uint32_t *id);

static inline const char *string_pool_text(const struct string_pool *pool, uint32_t id)
{
	return id ? pool->strings.items[id - 1].text : "";
}

static inline size_t string_pool_length(const struct string_pool *pool, uint32_t id)
{
	return id ? pool->strings.items[id - 1].length : 0;
}

/* Returns the number of ids, counting that of "": one more than the largest. */
static inline size_t string_pool_count(const struct string_pool *pool)
{
	return pool->strings.count + 1;
}

void string_pool_deinit(struct string_pool *pool);
