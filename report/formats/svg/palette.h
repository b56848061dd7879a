/* The colours of a flame graph. To add a palette, give it a row in palette.c. */
#pragma once

#include "report/formats/svg/flame.h"

struct legend_item {
	const char *label;
	uint32_t fill;
};

struct flame_palette {
	const char *name;
	uint32_t (*fill)(const struct flame_box *box); /* 0xRRGGBB */
	bool has_legend;
};

/* Gives the default palette if `name` is NULL, and NULL if the name is unknown. */
const struct flame_palette *palette_find(const char *name);

/* For a comparison. Its legend ends in an item with no label. */
extern const struct flame_palette palette_of_changes;
extern const struct legend_item palette_change_legend[];

/* The default palette's colours. A kind that the legend need not explain has no label. */
extern const struct legend_item palette_kinds[FLAME_KIND_COUNT];

/* Whether text on `fill` should be white. */
bool palette_is_dark(uint32_t fill);
