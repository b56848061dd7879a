#include "diff/diff.h"

#include "base/divider.h"
#include "base/units.h"
#include "lib/diff/judge.h"
#include "lib/diff/names.h"
#include "profile/sources.h"
#include "tree/builder.h"

/*
 * Waits are timed exactly, but still differ from one run to the next. To estimate by how much, a
 * long wait is treated as several independent ones of this length.
 */
#define WAIT_GRAIN (10 * NS_PER_MS)

struct side {
	const struct profile *profile;
	struct profile_tree tree; /* it has no nodes if the filters left nothing */
	size_t first_stack; /* its nodes are added to the builder as stacks, from this one on */
	struct compared_side functions; /* empty if they go by name alone */
};

struct merger {
	struct profile_diff *diff;
	struct side before;
	struct side after;
	bool normalize;
	struct tree_builder builder;
	struct hash_index labels; /* of the merged tree's */
	struct buffer text;
};

static void merger_deinit(struct merger *merger)
{
	profile_tree_deinit(&merger->before.tree);
	profile_tree_deinit(&merger->after.tree);
	tree_builder_deinit(&merger->builder);
	diff_naming_release(&merger->before.functions);
	diff_naming_release(&merger->after.functions);
	hash_index_deinit(&merger->labels);
	buffer_deinit(&merger->text);
}

bool profile_is_comparison(const struct profile *profile)
{
	vector_for_each(source, &profile->sources)
		if ((source->is.flags & SOURCE_BASELINE) && source->unfiltered)
			return true;
	return false;
}

static int build_side(struct side *side, const struct profile_query *query, bool may_be_empty,
		      struct error *error)
{
	profile_tree_deinit(&side->tree);
	side->tree = (struct profile_tree){0};
	TRY(profile_require(side->profile, query, error));
	int result = profile_tree_build(&side->tree, side->profile, query, error);
	return result == -ENODATA && may_be_empty ? 0 : result;
}

static int build_sides(struct merger *merger, const struct profile_query *query,
		       struct error *error)
{
	struct profile_query earlier = *query;
	earlier.baseline = merger->before.profile == merger->after.profile;
	TRY(build_side(&merger->before, &earlier, !merger->normalize, error));
	TRY(build_side(&merger->after, query, !merger->normalize, error));
	if (!merger->before.tree.nodes.count && !merger->after.tree.nodes.count)
		return -ENODATA;
	*error = (struct error){0};
	return 0;
}

static const struct event_source *source_of(const struct side *side)
{
	vector_for_each(source, &side->profile->sources)
		if (side->tree.nodes.count && source->is.name == side->tree.weights.event)
			return &source->is;
	return NULL;
}

/* Builds both trees. Samples that were taken at different rates are compared by their periods. */
static int build_in_one_unit(struct merger *merger, struct profile_query query,
			     struct profile_warnings *warnings, struct error *error)
{
	TRY(build_sides(merger, &query, error));
	const struct event_source *before = source_of(&merger->before);
	const struct event_source *after = source_of(&merger->after);
	if (merger->before.profile == merger->after.profile || !before || !after ||
	    (query.weight != WEIGHT_ON_CPU && query.weight != WEIGHT_EVENT))
		return 0;
	if (!sources_convert(before, after)) {
		buffer_add_text(&merger->text, "cannot compare ");
		source_describe(&merger->text, merger->before.profile, before);
		buffer_add_text(&merger->text, " with ");
		source_describe(&merger->text, merger->after.profile, after);
		return error_set(error, EDOM,
				 "%s: their units do not convert; record both with the same -e",
				 buffer_text(&merger->text));
	}
	enum profile_unit unit = merger->after.tree.weights.unit;
	if (unit == merger->before.tree.weights.unit &&
	    (unit != PROFILE_UNIT_SAMPLES || !sources_differ_in_rate(before, after)))
		return 0;
	if (query.unit == PROFILE_UNIT_SAMPLES)
		return profile_warnings_add(warnings,
					    "the two sides were sampled at different rates, "
					    "so their samples are not worth the same");
	query.unit = after->unit == UNIT_NANOSECONDS ? PROFILE_UNIT_US : PROFILE_UNIT_EVENTS;
	return build_sides(merger, &query, error);
}

static int warn_of_sides(const struct merger *merger, struct profile_warnings *warnings)
{
	CLEANUP(profile_warnings_deinit) struct profile_warnings earlier = {0};
	TRY(profile_warn(warnings, merger->after.profile, &merger->after.tree.weights));
	if (merger->before.profile != merger->after.profile)
		TRY(profile_warn(&earlier, merger->before.profile, &merger->before.tree.weights));
	vector_for_each(sentence, &earlier.sentences)
		TRY(profile_warnings_add(warnings, "in the base, %s", *sentence));
	if (merger->before.tree.nodes.count && merger->after.tree.nodes.count)
		return 0;
	return profile_warnings_add(warnings, "%s has nothing to show",
				    merger->after.tree.nodes.count ? "the base" : "the later side");
}

