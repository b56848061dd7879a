/*
 * The JSON values that views are built from. Text from a recording enters a result only through
 * value_text(), so all that is in a result is safe to print. What was not measured is null.
 *
 * A function that makes a value, here or in a view, gives a new reference, or NULL when memory runs
 * out. json_pack()'s "o", value_set() and value_append() all take over that reference and fail on
 * NULL, so a caller checks only once.
 */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"
#include "base/cleanup.h"
#include "base/macros.h"

/* The text made safe to print, or JSON's null for NULL or "". */
json_t *value_text(const char *text);
json_t *value_count(uint64_t count);
json_t *value_measured(bool measured, uint64_t count);

/* The contents of a buffer that has been written to, or null if it is empty. */
json_t *value_from_buffer(struct buffer *text);

/*
 * A number that JSON shows with two decimals. Its last bit, which JSON's ten digits do not show,
 * leans towards the exact number. So text with fewer decimals has the digits of the exact number:
 * 1.546 is 1.55 in JSON, and yet 1.5 in text.
 */
json_t *value_hundredths(double exact);

/* From 0 to 100, in hundredths but never rounded to 0. Null if `whole` is 0. */
json_t *value_percent(uint64_t part, uint64_t whole);

/* One object with the members of both. It takes both references. */
json_t *value_join(json_t *first, json_t *second);

/* Each gives 0 or -ENOMEM. */
MUST_CHECK int value_set(json_t *object, const char *key, json_t *value);
MUST_CHECK int value_append(json_t *array, json_t *value);

/* Adds an empty array to `object`. Gives a borrowed reference to it, or NULL on failure. */
json_t *value_add_array(json_t *object, const char *key);

/* Follows a path such as "waker.comm". Gives NULL for null and for what is not there. */
json_t *value_at(const json_t *object, const char *path);
const char *value_text_at(const json_t *object, const char *path); /* "-" for none */
uint64_t value_count_at(const json_t *object, const char *path);   /* 0 for none */

#define AUTO_VALUE CLEANUP(json_decrefp)
