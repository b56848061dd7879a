#include "report/text/value.h"

#include <math.h>

#include "base/text.h"

json_t *value_text(const char *text)
{
	if (!text || !*text)
		return json_null();
	CLEANUP(buffer_deinit) struct buffer printable = {0};
	text_add_printable(&printable, text);
	if (printable.failed)
		return NULL;
	return json_stringn_nocheck((const char *)printable.bytes, printable.size);
}

json_t *value_count(uint64_t count)
{
	return json_integer((json_int_t)MIN(count, (uint64_t)INT64_MAX));
}

json_t *value_measured(bool measured, uint64_t count)
{
	return measured ? value_count(count) : json_null();
}

json_t *value_from_buffer(struct buffer *text)
{
	const char *contents = buffer_text(text);
	return text->failed ? NULL : value_text(contents);
}

json_t *value_hundredths(double exact)
{
	double rounded = round(exact * 100) / 100;
	return json_real(rounded == 0 ? rounded : nextafter(rounded, exact));
}

json_t *value_percent(uint64_t part, uint64_t whole)
{
	if (!whole)
		return json_null();
	double percent = 100.0 * (double)part / (double)whole;
	return percent < 0.01 ? json_real(percent) : value_hundredths(percent);
}

json_t *value_join(json_t *first, json_t *second)
{
	if (json_object_update_new(first, second) == 0)
		return first;
	json_decref(first);
	return NULL;
}

int value_set(json_t *object, const char *key, json_t *value)
{
	return json_object_set_new(object, key, value) ? -ENOMEM : 0;
}

int value_append(json_t *array, json_t *value)
{
	return json_array_append_new(array, value) ? -ENOMEM : 0;
}

json_t *value_add_array(json_t *object, const char *key)
{
	return value_set(object, key, json_array()) < 0 ? NULL : json_object_get(object, key);
}

json_t *value_at(const json_t *object, const char *path)
{
	for (const char *dot; (dot = strchr(path, '.')); path = dot + 1)
		object = json_object_getn(object, path, (size_t)(dot - path));
	json_t *value = json_object_get(object, path);
	return json_is_null(value) ? NULL : value;
}

const char *value_text_at(const json_t *object, const char *path)
{
	const char *text = json_string_value(value_at(object, path));
	return text ? text : "-";
}

uint64_t value_count_at(const json_t *object, const char *path)
{
	return (uint64_t)json_integer_value(value_at(object, path));
}
