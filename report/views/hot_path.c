#include "report/views/hot_path.h"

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

/* The next named function on the path, or 0. */
static uint32_t step_down(const struct profile_tree *tree, uint32_t node)
{
	while ((node = heaviest_child(tree, node)) && percent_of(tree, node) >= PERCENT_MIN)
		if (!profile_tree_label(tree, node)->unnamed)
			return node;
	return 0;
}

json_t *hot_path_rows(const struct profile_tree *tree)
{
	AUTO_VALUE json_t *rows = json_array();
	for (uint32_t node = step_down(tree, 0), next; node; node = next) {
		next = step_down(tree, node);
		if (next && percent_of(tree, node) - percent_of(tree, next) < STEP_PERCENT)
			continue;
		if (json_array_size(rows) == ROWS_MAX)
			json_array_remove(rows, 0);
		json_t *row = json_pack(
			"{so so}", "name", value_text(profile_tree_label(tree, node)->name),
			"total_percent",
			value_percent(tree->nodes.items[node].total, tree->nodes.items[0].total));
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
		width_add_fitted(&path, value_text_at(row, "name"), NAME_WIDTH_MAX, "...");
		buffer_printf(&path, " (%s)",
			      page_number(row, "total_percent", STYLE_PERCENT).text);
	}
	page_paragraph(page, "  Hot path: ", "%s", buffer_text(&path));
	page->text.failed |= path.failed;
}
