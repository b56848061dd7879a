#include "lib/diff/names.h"

#include "base/text.h"
#include "event/info.h"

/*
 * If the first `length` bytes of `name` are those of this side's program, gives the name of the
 * later side's program. Otherwise gives `name`.
 */
static const char *renamed(const struct diff_naming *naming, const char *name, size_t length)
{
	const char *own = recording_info(naming->own->recording, INFO_PROGRAM);
	const char *later = recording_info(naming->after->recording, INFO_PROGRAM);
	if (!own || !later || !*basename(later) || strncmp(name, basename(own), length) != 0)
		return name;
	return basename(later);
}

uint32_t diff_naming_module(const struct diff_naming *naming, uint32_t module)
{
	if (!module || naming->own == naming->after)
		return module;
	const char *name =
		renamed(naming, recording_module_name(naming->own->recording, module), SIZE_MAX);
	vector_for_each(later, &naming->after->recording->modules)
		if (strcmp(basename(later->path), name) == 0)
			return later->id;
	return 0;
}

static bool is_in_both(const struct diff_naming *naming, uint32_t id)
{
	const struct event_module *module = recording_module(naming->own->recording, id);
	vector_for_each(other, &naming->other->recording->modules)
		if (module->build_id_size && other->build_id_size == module->build_id_size &&
		    memcmp(other->build_id, module->build_id, module->build_id_size) == 0)
			return true;
	return false;
}

/*
 * Unnamed code is called "module+0x1234". If the module differs between the sides, such offsets do
 * not match, so all of them become "module+?".
 */
static bool spell_unnamed(const struct diff_naming *naming, const struct profile_label *label,
			  struct buffer *out)
{
	if (!label->by_offset) {
		buffer_add_text(out, label->name);
		return false;
	}
	const char *module = recording_module_name(naming->own->recording, label->module);
	size_t length = (size_t)(strrchr(label->function, '+') - label->function);
	bool moved = !is_in_both(naming, label->module);
	text_add_frame_name(out, renamed(naming, module, SIZE_MAX));
	buffer_add_text(out, moved ? "+?" : label->name + length);
	return moved;
}

static void spell_thread(const struct diff_naming *naming, const char *comm, struct buffer *out)
{
	const char *name = renamed(naming, comm, RECORDING_COMM_MAX);
	char cut[RECORDING_COMM_MAX + 1] = "";
	memcpy(cut, name, strnlen(name, RECORDING_COMM_MAX));
	text_add_frame_name(out, name == comm || naming->own == naming->after ? comm : cut);
}

bool diff_naming_spell(const struct diff_naming *naming, const struct profile_label *label,
		       struct buffer *out)
{
	static const char *const copy_marks[] = {".constprop.", ".isra.", ".part.", ".lto_priv.",
						 ".llvm."};
	if (label->unnamed)
		return spell_unnamed(naming, label, out);
	if (label->kind == LABEL_THREAD) {
		spell_thread(naming, label->name, out);
		return false;
	}
	if (label->kind == LABEL_PYTHON) {
		buffer_add_text(out, label->name);
		return false;
	}
	size_t whole = strlen(label->function);
	size_t kept = whole;
	for (size_t i = 0; i < ARRAY_LENGTH(copy_marks); i++) {
		const char *mark = strstr(label->function, copy_marks[i]);
		if (mark && strspn(mark + strlen(copy_marks[i]), "0123456789"))
			kept = MIN(kept, (size_t)(mark - label->function));
	}
	buffer_add(out, label->name, kept);
	buffer_add_text(out, label->name + whole);
	return false;
}

static const char *compared_name(const struct diff_naming *naming, uint32_t module)
{
	return renamed(naming, recording_module_name(naming->own->recording, module), SIZE_MAX);
}

static int describe_modules(const struct diff_naming *naming, struct compared_module *modules)
{
	const struct diff_naming reverse = {naming->other, naming->own, naming->after};
	CLEANUP(string_pool_deinit) struct string_pool others = {0};
	vector_for_each(module, &naming->other->recording->modules)
		if (!string_pool_copy(&others, compared_name(&reverse, module->id)))
			return -ENOMEM;
	modules[0].name = "";
	vector_for_each(module, &naming->own->recording->modules) {
		const char *name = compared_name(naming, module->id);
		uint32_t id;
		modules[module->id] = (struct compared_module){
			name, string_pool_find(&others, name, strlen(name), &id)};
	}
	return 0;
}

int diff_naming_describe(const struct diff_naming *naming, struct string_pool *strings,
			 struct compared_side *side)
{
	const struct profile *own = side->profile = naming->own;
	side->names = calloc(own->labels.count + 1, sizeof(*side->names));
	side->found = calloc(own->labels.count + 1, sizeof(*side->found));
	side->modules = calloc(own->recording->modules.count + 1, sizeof(*side->modules));
	if (!side->names || !side->found || !side->modules)
		return -ENOMEM;
	CLEANUP(buffer_deinit) struct buffer text = {0};
	for (size_t i = 0; i < own->labels.count; i++) {
		buffer_clear(&text);
		diff_naming_spell(naming, &own->labels.items[i], &text);
		side->names[i] = string_pool_copy(strings, buffer_text(&text));
		TRY(side->names[i] ? buffer_status(&text) : -ENOMEM);
	}
	return describe_modules(naming, side->modules);
}

void diff_naming_release(struct compared_side *side)
{
	free(side->names);
	free(side->modules);
	free(side->found);
}
