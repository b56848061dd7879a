/* Groups the copies of one name into functions, within each build of a module. */
#include <ctype.h>

#include "lib/profile/identity/namesakes.h"

enum {
	/*
	 * A copy is compared with at most this many of the latest functions, so that a huge number
	 * of equal names is still read quickly. Sorting puts the copies that match close together.
	 */
	CANDIDATES_MAX = 64,
	PADDING_SIZE_MAX = 64,
};

enum likeness {
	DIFFERENT,
	POSSIBLY_SAME,
	SAME,
};

bool copies_may_be_static(const char *raw)
{
	if (strchr(raw, '@') || !strncmp(raw, "_R", 2))
		return false;
	if (strncmp(raw, "_Z", 2) != 0) {
		/* A dot starts the suffix of a piece, or else ends the name of a Go package. */
		const char *dot = strrchr(raw, '.');
		return !dot || isdigit((unsigned char)dot[1]) || !strcmp(dot, ".cold");
	}
	/* C++ marks a static name with an L before its length. */
	for (const char *mark = strchr(raw, 'L'); mark; mark = strchr(mark + 1, 'L'))
		if (isdigit((unsigned char)mark[1]))
			return true;
	return strstr(raw, "_GLOBAL__N");
}

static const struct profile_label *label_of(const struct function_copy *copy)
{
	return &copy->profile->labels.items[copy->label];
}

/* Imported text has no symbols, and generated code gets a new address each time it is compiled. */
static bool has_only_name(const struct function_copy *copy)
{
	if (namesake_is_python(copy))
		return !*label_of(copy)->file;
	return copy->module->kind == MODULE_JIT || (copy->module->flags & MODULE_NAMES_FINAL) ||
	       label_of(copy)->unnamed;
}

int copies_find_definition(const struct function_copy *copy, struct function_facts *facts)
{
	const struct profile *profile = copy->profile;
	if (*facts->definition.file || has_only_name(copy))
		return 0;
	struct event_frame frame;
	profile_frame(profile, copy->frame, &frame);
	const struct profile_label *holder = profile_frame_label(profile, copy->frame, 0);
	return symbolizer_find_definition(profile->recording->symbolizer, &frame, holder->raw,
					  copy->level, &facts->definition);
}

/* The part of a path after its last "./" or "../". */
static const char *plain_tail(const char *path)
{
	for (const char *dots; (dots = strstr(path, "./"));)
		path = dots + 2;
	return path;
}

/* Each source file may spell the path of a header differently, and relative to another folder. */
static bool is_same_file(const char *first, const char *second)
{
	const char *a = plain_tail(first), *b = plain_tail(second);
	const char *longer = strlen(a) > strlen(b) ? a : b, *shorter = longer == a ? b : a;
	const char *end = longer + strlen(longer) - strlen(shorter);
	return *shorter && !strcmp(end, shorter) && (end == longer || end[-1] == '/');
}

/* Names can be very long, and equal ones from one profile are one string. */
static int compare_texts(const char *a, const char *b)
{
	return a == b ? 0 : strcmp(a, b);
}

static enum likeness compare_facts(const struct function_facts *a, const struct function_facts *b)
{
	bool have_parameters = *a->parameters && *b->parameters;
	if (have_parameters && compare_texts(a->parameters, b->parameters))
		return DIFFERENT;
	bool same_raw = !compare_texts(a->raw, b->raw);
	if ((same_raw || have_parameters) && !a->may_be_static && !b->may_be_static)
		return SAME;
	if (a->definition.line && b->definition.line) {
		bool same_place = a->definition.line == b->definition.line &&
				  is_same_file(a->definition.file, b->definition.file);
		return same_place ? SAME : DIFFERENT;
	}
	return same_raw && a->start && b->start ? DIFFERENT : POSSIBLY_SAME;
}

/* The function from `first` on that the copy is sure to belong to, or the only one that it can. */
static struct built_function *find_function(const built_function_list *functions, size_t first,
					    const struct function_copy *copy)
{
	struct built_function *possible = NULL;
	size_t possibilities = 0;
	if (functions->count - first > CANDIDATES_MAX)
		first = functions->count - CANDIDATES_MAX;
	for (size_t i = first; i < functions->count; i++) {
		enum likeness likeness = compare_facts(&copy->facts, &functions->items[i].facts);
		if (likeness == SAME)
			return &functions->items[i];
		if (likeness == POSSIBLY_SAME) {
			possible = &functions->items[i];
			possibilities++;
		}
	}
	return possibilities == 1 ? possible : NULL;
}

/* A function's own code comes first, then its pieces, and then its inlined copies. */
static int rank_of(const struct function_facts *facts)
{
	return !facts->start ? 2 : strchr(facts->raw, '.') != NULL;
}

static int compare_within_build(const void *first, const void *second)
{
	const struct function_copy *one = first, *other = second;
	const struct function_facts *a = &one->facts, *b = &other->facts;
	int order = compare_texts(b->parameters, a->parameters); /* backwards, so that "" is last */
	order = order ?: rank_of(a) - rank_of(b);
	order = order ?: COMPARE(a->start, b->start);
	order = order ?: COMPARE(b->definition.line, a->definition.line);
	order = order ?: strcmp(a->definition.file, b->definition.file);
	order = order ?: COMPARE(one->in_base, other->in_base);
	return order ?: COMPARE(one->frame, other->frame) ?: COMPARE(one->level, other->level);
}

