#include "report/views/hot_path.h"

#include "profile/roles.h"
#include "report/text/value.h"
#include "report/text/width.h"

enum {
	ROWS_MAX = 4,
	NAME_WIDTH_MAX = 48,
	PERCENT_MIN = 20, /* of the whole, for the path to go on */
	STEP_PERCENT = 5, /* of the whole, that must branch off for a function to be shown */
};

static uint32_t heaviest_child(const struct profile_tree *tree, uint32_t parent)
{
	const struct tree_node *nodes = tree->nodes.items;
	uint32_t best = 0;
	for (uint32_t child = parent + 1; child < nodes[parent].end; child = nodes[child].end)
		if (!best || nodes[child].total > nodes[best].total)
			best = child;
	return best;
}

static double percent_of(const struct profile_tree *tree, uint32_t node)
{
	return 100 * (double)tree->nodes.items[node].total / (double)tree->nodes.items[0].total;
}

static bool is_worth_naming(const struct profile *profile, const struct profile_label *label)
{
	return !label->unnamed && label->kind != LABEL_MARKER && !label_is_startup(label) &&
	       !(label->inlined && label_is_system_library(profile, label));
}

/* The next function on the path that is worth naming, or 0. */
static uint32_t step_down(const struct profile *profile, const struct profile_tree *tree,
			  uint32_t node)
{
	while ((node = heaviest_child(tree, node)) && percent_of(tree, node) >= PERCENT_MIN)
		if (is_worth_naming(profile, profile_tree_label(tree, node)))
			return node;
	return 0;
}

static bool is_own(const struct profile *profile, const struct profile_label *label)
{
	return label->kind != LABEL_KERNEL && !label_is_system_library(profile, label);
}

/* Whether the name of `next` would not say which code to look at, and that of `node` does. */
static bool explains(const struct profile *profile, const struct profile_tree *tree, uint32_t node,
		     uint32_t next)
{
	const struct profile_label *label = profile_tree_label(tree, node);
	if (!is_own(profile, label))
		return false;
	uint32_t holder = next;
	while (holder != node && profile_tree_label(tree, holder)->inlined)
		holder = tree->nodes.items[holder].parent;
	if (holder == node && !label->inlined)
		return true;
	while (next && !is_own(profile, profile_tree_label(tree, next)))
		next = step_down(profile, tree, next);
	return !next;
}

json_t *hot_path_rows(const struct profile *profile, const struct profile_tree *tree)
{
	AUTO_VALUE json_t *rows = json_array();
	for (uint32_t node = step_down(profile, tree, 0), next; node; node = next) {
		const struct profile_label *label = profile_tree_label(tree, node);
		next = step_down(profile, tree, node);
		if (next && percent_of(tree, node) - percent_of(tree, next) < STEP_PERCENT &&
		    !explains(profile, tree, node, next))
			continue;
		if (json_array_size(rows) == ROWS_MAX)
			json_array_remove(rows, 0);
		CLEANUP(buffer_deinit) struct buffer qualified = {0};
		label_add_qualified_name(&qualified, label);
		json_t *row = json_pack(
			"{so so so sb}", "name", value_text(label->name), "qualified_name",
			value_from_buffer(&qualified), "total_percent",
			value_percent(tree->nodes.items[node].total, tree->nodes.items[0].total),
			"inlined", label->inlined);
		if (value_append(rows, row) < 0)
			return NULL;
	}
	return TAKE(rows);
}

void hot_path_print(struct page *page, const json_t *rows)
{
	CLEANUP(buffer_deinit) struct buffer path = {0};
	for (size_t i = 0; i < json_array_size(rows); i++) {
		const json_t *row = json_array_get(rows, i);
		buffer_add_text(&path, i ? " > " : "");
		width_add_fitted(&path, value_text_at(row, "qualified_name"), NAME_WIDTH_MAX,
				 "...");
		buffer_printf(&path, "%s (%s)",
			      json_is_true(value_at(row, "inlined")) ? " [inlined]" : "",
			      page_number(row, "total_percent", STYLE_PERCENT).text);
	}
	page_paragraph(page, "  Hot path: ", "%s", buffer_text(&path));
	page->text.failed |= path.failed;
}
