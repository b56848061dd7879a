/* Finds for each of several functions of one name the shortest detail that no other has. */
#include <inttypes.h>

#include "base/text.h"
#include "lib/profile/identity/namesakes.h"

/* Longer lists are cut. If two are then equal, a clue tells them apart. */
enum {
	PARAMETERS_SIZE_MAX = 1024
};

/* What may follow a function's parameters, in the order in which they are tried. */
enum clue {
	CLUE_NONE,
	CLUE_MODULE_PATH,
	CLUE_FILE_NAME,
	CLUE_LINE,
	CLUE_FILE_PATH,
	CLUE_ADDRESS,
	CLUE_NUMBER,
	CLUE_COUNT,
};

/* The functions of one program, each as one of its builds. */
struct rivals {
	struct built_function **functions;
	size_t count;
	bool parameters_differ;
};

/* Says whether the function has that clue. */
static bool add_clue(struct buffer *out, const struct built_function *function, size_t number,
		     enum clue clue)
{
	const struct symbol_definition *definition = &function->facts.definition;
	switch (clue) {
	case CLUE_MODULE_PATH:
		text_add_frame_name(out, function->path);
		return *function->path;
	case CLUE_FILE_NAME:
		text_add_frame_name(out, basename(definition->file));
		return *definition->file && !namesake_is_python(function->copy);
	case CLUE_LINE:
	case CLUE_FILE_PATH:
		/* A Python function's name has its file's already. */
		if (clue == CLUE_LINE && namesake_is_python(function->copy)) {
			buffer_printf(out, "line %" PRIu32, definition->line);
			return definition->line;
		}
		text_add_frame_name(out, clue == CLUE_LINE ? basename(definition->file)
							   : definition->file);
		buffer_printf(out, ":%" PRIu32, definition->line);
		return definition->line;
	case CLUE_ADDRESS:
		buffer_printf(out, "0x%" PRIx64, function->facts.start);
		return function->facts.start;
	default:
		buffer_printf(out, "#%zu", number + 1);
		return true;
	}
}

/* Replaces `out` with a detail, and says whether the function has what that needs. */
static bool spell_detail(struct buffer *out, const struct rivals *rivals, size_t index,
			 enum clue clue)
{
	const struct built_function *function = rivals->functions[index];
	buffer_clear(out);
	if (rivals->parameters_differ) {
		char cut[PARAMETERS_SIZE_MAX + 1] = "";
		size_t size = strnlen(function->facts.parameters, PARAMETERS_SIZE_MAX);
		text_add_frame_name(out, memcpy(cut, function->facts.parameters, size));
		buffer_add_text(out, function->facts.parameters[size] ? "...)" : "");
	}
	if (clue == CLUE_NONE)
		return out->size || rivals->count == 1;
	buffer_add_text(out, " [");
	bool known = add_clue(out, function, index, clue);
	buffer_add_u8(out, ']');
	return known;
}

static int make_identity(const struct built_function *function, const char *detail,
			 struct function_identity **identity)
{
	size_t size = strlen(detail) + 1;
	*identity = calloc(1, sizeof(**identity) + size);
	if (!*identity)
		return -ENOMEM;
	(*identity)->module = function->copy->compared.name;
	memcpy((*identity)->detail, detail, size);
	return 0;
}

/* A path says nothing if it is the only one, even where the others have parameters. */
static bool is_useful(const struct rivals *rivals, enum clue clue)
{
	bool paths_differ = false;
	for (size_t i = 0; i < rivals->count; i++)
		paths_differ |= strcmp(rivals->functions[i]->path, rivals->functions[0]->path) != 0;
	return clue != CLUE_MODULE_PATH || paths_differ;
}

/* Makes an identity for each function that has none yet, and that the clue singles out. */
static int try_clue(const struct rivals *rivals, enum clue clue,
		    struct function_identity **by_pairing)
{
	CLEANUP(string_pool_deinit) struct string_pool details = {0};
	CLEANUP(buffer_deinit) struct buffer text = {0};
	AUTO_FREE uint32_t *ids = calloc(rivals->count, sizeof(*ids));
	AUTO_FREE uint32_t *uses = calloc(rivals->count + 1, sizeof(*uses));
	if (!ids || !uses)
		return -ENOMEM;
	for (size_t i = 0; i < rivals->count; i++) {
		struct built_function *function = rivals->functions[i];
		if (clue == CLUE_FILE_NAME && !by_pairing[function->pairing])
			TRY(copies_find_definition(function->copy, &function->facts));
		bool known = spell_detail(&text, rivals, i, clue);
		const char *detail = buffer_text(&text);
		TRY(buffer_status(&text));
		TRY(string_pool_add(&details, detail, text.size, &ids[i]));
		uses[ids[i]] += known ? 1 : 2;
	}
	for (size_t i = 0; i < rivals->count; i++) {
		struct function_identity **identity = &by_pairing[rivals->functions[i]->pairing];
		if (!*identity && uses[ids[i]] == 1)
			TRY(make_identity(rivals->functions[i], string_pool_text(&details, ids[i]),
					  identity));
	}
	return 0;
}

static int describe_rivals(struct rivals rivals, struct function_identity **by_pairing)
{
	for (size_t i = 0; i < rivals.count; i++)
		rivals.parameters_differ |= strcmp(rivals.functions[i]->facts.parameters,
						   rivals.functions[0]->facts.parameters) != 0;
	for (enum clue clue = 0; clue < CLUE_COUNT; clue++)
		if (is_useful(&rivals, clue))
			TRY(try_clue(&rivals, clue, by_pairing));
	return 0;
}

static int compare_programs(const void *first, const void *second)
{
	const struct built_function *const *a = first, *const *b = second;
	return strcmp(namesake_program((*a)->copy), namesake_program((*b)->copy));
}

static int compare_shown(const void *first, const void *second)
{
	const struct built_function *const *a = first, *const *b = second;
	return compare_programs(a, b) ?: COMPARE((*a)->pairing, (*b)->pairing);
}

int details_make_identities(built_function_list *functions, uint32_t count,
			    identity_list *identities)
{
	/* A function is described as it is in the later side of a comparison. */
	AUTO_VECTOR VECTOR(struct built_function *) shown = {0};
	TRY(vector_resize(&shown, count));
	vector_for_each(function, functions) {
		struct built_function **chosen = &shown.items[function->pairing];
		if (!*chosen || (function->in_later && !(*chosen)->in_later))
			*chosen = function;
	}
	vector_sort(&shown, compare_shown);

	TRY(vector_resize(identities, identities->count + count));
	struct function_identity **by_pairing = identities->items + identities->count - count;
	for (size_t first = 0, end; first < count; first = end) {
		for (end = first;
		     end < count && !compare_programs(&shown.items[first], &shown.items[end]);)
			end++;
		TRY(describe_rivals((struct rivals){shown.items + first, end - first, false},
				    by_pairing));
		for (size_t i = first; i < end; i++)
			by_pairing[shown.items[i]->pairing]->needs_module = end - first < count;
	}
	return 0;
}
