/*
 * Pairs the functions of one name across builds, where addresses and line numbers may all have
 * changed. It divides them by one thing after another, until no part has two functions of one
 * build. What cannot be divided reliably stays together, since a wrong pair would show a change
 * that never happened.
 */
#include "lib/profile/identity/namesakes.h"

/* No more functions of one name than this are paired by their order. */
enum {
	IN_ORDER_MAX = 64
};

struct part {
	struct built_function *functions;
	size_t count;
};

#define part_for_each(function, part)                            \
	for (struct built_function *function = (part).functions; \
	     function < (part).functions + (part).count; function++)

enum criterion {
	BY_PROGRAM,
	BY_PATH,
	BY_PARAMETERS,
	BY_FILE,
	CRITERION_COUNT,
};

static int compare_keys(const void *first, const void *second)
{
	const struct built_function *a = first, *b = second;
	return strcmp(a->key, b->key) ?: COMPARE(a->index, b->index);
}

/* The functions from `first` on that have its key. They must be sorted by key. */
static struct part run_at(struct part part, size_t first)
{
	size_t end = first;
	while (end < part.count && !strcmp(part.functions[first].key, part.functions[end].key))
		end++;
	return (struct part){part.functions + first, end - first};
}

static struct sides sides_of(struct part part)
{
	struct sides sides = {0};
	part_for_each(function, part)
	{
		sides.base |= function->in_base;
		sides.later |= function->in_later;
	}
	return sides;
}

/* How many of the keys each side has, and how many of those the other side lacks. */
struct census {
	size_t in_base, in_later, only_base, only_later;
	struct part gone, added; /* the last of each kind */
};

static struct census sort_and_count(struct part part)
{
	struct census census = {0};
	qsort(part.functions, part.count, sizeof(*part.functions), compare_keys);
	for (size_t first = 0; first < part.count;) {
		struct part run = run_at(part, first);
		struct sides sides = sides_of(run);
		census.in_base += sides.base;
		census.in_later += sides.later;
		if (!sides.later) {
			census.only_base++;
			census.gone = run;
		} else if (!sides.base) {
			census.only_later++;
			census.added = run;
		}
		first += run.count;
	}
	return census;
}

/*
 * If the name left one module and turned up in one other, then the module was renamed or the
 * function was moved. That is not so between the kernel and user code, or for two programs if one
 * of them ran on both sides.
 */
static void follow_move(struct part part)
{
	struct census census = sort_and_count(part);
	if (census.only_base != 1 || census.only_later != 1)
		return;
	const struct function_copy *from = census.gone.functions->copy;
	const struct function_copy *to = census.added.functions->copy;
	if ((from->module->kind == MODULE_KERNEL) != (to->module->kind == MODULE_KERNEL))
		return;
	if (from->module->kind == MODULE_PROGRAM && to->module->kind == MODULE_PROGRAM &&
	    (from->compared.on_both_sides || to->compared.on_both_sides))
		return;
	part_for_each(function, census.gone) function->key = census.added.functions->key;
}

/* Paths tell programs apart only within one side: the two sides are often built in two folders. */
static bool paths_tell_apart(struct part part)
{
	struct census census = sort_and_count(part);
	bool is_one_side = !census.in_base || !census.in_later;
	return MAX(census.in_base, census.in_later) > 1 &&
	       (is_one_side || census.only_base < census.in_base);
}

/* Each build's functions are next to each other, since the order of copies_group() is kept. */
static bool has_rivals(struct part part)
{
	bool rivals = false;
	part_for_each(function, part)
	{
		if (function->name_only)
			return false;
		rivals |= function > part.functions && function->build == function[-1].build;
	}
	return rivals;
}

static const char *key_of(const struct built_function *function, enum criterion criterion)
{
	switch (criterion) {
	case BY_PROGRAM:
		return namesake_program(function->copy);
	case BY_PATH:
		return function->path;
	case BY_PARAMETERS:
		return function->facts.parameters;
	default:
		return basename(function->facts.definition.file);
	}
}

