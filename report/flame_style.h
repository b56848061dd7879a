/* The flags that say how a flame graph looks, as plain data. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct flame_palette;

/* What the flags of the same names set, with the meanings that they have in flamegraph.pl. */
struct flame_style {
	const char *title;
	const char *subtitle;
	const char *count_name;
	const struct flame_palette *palette;
	uint32_t width;
	double min_width; /* pixels, or a percentage of the whole */
	bool min_width_is_percent;
	bool min_width_given;
	bool reverse;
	bool inverted;
};