/* What one of a side's labels is in the merged tree. */
struct match {
	uint32_t label; /* 0 until it is known */
	bool lumped;	/* it stands for all the unnamed code of a module */
};

static struct diff_naming naming_of(const struct merger *merger, const struct side *side)
{
	const struct side *other = side == &merger->after ? &merger->before : &merger->after;
	return (struct diff_naming){side->profile, other->profile, merger->after.profile};
}

static int pair_functions(struct merger *merger)
{
	struct profile_diff *diff = merger->diff;
	struct side *sides[] = {&merger->before, &merger->after};
	for (size_t i = 0; i < ARRAY_LENGTH(sides); i++) {
		const struct diff_naming naming = naming_of(merger, sides[i]);
		TRY(diff_naming_describe(&naming, &diff->tree.strings, &sides[i]->functions));
	}
	return profile_identify_across(&merger->before.functions, &merger->after.functions,
				       &diff->identities);
}

static int match_label(struct merger *merger, const struct side *side, uint32_t index,
		       struct match *match)
{
	struct profile_tree *tree = &merger->diff->tree;
	const struct diff_naming naming = naming_of(merger, side);
	struct profile_label label = side->tree.labels.items[index];
	buffer_clear(&merger->text);
	match->lumped = diff_naming_spell(&naming, &label, &merger->text);
	label.name = label.function = string_pool_copy(&tree->strings, buffer_text(&merger->text));
	TRY(label.name ? buffer_status(&merger->text) : -ENOMEM);
	bool is_paired = side->functions.found && index < side->profile->labels.count;
	label.identity = is_paired ? side->functions.found[index] : NULL;
	hash_index_for_each(probe, &merger->labels, label_hash(&label)) {
		const struct profile_label *known = &tree->labels.items[probe.id];
		match->label = probe.id;
		if (label_is_alike(known, &label) &&
		    (known->kind == LABEL_THREAD) == (label.kind == LABEL_THREAD))
			return 0;
	}
	match->label = (uint32_t)tree->labels.count;
	label.module = diff_naming_module(&naming, label.module);
	TRY(vector_append(&tree->labels, label));
	return hash_index_add(&merger->labels, label_hash(&label), match->label);
}

static uint64_t total_of(const struct side *side)
{
	return side->tree.nodes.count ? side->tree.nodes.items[0].total : 0;
}

/* Adds each node of the side to the merged tree as a stack, scaled so that they sum to `total`. */
static int merge_side(struct merger *merger, struct side *side, uint64_t total)
{
	const struct profile_tree *tree = &side->tree;
	struct tree_builder *builder = &merger->builder;
	struct divider scaled = {.amount = total, .whole = total_of(side)};
	AUTO_FREE struct match *matches = calloc(tree->labels.count + 1, sizeof(*matches));
	if (!matches)
		return -ENOMEM;
	side->first_stack = builder->amounts.count;
	for (uint32_t i = 0; i < tree->nodes.count; i++) {
		const struct tree_node *node = &tree->nodes.items[i];
		struct match *match = &matches[node->label];
		uint32_t place =
			i ? builder->tree->entry_nodes.items[side->first_stack + node->parent] : 0;
		if (i && !match->label)
			TRY(match_label(merger, side, node->label, match));
		/* Calls within lumped code become one frame, as their depth may differ by side. */
		if (i && !(match->lumped && builder->nodes.items[place].label == match->label))
			TRY(tree_builder_descend(builder, &place, match->label, 0));
		TRY(tree_builder_add_stack(builder, place,
					   divider_next(&scaled, profile_tree_self(tree, i))));
	}
	return 0;
}

/*
 * The number of samples follows a Poisson distribution. So the variance of a weight is that weight
 * times its grain, which is the weight of one sample.
 */
static void add_variances(struct profile_diff *diff, const struct side *side, double scale)
{
	const uint32_t *places = diff->tree.entry_nodes.items + side->first_stack;
	const struct profile_weights *weights = &side->tree.weights;
	for (size_t i = 0; i < side->tree.entry_nodes.count; i++) {
		const struct weighed_entry *weighed = &weights->entries.items[i];
		const struct profile_entry *entry = &side->profile->entries.items[weighed->entry];
		double amount = (double)weighed->amount / (double)weights->divisor;
		double grain = amount / (double)MAX(entry->count, 1);
		if (entry->kind != ENTRY_SAMPLES && weights->ns_per_unit > 0)
			grain = MIN(grain, (double)WAIT_GRAIN / weights->ns_per_unit);
		diff->nodes.items[places[side->tree.entry_nodes.items[i]]].self.variance +=
			amount * grain * scale * scale;
	}
}

/* Sets each node's `total` from the `self` of its subtree. */
static void sum_changes(struct profile_diff *diff)
{
	struct diff_node *nodes = diff->nodes.items;
	for (size_t i = diff->nodes.count; i--;) {
		diff_change_add(&nodes[i].total, &nodes[i].self);
		if (i)
			diff_change_add(&nodes[diff->tree.nodes.items[i].parent].total,
					&nodes[i].total);
	}
}

