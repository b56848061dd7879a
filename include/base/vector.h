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

/* The macros below call these, which do not depend on the type of the items. */
MUST_CHECK int vector_grow(void *items_field, size_t *capacity, size_t wanted, size_t item_size);
MUST_CHECK int vector_set_count(void *items_field, size_t *count, size_t *capacity, size_t wanted,
				size_t item_size);

#define vector_item_size(v) sizeof(__typeof__(*(v)->items))

/* Makes room for `wanted` items in all. Returns 0 or -ENOMEM. */
#define vector_reserve(v, wanted)          \
	(likely((wanted) <= (v)->capacity) \
		 ? 0                       \
		 : vector_grow(&(v)->items, &(v)->capacity, wanted, vector_item_size(v)))

/* Sets the count; new items are zeroed. Returns 0 or -ENOMEM. */
#define vector_resize(v, wanted) \
	vector_set_count(&(v)->items, &(v)->count, &(v)->capacity, wanted, vector_item_size(v))

/* Appends a value, which may be a compound literal. Returns 0 or -ENOMEM. */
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

/* Sorts the items from `first` on. For many short lists, where qsort would be mostly overhead. */
#define vector_sort_tail(v, first, compare)                                             \
	do {                                                                            \
		size_t length_ = (v)->count - (first);                                  \
		__typeof__(&*(v)->items) tail_ = length_ ? (v)->items + (first) : NULL; \
		if (length_ > 8)                                                        \
			qsort(tail_, length_, sizeof(*tail_), compare);                 \
		for (size_t next_ = 1; length_ <= 8 && next_ < length_; next_++) {      \
			__typeof__(*tail_) moved_ = tail_[next_];                       \
			size_t at_ = next_;                                             \
			for (; at_ && compare(&tail_[at_ - 1], &moved_) > 0; at_--)     \
				tail_[at_] = tail_[at_ - 1];                            \
			tail_[at_] = moved_;                                            \
		}                                                                       \
	} while (0)

/* Declares `item` as a pointer to each item in turn. The body must not grow the vector. */
#define vector_for_each(item, v)                                                                 \
	for (__typeof__(&*(v)->items) item = (v)->items; item && item < (v)->items + (v)->count; \
	     item++)

#define vector_deinit(v) (free((v)->items), (void)memset(v, 0, sizeof(*(v))))

/* A scope guard for a local vector. It works because a vector's first member is `items`. */
#define AUTO_VECTOR CLEANUP(cleanup_free)
