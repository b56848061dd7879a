/* Small language extensions that C lacks. */
#pragma once

#include <stdint.h>
#include <sys/param.h> /* MIN() and MAX(), which evaluate an argument twice */

#define ARRAY_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

#define PRINTF_LIKE(format_at, arguments_at) \
	__attribute__((format(printf, format_at, arguments_at)))
#define MUST_CHECK __attribute__((warn_unused_result))
#define UNUSED __attribute__((unused))

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

/* Evaluates to -1, 0 or 1, as a comparison function for qsort must. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Figures come from other people's files, and must not wrap around to look small. */
static inline uint64_t add_saturating(uint64_t a, uint64_t b)
{
	return a + b < a ? UINT64_MAX : a + b;
}

/* Returns from the calling function if `call` returns a negative errno. */
#define TRY(call)                      \
	do {                           \
		int tried_ = (call);   \
		if (tried_ < 0)        \
			return tried_; \
	} while (0)

#define CACHE_LINE 64
