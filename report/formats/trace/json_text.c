#include "report/formats/trace/json_text.h"

void json_text_count(struct json_text *text, const char *before, bool measured, uint64_t count)
{
	json_text_add(text, before);
	if (!measured) {
		json_text_add(text, "null");
		return;
	}
	char digits[20];
	size_t start = sizeof(digits);
	for (count = MIN(count, (uint64_t)INT64_MAX); count || start == sizeof(digits); count /= 10)
		digits[--start] = (char)('0' + count % 10);
	buffer_add(&text->buffer, digits + start, sizeof(digits) - start);
}

void json_text_thousandths(struct json_text *text, const char *before, uint64_t thousandths)
{
	json_text_count(text, before, true, thousandths / 1000);
	buffer_add_u8(&text->buffer, '.');
	uint64_t rest = thousandths % 1000;
	do {
		buffer_add_u8(&text->buffer, (uint8_t)('0' + rest / 100));
		rest = rest % 100 * 10;
	} while (rest);
}

static bool add_known(struct json_text *text, const struct id_map *map, uint64_t key)
{
	const uint32_t *id = id_map_find(map, key);
	if (id)
		buffer_add(&text->buffer, string_pool_text(&text->encodings, *id),
			   string_pool_length(&text->encodings, *id));
	return id;
}

static void add_new(struct json_text *text, struct id_map *map, uint64_t key, json_t *made)
{
	AUTO_VALUE json_t *value = made;
	AUTO_FREE char *encoded = value ? json_dumps(value, JSON_ENCODE_ANY) : NULL;
	uint32_t id;
	if (encoded && !string_pool_add(&text->encodings, encoded, strlen(encoded), &id) &&
	    !id_map_set(map, key, id))
		json_text_add(text, encoded);
	else
		text->buffer.failed = true;
}

void json_text_string(struct json_text *text, const char *before, const char *string)
{
	json_text_add(text, before);
	if (!add_known(text, &text->by_address, (uintptr_t)string))
		add_new(text, &text->by_address, (uintptr_t)string, value_text(string));
}

void json_text_add_new(struct json_text *text, uint32_t number, json_t *value)
{
	add_new(text, &text->by_number, number, value);
}

bool json_text_add_known(struct json_text *text, uint32_t number)
{
	return add_known(text, &text->by_number, number);
}

void json_text_deinit(struct json_text *text)
{
	buffer_deinit(&text->buffer);
	string_pool_deinit(&text->encodings);
	id_map_deinit(&text->by_address);
	id_map_deinit(&text->by_number);
}
