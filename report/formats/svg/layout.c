#include "report/formats/svg/layout.h"

#include <math.h>

#include "report/views/changes.h"

/*
 * A graph with more boxes or levels than these is slow to open, and is mostly empty space. Unless a
 * minimum width is given, it is doubled from the first to the last until the graph is within them.
 */
enum {
	BOXES_USUAL_MAX = 8000,
	DEPTH_USUAL_MAX = 80,
};
static const double min_width_first = 0.1, min_width_last = 1.6;

struct layout {
	struct flame *flame;
	const struct profile *profile;
	const struct profile_tree *tree;
	const struct profile_diff *diff; /* or NULL */
	const uint8_t *sides;		 /* of a comparison, on which each label has weight */
};

enum {
	SIDE_BEFORE = 1 << 0,
	SIDE_AFTER = 1 << 1,
};

static uint8_t *find_sides(const struct profile_diff *diff)
{
	uint8_t *sides = calloc(diff->tree.labels.count, sizeof(*sides));
	for (size_t i = 0; sides && i < diff->nodes.count; i++) {
		const struct diff_change *total = &diff->nodes.items[i].total;
		sides[diff->tree.nodes.items[i].label] |=
			(total->before ? SIDE_BEFORE : 0) | (total->after ? SIDE_AFTER : 0);
	}
	return sides;
}

/* The weight that a box needs in order to be drawn. The root always has it. */
static uint64_t min_weight(const struct flame_style *style, const struct profile_tree *tree)
{
	uint64_t total = tree->nodes.items[0].total;
	double whole = style->min_width_is_percent ? 100 : style->width - 2 * FLAME_MARGIN;
	double min = ceil((double)total * style->min_width / whole);
	return min < (double)total ? (uint64_t)min : total;
}

static enum flame_kind kind_of_wait(enum task_state state)
{
	switch (state) {
	case TASK_SLEEPING:
		return FLAME_SLEEPING;
	case TASK_UNINTERRUPTIBLE:
		return FLAME_UNINTERRUPTIBLE;
	case TASK_RUNNABLE:
		return FLAME_RUNNABLE;
	default:
		return FLAME_OTHER_WAIT;
	}
}

enum flame_kind flame_kind_of(const struct profile_label *label)
{
	switch (label->kind) {
	case LABEL_PROGRAM:
		return label->inlined ? FLAME_INLINED : FLAME_PROGRAM;
	case LABEL_LIBRARY:
		return label->inlined ? FLAME_INLINED : FLAME_LIBRARY;
	case LABEL_KERNEL:
		return FLAME_KERNEL;
	case LABEL_JIT:
		return FLAME_JIT;
	case LABEL_PYTHON:
		return FLAME_PYTHON;
	case LABEL_WAIT:
		return kind_of_wait(label->state);
	case LABEL_MARKER:
		if (label->marker == LABEL_MARKER_INTERRUPT)
			return FLAME_KERNEL;
		return label->marker == LABEL_MARKER_SEPARATOR || label->marker == LABEL_MARKER_EXIT
			       ? FLAME_STRUCTURE
			       : FLAME_MISSING;
	case LABEL_THREAD:
		return FLAME_THREAD;
	case LABEL_ROOT:
		return FLAME_STRUCTURE;
	default:
		return FLAME_CODE;
	}
}

static int add_box(const struct layout *layout, uint32_t node, uint64_t start)
{
	const struct profile_label *label = profile_tree_label(layout->tree, node);
	struct flame_box box = {
		.name = label->name,
		.module = label->module
				  ? recording_module_name(layout->profile->recording, label->module)
				  : NULL,
		.kind = flame_kind_of(label),
		.depth = layout->tree->nodes.items[node].depth,
		.start = start,
		.weight = layout->tree->nodes.items[node].total,
		.self = layout->flame->style.reverse ? 0 : profile_tree_self(layout->tree, node),
	};
	if (layout->diff) {
		const struct diff_change *change = &layout->diff->nodes.items[node].total;
		box.before = change->before;
		box.on_both_sides = layout->sides[layout->tree->nodes.items[node].label] ==
				    (SIDE_BEFORE | SIDE_AFTER);
		box.verdict = changes_verdict(layout->diff, change);
		box.significant = profile_diff_is_significant(layout->diff, change);
	}
	return vector_append(&layout->flame->boxes, box);
}

static int add_boxes(const struct layout *layout)
{
	const struct profile_tree *tree = layout->tree;
	struct flame *flame = layout->flame;
	uint64_t min = min_weight(&flame->style, tree);
	AUTO_VECTOR VECTOR(uint64_t) starts = {0}; /* by depth: where the next box starts */
	flame->boxes.count = 0;
	for (uint32_t i = 0; i < tree->nodes.count; i++) {
		const struct tree_node *node = &tree->nodes.items[i];
		TRY(vector_resize(&starts, (size_t)node->depth + 2));
		uint64_t *start = &starts.items[node->depth];
		/* In a reversed graph, the stacks that end at a box are to the left of the others.
		 */
		start[1] = *start + (flame->style.reverse ? profile_tree_self(tree, i) : 0);
		if (node->total >= min)
			TRY(add_box(layout, i, *start));
		else
			flame->omitted = true;
		*start += node->total;
	}
	return 0;
}

int flame_lay_out(struct flame *flame, const struct profile *profile,
		  const struct profile_tree *tree, const struct profile_diff *diff)
{
	struct flame_style *style = &flame->style;
	if (!style->min_width_given)
		style->min_width = min_width_first;
	AUTO_FREE uint8_t *sides = diff ? find_sides(diff) : NULL;
	if (diff && !sides)
		return -ENOMEM;
	CLEANUP(profile_diff_deinit) struct profile_diff inverted = {0};
	if (style->reverse) {
		uint64_t min = min_weight(style, tree);
		TRY(diff ? profile_diff_invert(&inverted, diff, min)
			 : profile_tree_invert(&inverted.tree, tree, min));
		tree = &inverted.tree;
		diff = diff ? &inverted : NULL;
	}
	const struct layout layout = {flame, profile, tree, diff, sides};
	TRY(add_boxes(&layout));
	while (!style->min_width_given && style->min_width < min_width_last &&
	       (flame->boxes.count > BOXES_USUAL_MAX || flame_depth(flame) > DEPTH_USUAL_MAX)) {
		style->min_width *= 2;
		TRY(add_boxes(&layout));
	}
	return 0;
}