static int fill_nodes(const struct merger *merger, double scale)
{
	struct profile_diff *diff = merger->diff;
	TRY(vector_resize(&diff->nodes, diff->tree.nodes.count));
	for (size_t i = 0; i < diff->tree.entry_nodes.count; i++) {
		struct diff_change *self = &diff->nodes.items[diff->tree.entry_nodes.items[i]].self;
		*(i < merger->before.first_stack ? &self->after : &self->before) +=
			merger->builder.amounts.items[i];
	}
	add_variances(diff, &merger->after, 1);
	add_variances(diff, &merger->before, scale);
	sum_changes(diff);
	vector_deinit(&diff->tree.entry_nodes);
	return 0;
}

/*
 * The base's total in the later side's samples. At one frequency a sample stands for more events
 * the more often they happen, so that the same events may be very different numbers of samples.
 */
static uint64_t convert_base(const struct side *before, const struct side *after)
{
	const struct profile_weights *from = &before->tree.weights, *to = &after->tree.weights;
	if (!total_of(before) || !total_of(after) || !from->mean_period || !to->mean_period ||
	    from->mean_period == to->mean_period)
		return total_of(before);
	double total = (double)total_of(before) * from->mean_period / to->mean_period;
	return (uint64_t)MIN(total + 0.5, 0x1p62);
}

static int merge(struct merger *merger)
{
	struct profile_tree *tree = &merger->diff->tree;
	struct side *before = &merger->before;
	struct side *after = &merger->after;
	const struct profile_tree *model = total_of(after) ? &after->tree : &before->tree;
	uint64_t before_total = merger->normalize ? total_of(after) : convert_base(before, after);
	tree->query = model->query;
	tree->scale = 1;
	tree->weights = (struct profile_weights){
		.weight = model->weights.weight,
		.unit = model->weights.unit,
		.divisor = 1,
		.total = before_total + total_of(after),
		.ns_per_unit = model->weights.ns_per_unit,
		.event = model->weights.event,
		.label = model->weights.label,
		.unknown_meaning = model->weights.unknown_meaning,
	};
	TRY(vector_append(&tree->labels, label_of_root()));
	TRY(tree_builder_init(&merger->builder, tree, 0, UINT32_MAX));
	if (!tree->query.by_name)
		TRY(pair_functions(merger));
	TRY(merge_side(merger, after, total_of(after)));
	TRY(merge_side(merger, before, before_total));
	TRY(tree_builder_finish(&merger->builder, 1));
	return fill_nodes(merger, (double)before_total / (double)MAX(total_of(before), 1));
}

int profile_diff_compare(struct profile_diff *diff, const struct profile *before,
			 const struct profile *after, const struct profile_query *query,
			 bool normalize, struct profile_warnings *warnings, struct error *error)
{
	CLEANUP(merger_deinit)
	struct merger merger = {.diff = diff,
				.before.profile = before,
				.after.profile = after,
				.normalize = normalize};
	diff->before = before;
	diff->after = after;
	diff->query = *query;
	int result = build_in_one_unit(&merger, *query, warnings, error);
	if (result < 0 && result != -ENOMEM)
		return result;
	if (result < 0 || warn_of_sides(&merger, warnings) < 0 || merge(&merger) < 0 ||
	    diff_judge(diff, after) < 0)
		return error_no_memory(error);
	return 0;
}

int profile_diff_check(const struct profile_diff *diff, const struct profile_comparison *comparison,
		       struct regression *regression, struct error *error)
{
	if (!comparison->may_fail)
		return 0;
	if (!diff->query.by_name)
		return diff_find_regression(diff, comparison->fail_above, regression);
	/* The verdict must be that of the tables, although these stacks are merged by name. */
	CLEANUP(profile_diff_deinit) struct profile_diff by_function = {0};
	CLEANUP(profile_warnings_deinit) struct profile_warnings repeated = {0};
	struct profile_query query = diff->query;
	query.by_name = false;
	TRY(profile_diff_compare(&by_function, diff->before, diff->after, &query,
				 comparison->normalize, &repeated, error));
	return diff_find_regression(&by_function, comparison->fail_above, regression);
}

int profile_diff_invert(struct profile_diff *inverted, const struct profile_diff *diff,
			uint64_t min_total)
{
	TRY(profile_tree_invert(&inverted->tree, &diff->tree, min_total));
	TRY(vector_resize(&inverted->nodes, inverted->tree.nodes.count));
	for (size_t i = 0; i < diff->nodes.count; i++)
		diff_change_add(&inverted->nodes.items[inverted->tree.entry_nodes.items[i]].self,
				&diff->nodes.items[i].self);
	sum_changes(inverted);
	inverted->noise = diff->noise;
	return 0;
}

void profile_diff_deinit(struct profile_diff *diff)
{
	profile_tree_deinit(&diff->tree);
	identity_list_deinit(&diff->identities);
	vector_deinit(&diff->nodes);
	vector_deinit(&diff->by_self.all);
	vector_deinit(&diff->by_total.all);
}
