#include "lib/format/layout.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint32_t format_checksum(const void *bytes, size_t size)
{
	return (uint32_t)XXH3_64bits(bytes, size);
}

bool format_split_columns(const void *payload, size_t size, struct cursor columns[COLUMNS_MAX])
{
	memset(columns, 0, COLUMNS_MAX * sizeof(*columns));
	struct cursor bodies = cursor_over(payload, size);
	struct cursor sizes = cursor_slice(&bodies, cursor_varint(&bodies));
	for (size_t column = 0; sizes.left; column++) {
		struct cursor body = cursor_slice(&bodies, cursor_varint(&sizes));
		if (column < COLUMNS_MAX)
			columns[column] = body;
	}
	return !sizes.failed && !bodies.failed && !bodies.left;
}
