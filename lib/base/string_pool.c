#include "base/string_pool.h"

enum {
	BLOCK_SIZE_MIN = 1024,
	BLOCK_DOUBLINGS_MAX = 8
};

static uint32_t find(const struct string_pool *pool, const char *text, size_t length, uint64_t hash)
{
	hash_index_for_each(probe, &pool->index, hash) {
		const struct pooled_string *string = &pool->strings.items[probe.id];
		if (string->length == length && !memcmp(string->text, text, length))
			return probe.id + 1;
	}
	return 0;
}

static int make_room(struct string_pool *pool, size_t size)
{
	if (size <= pool->room_size)
		return 0;
	size_t usual = (size_t)BLOCK_SIZE_MIN << MIN(pool->blocks.count, BLOCK_DOUBLINGS_MAX);
	size = MAX(size, usual);
	TRY(vector_reserve(&pool->blocks, pool->blocks.count + 1));
	char *block = malloc(size);
	if (!block)
		return -ENOMEM;
	pool->blocks.items[pool->blocks.count++] = block;
	pool->room = block;
	pool->room_size = size;
	return 0;
}

int string_pool_add(struct string_pool *pool, const char *text, size_t length, uint32_t *id)
{
	*id = 0;
	if (!length)
		return 0;
	uint64_t hash = hash_bytes(text, length);
	*id = find(pool, text, length, hash);
	if (*id)
		return 0;
	TRY(make_room(pool, length + 1));
	TRY(vector_reserve(&pool->strings, pool->strings.count + 1));
	TRY(hash_index_add(&pool->index, hash, (uint32_t)pool->strings.count));
	memcpy(pool->room, text, length);
	pool->room[length] = '\0';
	pool->strings.items[pool->strings.count++] = (struct pooled_string){pool->room, length};
	pool->room += length + 1;
	pool->room_size -= length + 1;
	*id = (uint32_t)pool->strings.count;
	return 0;
}

const char *string_pool_copy(struct string_pool *pool, const char *text)
{
	uint32_t id;
	return string_pool_add(pool, text, strlen(text), &id) ? NULL : string_pool_text(pool, id);
}

bool string_pool_find(const struct string_pool *pool, const char *text, size_t length, uint32_t *id)
{
	*id = length ? find(pool, text, length, hash_bytes(text, length)) : 0;
	return *id || !length;
}

void string_pool_deinit(struct string_pool *pool)
{
	vector_for_each(block, &pool->blocks)
		free(*block);
	vector_deinit(&pool->blocks);
	vector_deinit(&pool->strings);
	hash_index_deinit(&pool->index);
	*pool = (struct string_pool){0};
}