/* Definitions are slow to find, and symbols alone settle most cases. */
static bool need_definitions(const struct function_copy *copies, size_t count)
{
	bool one_symbol = true, one_raw = true, all_parameters = true, any_static = false;
	for (size_t i = 0; i < count; i++) {
		const struct function_facts *facts = &copies[i].facts;
		one_symbol &= facts->start && facts->start == copies->facts.start;
		one_raw &= !strcmp(facts->raw, copies->facts.raw);
		all_parameters &= *facts->parameters != '\0';
		any_static |= facts->may_be_static;
	}
	return count > 1 && !one_symbol && (any_static || !(one_raw || all_parameters));
}

static int compare_raw_pointers(const void *first, const void *second)
{
	const struct function_copy *a = first, *b = second;
	return COMPARE((uintptr_t)a->facts.raw, (uintptr_t)b->facts.raw);
}

/*
 * Where only one side of a comparison has definitions, the other has summed functions that this one
 * tells apart. So both must go by what both know.
 */
static void forget_one_sided_definitions(struct function_copy *copies, size_t count)
{
	struct sides present = {0}, defined = {0};
	for (const struct function_copy *copy = copies; copy < copies + count; copy++) {
		*(copy->in_base ? &present.base : &present.later) = true;
		*(copy->in_base ? &defined.base : &defined.later) |=
			copy->facts.definition.line != 0;
	}
	if (present.base && present.later && defined.base != defined.later)
		for (size_t i = 0; i < count; i++)
			copies[i].facts.definition = (struct symbol_definition){.file = ""};
}

static int find_facts(struct function_copy *copies, size_t count)
{
	/* Many copies have one raw name, which need be demangled only once. */
	qsort(copies, count, sizeof(*copies), compare_raw_pointers);
	for (size_t i = 0; i < count; i++) {
		struct function_facts *facts = &copies[i].facts;
		if (i && facts->raw == copies[i - 1].facts.raw) {
			facts->parameters = copies[i - 1].facts.parameters;
			facts->may_be_static = copies[i - 1].facts.may_be_static;
			continue;
		}
		TRY(symbolizer_find_parameters(copies[i].profile->recording->symbolizer, facts->raw,
					       &facts->parameters));
		facts->may_be_static =
			namesake_is_python(&copies[i]) || copies_may_be_static(facts->raw);
	}
	if (need_definitions(copies, count))
		for (struct function_copy *copy = copies; copy < copies + count; copy++)
			TRY(copies_find_definition(copy, &copy->facts));
	forget_one_sided_definitions(copies, count);
	return 0;
}

/*
 * Whether a copy is the same code as the one that is sorted before it. The padding in front of a
 * kernel function counts too: it has a symbol of its own, with that function's name.
 */
static bool is_same_code(const struct function_copy *previous, const struct function_copy *copy)
{
	uint64_t slack = copy->module->kind == MODULE_KERNEL ? PADDING_SIZE_MAX : 0;
	return previous->facts.start && copy->facts.start &&
	       copy->facts.start - previous->facts.start <= slack;
}

/* The path of a function's module. For Python, it is the end of its file's: "json/__init__.py". */
static const char *path_of(const struct function_copy *copy)
{
	if (!namesake_is_python(copy))
		return copy->module->kind == MODULE_JIT ? "" : copy->module->path;
	const char *file = label_of(copy)->file;
	const char *last = strrchr(file, '/');
	const char *before = last ? memrchr(file, '/', (size_t)(last - file)) : NULL;
	return before ? before + 1 : file;
}

static int group_build(struct function_copy *copies, size_t count, built_function_list *functions)
{
	size_t first = functions->count;
	bool name_only = false;
	for (size_t i = 0; i < count; i++)
		name_only |= has_only_name(&copies[i]);
	if (!name_only)
		TRY(find_facts(copies, count));
	qsort(copies, count, sizeof(*copies), compare_within_build);
	for (struct function_copy *copy = copies; copy < copies + count; copy++) {
		bool as_previous = copy > copies && (name_only || is_same_code(copy - 1, copy));
		struct built_function *function = as_previous
							  ? &functions->items[copy[-1].function]
							  : find_function(functions, first, copy);
		if (!function) {
			const struct built_function added = {
				.copy = copy,
				.facts = copy->facts,
				.path = path_of(copy),
				.build = (uint32_t)first,
				.index = (uint32_t)functions->count,
				.name_only = name_only,
			};
			TRY(vector_append(functions, added));
			function = vector_last(functions);
		} else if (as_previous && copy->facts.start != copy[-1].facts.start && !name_only) {
			/* A function is described by its code, and not by its padding. */
			function->copy = copy;
			function->facts = copy->facts;
		}
		function->in_base |= copy->in_base;
		function->in_later |= !copy->in_base;
		copy->function = function->index;
	}
	return 0;
}

/* A module with no build id is taken for a build of its own. */
static int compare_builds(const void *first, const void *second)
{
	const struct function_copy *a = first, *b = second;
	int order = strcmp(namesake_program(a), namesake_program(b));
	order = order ?: COMPARE(a->module->build_id_size, b->module->build_id_size);
	if (order)
		return order;
	if (a->module->build_id_size)
		return memcmp(a->module->build_id, b->module->build_id, a->module->build_id_size);
	return COMPARE(a->in_base, b->in_base) ?: COMPARE(a->module->id, b->module->id);
}

int copies_group(struct function_copy *copies, size_t count, built_function_list *functions)
{
	qsort(copies, count, sizeof(*copies), compare_builds);
	for (size_t first = 0, end; first < count; first = end) {
		for (end = first; end < count && !compare_builds(&copies[first], &copies[end]);)
			end++;
		TRY(group_build(copies + first, end - first, functions));
	}
	return 0;
}
