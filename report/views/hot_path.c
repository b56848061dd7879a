#include "report/views/hot_path.h"

#include "profile/python.h"
#include "profile/roles.h"
#include "report/analysis/code_roles.h"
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

struct walk {
	const struct profile_tree *tree;
	const uint8_t *roles;
};

static enum code_role role_at(const struct walk *walk, uint32_t node)
{
	return walk->roles[walk->tree->nodes.items[node].label];
}

static bool is_worth_naming(const struct walk *walk, uint32_t node)
{
	const struct profile_label *label = profile_tree_label(walk->tree, node);
	return !label->unnamed && label->kind != LABEL_MARKER && !label_is_startup(label) &&
	       !python_label_is_loader(label) &&
	       !(label->inlined && label->kind != LABEL_KERNEL &&
		 role_at(walk, node) == CODE_SYSTEM);
}

/* The next function on the path that is worth naming, or 0. A waker's stack is not part of it. */
static uint32_t step_down(const struct walk *walk, uint32_t node)
{
	while ((node = heaviest_child(walk->tree, node)) &&
	       percent_of(walk->tree, node) >= PERCENT_MIN &&
	       profile_tree_label(walk->tree, node)->marker != LABEL_MARKER_SEPARATOR)
		if (is_worth_naming(walk, node))
			return node;
	return 0;
}

/* The last of the program's own functions on the path, or 0. A script's comes before others,
 * and the user's Python before a library's. */
static uint32_t last_own(const struct walk *walk)
{
	uint32_t last = 0;
	for (uint32_t node = step_down(walk, 0); node; node = step_down(walk, node)) {
		enum code_role role = role_at(walk, node);
		if (last && role_at(walk, last) == CODE_SCRIPT &&
		    profile_tree_label(walk->tree, node)->python <
			    profile_tree_label(walk->tree, last)->python)
			continue;
		if (role == CODE_SCRIPT ||
		    (role == CODE_NATIVE && (!last || role_at(walk, last) != CODE_SCRIPT)))
			last = node;
	}
	return last;
}

/* Whether `next` was inlined into `node`, and that is the program's own. */
static bool holds(const struct walk *walk, uint32_t node, uint32_t next)
{
	while (next != node && profile_tree_label(walk->tree, next)->inlined)
		next = walk->tree->nodes.items[next].parent;
	return next == node && !profile_tree_label(walk->tree, node)->inlined &&
	       role_at(walk, node) != CODE_SYSTEM;
}

/* Chooses up to ROWS_MAX nodes, and counts them. The outermost give way, but never `own`. */
static size_t choose_nodes(const struct walk *walk, uint32_t *chosen)
{
	size_t count = 0;
	uint32_t own = last_own(walk);
	for (uint32_t node = step_down(walk, 0), next; node; node = next) {
		next = step_down(walk, node);
		if (next && node != own && !holds(walk, node, next) &&
		    percent_of(walk->tree, node) - percent_of(walk->tree, next) < STEP_PERCENT)
			continue;
		if (count == ROWS_MAX) {
			size_t dropped = chosen[0] == own;
			count--;
			memmove(&chosen[dropped], &chosen[dropped + 1],
				(count - dropped) * sizeof(*chosen));
		}
		chosen[count++] = node;
	}
	return count;
}

static json_t *node_row(const struct profile_tree *tree, uint32_t node)
{
	const struct profile_label *label = profile_tree_label(tree, node);
	CLEANUP(buffer_deinit) struct buffer qualified = {0};
	label_add_qualified_name(&qualified, label);
	return json_pack("{so so so sb}", "name", value_text(label->name), "qualified_name",
			 value_from_buffer(&qualified), "total_percent",
			 value_percent(tree->nodes.items[node].total, tree->nodes.items[0].total),
			 "inlined", label->inlined);
}

json_t *hot_path_rows(const struct profile *profile, const struct profile_tree *tree)
{
	AUTO_FREE uint8_t *roles = code_roles_of_tree(profile, tree);
	if (!roles)
		return NULL;
	uint32_t chosen[ROWS_MAX];
	size_t count = choose_nodes(&(struct walk){tree, roles}, chosen);
	AUTO_VALUE json_t *rows = json_array();
	for (size_t i = 0; i < count; i++)
		if (value_append(rows, node_row(tree, chosen[i])) < 0)
			return NULL;
	return TAKE(rows);
}

void hot_path_add_text(struct buffer *out, const json_t *rows)
{
	for (size_t i = 0; i < json_array_size(rows); i++) {
		const json_t *row = json_array_get(rows, i);
		buffer_add_text(out, i ? " > " : "");
		width_add_fitted(out, value_text_at(row, "qualified_name"), NAME_WIDTH_MAX, "...");
		buffer_printf(out, "%s (%s)",
			      json_is_true(value_at(row, "inlined")) ? " [inlined]" : "",
			      page_number(row, "total_percent", STYLE_PERCENT).text);
	}
}

void hot_path_print(struct page *page, const json_t *rows)
{
	CLEANUP(buffer_deinit) struct buffer path = {0};
	hot_path_add_text(&path, rows);
	page_paragraph(page, "  Hot path: ", "%s", buffer_text(&path));
	page->text.failed |= path.failed;
}
