/* Numbers, durations and sizes as people type and read them. */
#pragma once

#include <stdint.h>

#include "base/error.h"

#define NS_PER_US 1000ULL
#define NS_PER_MS 1000000ULL
#define NS_PER_S 1000000000ULL

/* A whole decimal number from `least` to `most`. */
int units_parse_number(const char *text, uint64_t least, uint64_t most, uint64_t *value,
		       struct error *error);

/* "500ms", "1.5s"; also ns, us, m, h and d. A bare number counts `bare_ns`. */
int units_parse_duration(const char *text, uint64_t bare_ns, uint64_t *ns, struct error *error);

/* "64K", "10M", "1G", "512B", in powers of 1024. A bare number counts `bare_bytes`. */
int units_parse_size(const char *text, uint64_t bare_bytes, uint64_t *bytes, struct error *error);

/* Returned by value, for use in one expression: `printf("%s", units_size(n).text)`. */
struct units_text {
	char text[32];
};

struct units_text units_duration(uint64_t ns); /* "1.25 s", "340 us" */
struct units_text units_size(uint64_t bytes);  /* "12.3 KiB" */
struct units_text units_count(uint64_t count); /* "1,234,567" */
