#include "base/vector.h"

int vector_grow(void *items_field, size_t *capacity, size_t wanted, size_t item_size)
{
	size_t grown = MAX(wanted, MAX(*capacity * 2, 8));
	void *items;
	memcpy(&items, items_field, sizeof(items));
	items = reallocarray(items, grown, item_size);
	if (!items)
		return -ENOMEM;
	memcpy(items_field, &items, sizeof(items));
	*capacity = grown;
	return 0;
}

int vector_set_count(void *items_field, size_t *count, size_t *capacity, size_t wanted,
		     size_t item_size)
{
	if (wanted > *capacity)
		TRY(vector_grow(items_field, capacity, wanted, item_size));
	if (wanted > *count) {
		char *items;
		memcpy(&items, items_field, sizeof(items));
		memset(items + *count * item_size, 0, (wanted - *count) * item_size);
	}
	*count = wanted;
	return 0;
}
