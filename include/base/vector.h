/*
 * A growing array of any type: `VECTOR(struct task) tasks = {0};`. Growth moves the items, so keep
 * indexes rather than pointers. The macros take the vector's address and evaluate it more than
 * once.
 */
#pragma once

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/macros.h"

#define VECTOR(type)             \
	struct {                 \
		type *items;     \
		size_t count;    \
		size_t capacity; \
	}

/* The untyped halves of the macros below. */
MUST_CHECK int vector_grow(void *items_field, size_t *capacity, size_t wanted, size_t item_size);
MUST_CHECK int vector_set_count(void *items_field, size_t *count, size_t *capacity, size_t wanted,
				size_t item_size);

#define vector_item_size(v) sizeof(__typeof__(*(v)->items))

/* Makes room for `wanted` items in all. Gives 0 or -ENOMEM. */
#define vector_reserve(v, wanted)          \
	(likely((wanted) <= (v)->capacity) \
		 ? 0                       \
		 : vector_grow(&(v)->items, &(v)->capacity, wanted, vector_item_size(v)))

/* Sets the count; new items are zeroed. Gives 0 or -ENOMEM. */
#define vector_resize(v, wanted) \
	vector_set_count(&(v)->items, &(v)->count, &(v)->capacity, wanted, vector_item_size(v))

/* Appends a value, which may be a compound literal. Gives 0 or -ENOMEM. */
#define vector_append(v, ...)                                      \
	({                                                         \
		__typeof__(*(v)->items) appended_ = (__VA_ARGS__); \
		int room_ = vector_reserve(v, (v)->count + 1);     \
		if (room_ == 0)                                    \
			(v)->items[(v)->count++] = appended_;      \
		room_ == 0 ? 0 : -ENOMEM;                          \
	})

#define vector_last(v) (&(v)->items[(v)->count - 1])

#define vector_sort(v, compare) \
	((v)->count > 1 ? qsort((v)->items, (v)->count, vector_item_size(v), compare) : (void)0)

/* Declares `item` as a pointer to each item in turn. The body must not grow the vector. */
#define vector_for_each(item, v)                                                                 \
	for (__typeof__(&*(v)->items) item = (v)->items; item && item < (v)->items + (v)->count; \
	     item++)

#define vector_deinit(v) (free((v)->items), (void)memset(v, 0, sizeof(*(v))))

/* A scope guard for a local vector, whose first member is its storage. */
#define AUTO_VECTOR CLEANUP(cleanup_free)