/* Gives each function its key. They all get the same one if the criterion does not apply. */
static void set_keys(struct part part, enum criterion criterion)
{
	bool applies = true;
	part_for_each(function, part)
	{
		function->key = key_of(function, criterion);
		applies &= *function->key != '\0';
	}
	if (criterion == BY_PROGRAM)
		follow_move(part);
	else
		applies &= criterion == BY_PATH ? paths_tell_apart(part) : has_rivals(part);
	if (!applies)
		part_for_each(function, part) function->key = "";
}

static int compare_by_source(const void *first, const void *second)
{
	const struct built_function *a = first, *b = second;
	int order = COMPARE(a->build, b->build);
	order = order ?: strcmp(a->facts.definition.file, b->facts.definition.file);
	order = order ?: COMPARE(a->facts.definition.line, b->facts.definition.line);
	return order ?: COMPARE(a->index, b->index);
}

static int compare_by_address(const void *first, const void *second)
{
	const struct built_function *a = first, *b = second;
	int order = COMPARE(a->build, b->build) ?: COMPARE(a->facts.start, b->facts.start);
	return order ?: COMPARE(a->index, b->index);
}

/*
 * Only functions that were sampled are known, so two builds may have equally many and yet different
 * ones. It shows when a line or a symbol of the first build has another place in a later one's
 * order.
 */
static bool order_is_doubtful(struct part part, size_t each)
{
	for (size_t i = each; i < part.count; i++) {
		const struct function_facts *later = &part.functions[i].facts;
		const struct function_facts *paired = &part.functions[i % each].facts;
		for (size_t k = 0; k < each; k++) {
			const struct function_facts *other = &part.functions[k].facts;
			if (later->definition.line == other->definition.line &&
			    later->definition.line != paired->definition.line)
				return true;
			if (!strcmp(later->raw, other->raw) && strcmp(later->raw, paired->raw) != 0)
				return true;
		}
	}
	return false;
}

/*
 * An edit keeps the order of functions in their file, and a linker keeps the order of the files. So
 * if each build has equally many, they are paired in that order. Gives how many that is, or else 1.
 */
static size_t sort_into_order(struct part part)
{
	if (!has_rivals(part))
		return 1;
	bool all_lines = true, all_starts = true;
	part_for_each(function, part)
	{
		all_lines &= function->facts.definition.line != 0;
		all_starts &= function->facts.start != 0;
	}
	qsort(part.functions, part.count, sizeof(*part.functions),
	      all_lines ? compare_by_source : compare_by_address);
	size_t each = 0;
	while (each < part.count && part.functions[each].build == part.functions->build)
		each++;
	if (each == part.count)
		return each;
	if (!(all_lines || all_starts) || part.count % each || each > IN_ORDER_MAX)
		return 1;
	for (size_t i = each; i < part.count; i++)
		if ((part.functions[i].build != part.functions[i - 1].build) != (i % each == 0))
			return 1;
	return order_is_doubtful(part, each) ? 1 : each;
}

static void divide(struct part part, enum criterion criterion, uint32_t *pairings)
{
	if (criterion == CRITERION_COUNT) {
		size_t each = sort_into_order(part);
		for (size_t i = 0; i < part.count; i++)
			part.functions[i].pairing = *pairings + (uint32_t)(i % each);
		*pairings += (uint32_t)each;
		return;
	}
	set_keys(part, criterion);
	qsort(part.functions, part.count, sizeof(*part.functions), compare_keys);
	for (size_t first = 0; first < part.count;) {
		struct part run = run_at(part, first);
		first += run.count;
		divide(run, criterion + 1, pairings);
	}
}

uint32_t builds_pair(built_function_list *functions)
{
	uint32_t pairings = 0;
	divide((struct part){functions->items, functions->count}, BY_PROGRAM, &pairings);
	return pairings;
}
