#include "base/units.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct unit {
	const char *suffix;
	uint64_t scale;
};

static const struct unit duration_units[] = {
	{"ns", 1},
	{"us", NS_PER_US},
	{"ms", NS_PER_MS},
	{"s", NS_PER_S},
	{"m", 60 * NS_PER_S},
	{"min", 60 * NS_PER_S},
	{"h", 3600 * NS_PER_S},
	{"d", 86400 * NS_PER_S},
	{NULL, 0},
};

static const struct unit size_units[] = {
	{"B", 1},	  {"k", 1 << 10},  {"K", 1 << 10},   {"KB", 1 << 10},
	{"KiB", 1 << 10}, {"M", 1 << 20},  {"MB", 1 << 20},  {"MiB", 1 << 20},
	{"G", 1 << 30},	  {"GB", 1 << 30}, {"GiB", 1 << 30}, {NULL, 0},
};

/*
 * Parses digits with an optional fraction, and then a unit. Unlike strtod, it is exact and ignores
 * the locale.
 */
static bool parse_scaled(const char *text, const struct unit *units, uint64_t bare, uint64_t *value)
{
	__uint128_t digits = 0;
	uint64_t divisor = 1;
	bool any = false, in_fraction = false;
	for (; isdigit((unsigned char)*text) || (*text == '.' && !in_fraction); text++) {
		if (*text == '.') {
			in_fraction = true;
			continue;
		}
		digits = digits * 10 + (unsigned)(*text - '0');
		if (digits > UINT64_MAX || divisor > UINT64_MAX / 10)
			return false;
		divisor *= in_fraction ? 10 : 1;
		any = true;
	}
	uint64_t scale = *text ? 0 : bare;
	for (; units->suffix; units++)
		if (!strcmp(text, units->suffix))
			scale = units->scale;
	digits = digits * scale / divisor;
	*value = (uint64_t)digits;
	return any && scale && digits <= INT64_MAX;
}

int units_parse_number(const char *text, uint64_t min, uint64_t max, uint64_t *value,
		       struct error *error)
{
	char *end;
	errno = 0;
	*value = strtoull(text, &end, 10);
	if (!isdigit((unsigned char)*text) || *end || errno || *value < min || *value > max)
		return error_set(error, EINVAL,
				 "'%s' is not a whole number from %" PRIu64 " to %" PRIu64, text,
				 min, max);
	return 0;
}

int units_parse_duration(const char *text, uint64_t bare_ns, uint64_t *ns, struct error *error)
{
	if (!parse_scaled(text, duration_units, bare_ns, ns))
		return error_set(error, EINVAL,
				 "'%s' is not a duration; write it like 500ms, 30s or 5m", text);
	return 0;
}

int units_parse_size(const char *text, uint64_t bare_bytes, uint64_t *bytes, struct error *error)
{
	if (!parse_scaled(text, size_units, bare_bytes, bytes))
		return error_set(error, EINVAL, "'%s' is not a size; write it like 64K or 10M",
				 text);
	return 0;
}

/*
 * Writes three significant digits, in the largest of the units in `names` that the value reaches.
 */
static struct units_text format_scaled(uint64_t whole, double step, const char *const names[4])
{
	struct units_text result;
	double value = (double)whole;
	size_t unit = 0;
	for (; unit < 3 && value >= step - 0.5; unit++)
		value /= step;
	int decimals = !unit ? 0 : (value < 99.95) + (value < 9.995);
	(void)snprintf(result.text, sizeof(result.text), "%.*f %s", decimals, value, names[unit]);
	return result;
}

struct units_text units_duration(uint64_t ns)
{
	static const char *const names[] = {"ns", "us", "ms", "s"};
	return format_scaled(ns, 1000, names);
}

struct units_text units_size(uint64_t bytes)
{
	static const char *const names[] = {"B", "KiB", "MiB", "GiB"};
	return format_scaled(bytes, 1024, names);
}

struct units_text units_count(uint64_t count)
{
	struct units_text result = {0};
	char digits[24];
	int length = snprintf(digits, sizeof(digits), "%" PRIu64, count);
	char *out = result.text;
	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*out++ = ',';
		*out++ = digits[i];
	}
	return result;
}
