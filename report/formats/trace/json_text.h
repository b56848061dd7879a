/*
 * JSON that is put together as text, for output so long that building a Jansson object for each
 * item would take most of the time. Jansson still encodes each distinct string, once. `before` is
 * literal JSON, such as a key. Running out of memory sets `buffer.failed`. Zeroed is empty.
 */
#pragma once

#include "base/id_map.h"
#include "base/string_pool.h"
#include "report/text/value.h"

struct json_text {
	struct buffer buffer;
	struct string_pool encodings;
	struct id_map by_address; /* these two give ids in `encodings` */
	struct id_map by_number;
};

static inline void json_text_add(struct json_text *text, const char *literal)
{
	buffer_add_text(&text->buffer, literal);
}

/* These two give what value_measured() and value_text() do. `string` must outlive `text`. */
void json_text_count(struct json_text *text, const char *before, bool measured, uint64_t count);
void json_text_string(struct json_text *text, const char *before, const char *string);

/* 1500 is 1.5, and 2000 is 2.0. */
void json_text_thousandths(struct json_text *text, const char *before, uint64_t thousandths);

/* Adds `value`, releases it, and remembers it under the caller's `number`. */
void json_text_add_new(struct json_text *text, uint32_t number, json_t *value);

/* Adds the value that has that number, or says that there is none. */
bool json_text_add_known(struct json_text *text, uint32_t number);

void json_text_deinit(struct json_text *text);
