#include "report/analysis/wheres.h"

#include "profile/python.h"

enum {
	FUNCTIONS_MAX = 4, /* of the program's, in one chain */
	ENOUGH_BYTES = 72, /* a chain of two functions or more that is this long takes no other */
};

static const struct profile_label *label_at(const struct where_finder *finder, size_t depth)
{
	return &finder->sites->profile->labels.items[finder->path.labels.items[depth]];
}

static void add_link(struct buffer *text, bool after_gap, const char *name)
{
	buffer_printf(text, "%s%s%s", text->size ? " > " : "", after_gap ? "... > " : "", name);
}

static int keep_text(struct where_finder *finder, const char **text)
{
	*text = string_pool_copy(&finder->texts, buffer_text(&finder->text));
	return *text ? buffer_status(&finder->text) : -ENOMEM;
}

static void spell(struct where_finder *finder, const struct site *site)
{
	size_t shown = 0;
	bool skipped = false;
	for (size_t depth = site->origin; site->function && depth <= site->depth; depth++) {
		const struct profile_label *label = label_at(finder, depth);
		bool is_full =
			shown == FUNCTIONS_MAX || (shown > 1 && finder->text.size >= ENOUGH_BYTES);
		if (is_full || (site_is_nameless(label) && depth < site->depth)) {
			skipped = true;
			continue;
		}
		add_link(&finder->text, skipped, label->name);
		skipped = false;
		shown++;
	}
	/* Deep inside a program's own lock, the call that blocked does not make another place. */
	if (skipped && site->guessed && site->cause == CAUSE_LOCK)
		add_link(&finder->text, false, "...");
	else if (site->call)
		add_link(&finder->text, skipped, site->call);
}

/* The interpreter's frames are passed over, whether or not they are hidden. */
static bool is_telling_callee(const struct profile_label *label)
{
	return label->kind != LABEL_MARKER && !label->unnamed && !label_is_interpreter(label);
}

/* The user's function, what that called, and the call that blocked. */
static void spell_script(struct where_finder *finder, const struct site *site)
{
	add_link(&finder->text, false, site->function);
	size_t callees = 0;
	for (size_t depth = site->origin + 1; depth <= site->depth; depth++)
		if (is_telling_callee(label_at(finder, depth)) && !callees++)
			add_link(&finder->text, false, label_at(finder, depth)->name);
	/* The C functions behind the interpreter's locks say nothing that the cause does not. */
	bool is_plain = site->cause == CAUSE_GIL || site->cause == CAUSE_LOCK ||
			site->cause == CAUSE_CONDITION ||
			(site->call && strstr(site->call, "sem_"));
	if (site->call && !is_plain)
		add_link(&finder->text, callees > 1, site->call);
}

static void find_callers(const struct where_finder *finder, const struct site *site,
			 struct where *where)
{
	size_t level = 0;
	for (size_t depth = site->origin; site->function && depth-- && level < WHERE_CALLERS;) {
		const struct profile_label *caller = label_at(finder, depth);
		if (site->in_script && !label_is_script(caller) && caller->kind != LABEL_MARKER)
			continue;
		if (!site_is_telling_caller(caller))
			break;
		where->callers[level++] = caller->name;
	}
}

int where_of_stack(struct where_finder *finder, uint32_t stack, struct where *where)
{
	*where = (struct where){0};
	const uint32_t *known = id_map_find(&finder->by_stack, stack);
	if (known) {
		*where = finder->wheres.items[*known];
		return 0;
	}
	struct site site;
	TRY(site_of_stack(finder->sites, stack, &site));
	if (!site.function && !site.call)
		return 0;
	TRY(profile_stack_path(finder->sites->profile, stack, &finder->path));
	buffer_clear(&finder->text);
	(site.in_script ? spell_script : spell)(finder, &site);
	TRY(keep_text(finder, &where->text));
	find_callers(finder, &site, where);
	TRY(vector_append(&finder->wheres, *where));
	return id_map_set(&finder->by_stack, stack, (uint32_t)finder->wheres.count - 1);
}

int where_add_caller(struct where_finder *finder, struct where *where, size_t level)
{
	buffer_clear(&finder->text);
	add_link(&finder->text, false, where->callers[level]);
	add_link(&finder->text, level > 0, where->text);
	return keep_text(finder, &where->text);
}

void where_finder_deinit(struct where_finder *finder)
{
	profile_path_deinit(&finder->path);
	vector_deinit(&finder->wheres);
	id_map_deinit(&finder->by_stack);
	string_pool_deinit(&finder->texts);
	buffer_deinit(&finder->text);
}
