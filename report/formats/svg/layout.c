#include "report/formats/svg/layout.h"

#include <math.h>

#include "report/views/changes.h"

/* A graph beyond these is slow to open and mostly empty sky. */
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
	uint64_t least_weight;
};

static uint64_t least_weight(const struct flame_style *style, uint64_t total)
{
	double whole = style->min_width_is_percent ? 100 : style->width - 2 * FLAME_MARGIN;
	double least = ceil((double)total * style->min_width / whole);
	return least < (double)total ? (uint64_t)least : total;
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
	case LABEL_WAIT:
		return kind_of_wait(label->state);
	case LABEL_MARKER:
		if (label->marker == LABEL_MARKER_INTERRUPT)
			return FLAME_KERNEL;
		return label->marker == LABEL_MARKER_SEPARATOR ? FLAME_STRUCTURE : FLAME_MISSING;
	case LABEL_THREAD:
		return FLAME_THREAD;
	case LABEL_ROOT:
		return FLAME_STRUCTURE;
	default:
		return FLAME_CODE;
	}
}

static struct diff_node changes_at(const struct layout *layout, uint32_t node)
{
	return layout->diff ? layout->diff->nodes.items[node] : (struct diff_node){0};
}

/* Names `box` after the node. Gives 1 if it was wide enough to keep, 0 if not, or -ENOMEM. */
static int add_box(const struct layout *layout, uint32_t node, struct flame_box box,
		   struct diff_change change)
{
	if (box.weight < layout->least_weight) {
		layout->flame->omitted = true;
		return 0;
	}
	const struct profile_label *label = profile_tree_label(layout->tree, node);
	box.name = node ? label->name : "all";
	box.module = label->module ? profile_module_name(layout->profile, label->module) : NULL;
	box.kind = flame_kind_of(label);
	if (layout->diff) {
		box.before = change.before;
		box.verdict = changes_verdict(layout->diff, &change);
		box.significant = profile_diff_is_significant(layout->diff, &change);
	}
	TRY(vector_append(&layout->flame->boxes, box));
	return 1;
}

static int lay_out_from_root(const struct layout *layout)
{
	/* Where the next box of each depth starts. */
	AUTO_FREE uint64_t *starts = calloc((size_t)layout->tree->depth + 2, sizeof(*starts));
	if (!starts)
		return -ENOMEM;
	for (uint32_t i = 0; i < layout->tree->nodes.count; i++) {
		const struct tree_node *node = &layout->tree->nodes.items[i];
		TRY(add_box(layout, i,
			    (struct flame_box){.depth = node->depth,
					       .start = starts[node->depth],
					       .weight = node->total,
					       .self = node->self},
			    changes_at(layout, i).total));
		starts[node->depth + 1] = starts[node->depth];
		starts[node->depth] += node->total;
	}
	return 0;
}

/* A stack on its way from its leaf to the root. `node` is the next frame to show. */
struct climber {
	const char *name; /* the node's; "" at the root */
	uint32_t leaf;
	uint32_t node;
};

/* A run of climbers that are sorted by name, and whose boxes at `depth` are still to come. */
struct climb {
	size_t first;
	size_t end;
	uint64_t start;
	uint32_t depth;
};

static int compare_climbers(const void *first, const void *second)
{
	const struct climber *a = first, *b = second;
	int order = strcmp(a->name, b->name);
	return order ? order : COMPARE(a->node, b->node);
}

static struct climber climber_at(const struct profile_tree *tree, uint32_t node, uint32_t leaf)
{
	return (struct climber){node ? profile_tree_label(tree, node)->name : "", leaf, node};
}

/* Takes the climbers that share the first name off `climb`, as one box and the climb above it. */
static int climb_one_box(const struct layout *layout, struct climber *climbers, struct climb *climb,
			 struct climb *above)
{
	const struct climber head = climbers[climb->first];
	struct flame_box box = {.depth = climb->depth, .start = climb->start};
	struct diff_change change = {0};
	size_t end = climb->first;
	for (; end < climb->end && !strcmp(climbers[end].name, head.name); end++) {
		uint32_t parent = layout->tree->nodes.items[climbers[end].node].parent;
		uint32_t leaf = climbers[end].leaf;
		struct diff_node changes = changes_at(layout, leaf);
		climbers[end] = climber_at(layout->tree, parent, leaf);
		box.weight += layout->tree->nodes.items[leaf].self;
		diff_change_add(&change, &changes.self);
	}
	*above = (struct climb){climb->first, end, climb->start, climb->depth + 1};
	climb->first = end;
	climb->start += box.weight;
	return head.node ? add_box(layout, head.node, box, change) : 0;
}

static int lay_out_from_leaves(const struct layout *layout)
{
	const struct profile_tree *tree = layout->tree;
	AUTO_VECTOR VECTOR(struct climber) climbers = {0};
	for (uint32_t i = 0; i < tree->nodes.count; i++)
		if (tree->nodes.items[i].self)
			TRY(vector_append(&climbers, climber_at(tree, i, i)));
	vector_sort(&climbers, compare_climbers);
	TRY(add_box(layout, 0, (struct flame_box){.weight = tree->nodes.items[0].total},
		    changes_at(layout, 0).total));

	AUTO_VECTOR VECTOR(struct climb) climbs = {0};
	TRY(vector_append(&climbs, (struct climb){.end = climbers.count, .depth = 1}));
	while (climbs.count && climbers.items) {
		struct climb *climb = vector_last(&climbs);
		if (climb->first == climb->end) {
			climbs.count--;
			continue;
		}
		struct climb above;
		int kept = climb_one_box(layout, climbers.items, climb, &above);
		TRY(kept);
		if (!kept)
			continue;
		qsort(climbers.items + above.first, above.end - above.first, sizeof(struct climber),
		      compare_climbers);
		TRY(vector_append(&climbs, above));
	}
	return 0;
}

static int lay_out(struct layout layout)
{
	const struct flame_style *style = &layout.flame->style;
	layout.least_weight = least_weight(style, layout.tree->nodes.items[0].total);
	return style->reverse ? lay_out_from_leaves(&layout) : lay_out_from_root(&layout);
}

int flame_lay_out(struct flame *flame, const struct profile *profile,
		  const struct profile_tree *tree, const struct profile_diff *diff)
{
	const struct layout layout = {
		.flame = flame, .profile = profile, .tree = tree, .diff = diff};
	struct flame_style *style = &flame->style;
	if (style->min_width_given)
		return lay_out(layout);
	style->min_width = min_width_first;
	for (;;) {
		TRY(lay_out(layout));
		if (style->min_width >= min_width_last || (flame->boxes.count <= BOXES_USUAL_MAX &&
							   flame_depth(flame) <= DEPTH_USUAL_MAX))
			return 0;
		flame->boxes.count = 0;
		style->min_width *= 2;
	}
}
