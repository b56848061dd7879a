/* Helps to keep a vector of plain numbers in ascending order, with no repeats. */
#pragma once

#include <stdint.h>

#include "base/vector.h"

/* Comparison functions for vector_sort and bsearch. */
static inline int sorted_compare_u32(const void *first, const void *second)
{
	return COMPARE(*(const uint32_t *)first, *(const uint32_t *)second);
}

static inline int sorted_compare_u64(const void *first, const void *second)
{
	return COMPARE(*(const uint64_t *)first, *(const uint64_t *)second);
}

/* Leaves one of each number in a sorted vector. */
#define sorted_drop_repeats(v)                                         \
	do {                                                           \
		size_t kept_ = 0;                                      \
		vector_for_each(item_, v)                              \
			if (!kept_ || *item_ != (v)->items[kept_ - 1]) \
				(v)->items[kept_++] = *item_;          \
		(v)->count = kept_;                                    \
	} while (0)
