/* Numbers, durations and sizes as people type and read them. */
#pragma once

#include <stdint.h>

#include "base/error.h"

#define NS_PER_US 1000ULL
#define NS_PER_MS 1000000ULL
#define NS_PER_S 1000000000ULL

/* Parses a whole decimal number from `min` to `max`. */
int units_parse_number(const char *text, uint64_t min, uint64_t max, uint64_t *value,
		       struct error *error);

/*
 * Parses "500ms" or "1.5s"; also ns, us, m, h and d. A number with no unit is in units of
 * `bare_ns`.
 */
int units_parse_duration(const char *text, uint64_t bare_ns, uint64_t *ns, struct error *error);

/*
 * Parses "64K", "10M", "1G" or "512B", in powers of 1024. A number with no unit is in units of
 * `bare_bytes`.
 */
int units_parse_size(const char *text, uint64_t bare_bytes, uint64_t *bytes, struct error *error);

/* Text that is returned by value, for use in one expression: `printf("%s", units_size(n).text)`. */
struct units_text {
	char text[32];
};

struct units_text units_duration(uint64_t ns); /* "1.25 s", "340 us" */
struct units_text units_size(uint64_t bytes);  /* "12.3 KiB" */
struct units_text units_count(uint64_t count); /* "1,234,567" */
