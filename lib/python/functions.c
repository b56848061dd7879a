#include "lib/python/functions.h"

enum {
	FUNCTIONS_MAX = 1 << 19,
	TEXT_SIZE_MAX = 32 << 20,
	/* The file stores a start that is a multiple of this in fewer bits. */
	START_ALIGNMENT = 16,
};

static int keep_text(struct function_pool *table, const char **text)
{
	size_t count = string_pool_count(&table->strings), size = strlen(*text);
	*text = string_pool_copy(&table->strings, *text);
	if (string_pool_count(&table->strings) > count)
		table->text_size += size;
	return *text ? 0 : -ENOMEM;
}

int function_pool_add(struct function_pool *table, struct python_function function, uint32_t *id)
{
	uint64_t hash =
		hash_pair(hash_bytes(function.name, strlen(function.name)),
			  hash_bytes(function.file, strlen(function.file)) + function.first_line);
	hash_index_for_each(probe, &table->index, hash) {
		const struct python_function *known = &table->functions.items[probe.id];
		*id = probe.id;
		if (known->first_line == function.first_line &&
		    known->line_count >= function.line_count &&
		    !strcmp(known->name, function.name) && !strcmp(known->file, function.file))
			return 0;
	}
	*id = PYTHON_GAP;
	if (table->functions.count >= FUNCTIONS_MAX || table->text_size >= TEXT_SIZE_MAX)
		return 0;
	TRY(keep_text(table, &function.name));
	TRY(keep_text(table, &function.file));
	function.start = table->next_start ?: START_ALIGNMENT;
	function.tag = 0;
	TRY(vector_append(&table->functions, function));
	table->next_start =
		function.start + (function.line_count / START_ALIGNMENT + 1) * START_ALIGNMENT;
	*id = (uint32_t)table->functions.count - 1;
	return hash_index_add(&table->index, hash, *id);
}

void function_pool_deinit(struct function_pool *table)
{
	vector_deinit(&table->functions);
	hash_index_deinit(&table->index);
	string_pool_deinit(&table->strings);
}
