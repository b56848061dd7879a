#include "report/formats/svg/palette.h"

#include "base/hash.h"

/*
 * Tints of Okabe and Ito's colours. Kinds that are often neighbours differ in lightness as well as
 * in hue, so the graph still reads with any colour blindness, and in grey.
 */
const struct legend_item palette_kinds[FLAME_KIND_COUNT] = {
	[FLAME_PROGRAM] = {"program", 0xf0a030},
	[FLAME_LIBRARY] = {"library", 0xf0dc62},
	[FLAME_KERNEL] = {"kernel", 0xc98bb5},
	[FLAME_JIT] = {"JIT", 0x3fb596},
	[FLAME_PYTHON] = {"Python", 0x62b865},
	[FLAME_INLINED] = {"inlined", 0xfbdfc0},
	[FLAME_CODE] = {"other code", 0xdcc09a},
	[FLAME_SLEEPING] = {"sleeping", 0x8fd0f5},
	[FLAME_UNINTERRUPTIBLE] = {"uninterruptible", 0x00609c},
	[FLAME_RUNNABLE] = {"waiting for a CPU", 0xa83c00},
	[FLAME_OTHER_WAIT] = {"other wait", 0x8098ac},
	[FLAME_MISSING] = {"stack missing", 0x555555},
	[FLAME_THREAD] = {"thread", 0xd9d9d9},
	[FLAME_STRUCTURE] = {NULL, 0xececec},
};

/* A number from 0 to 1 that depends only on the name. `which` picks one of eight such numbers. */
static double name_fraction(const struct flame_box *box, unsigned which)
{
	return (uint8_t)(hash_bytes(box->name, strlen(box->name)) >> 8 * which) / 255.0;
}

/* Each channel goes `amount` of the way from one colour to the other. */
static uint32_t blend(uint32_t from, uint32_t to, double amount)
{
	uint32_t mixed = 0;
	for (unsigned shift = 0; shift < 24; shift += 8) {
		double first = from >> shift & 0xff, second = to >> shift & 0xff;
		mixed |= (uint32_t)(first + (second - first) * amount) << shift;
	}
	return mixed;
}

/* The shade varies a little with the name, which sets neighbours apart. */
static uint32_t fill_by_kind(const struct flame_box *box)
{
	double paling = box->kind <= FLAME_CODE ? 0.18 * name_fraction(box, 0) : 0;
	return blend(palette_kinds[box->kind].fill, 0xffffff, paling);
}

static uint32_t fill_hot(const struct flame_box *box)
{
	return blend(blend(0xf0562e, 0xf5d42c, name_fraction(box, 0)), 0xffffff,
		     0.15 * name_fraction(box, 1));
}

static uint32_t fill_io(const struct flame_box *box)
{
	return blend(blend(0x8888ee, 0x88b8f5, name_fraction(box, 0)), 0xffffff,
		     0.35 * name_fraction(box, 1));
}

/* The page's paint.js has the same colours. */
const struct legend_item palette_change_legend[] = {
	{"grew", 0xf5a54a},
	{"doubled, or new", 0xe2701a},
	{"shrank", 0x7fbbe8},
	{"halved, or gone", 0x3f92d2},
	{"noise, or with the total", 0xe2e2e2},
	{0},
};

static uint32_t fill_by_change(const struct flame_box *box)
{
	double before = (double)box->before, after = (double)(box->weight - box->before);
	double larger = MAX(before, after), smaller = MIN(before, after);
	if (!box->significant)
		return palette_change_legend[4].fill;
	uint32_t fill =
		palette_change_legend[(after < before ? 2 : 0) + (larger > 2 * smaller)].fill;
	return larger > 1.15 * smaller ? fill : blend(fill, 0xffffff, 0.5);
}

const struct flame_palette palette_of_changes = {"changes", fill_by_change, false};

static const struct flame_palette palettes[] = {
	{"kind", fill_by_kind, true},
	{"hot", fill_hot, false},
	{"io", fill_io, false},
};

const struct flame_palette *palette_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_LENGTH(palettes); i++)
		if (!name || !strcmp(name, palettes[i].name))
			return &palettes[i];
	return NULL;
}

bool palette_is_dark(uint32_t fill)
{
	return 299 * (fill >> 16) + 587 * (fill >> 8 & 0xff) + 114 * (fill & 0xff) < 110 * 1000;
}
