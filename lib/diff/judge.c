#include "lib/diff/judge.h"

#include <math.h>

/* The chance that sampling alone makes any function at all look changed. */
#define FALSE_ALARM 0.02

static double growth(const struct diff_change *change)
{
	return (double)change->after - (double)change->before;
}

double diff_change_percent(const struct diff_change *change)
{
	return change->before ? 100 * growth(change) / (double)change->before : INFINITY;
}

static const struct diff_change *whole_of(const struct profile_diff *diff)
{
	return &diff->nodes.items[0].total;
}

static double drift_of(const struct diff_change *whole)
{
	return whole->before && whole->after ? (double)whole->after / (double)whole->before : 1;
}

static double excess_of(const struct diff_change *whole, const struct diff_change *change)
{
	return (double)change->after - drift_of(whole) * (double)change->before;
}

bool profile_diff_exceeds_noise(const struct profile_diff *diff, const struct diff_change *change)
{
	double size = fabs(growth(change));
	return size >= DIFF_SHARE_MIN * (double)whole_of(diff)->before &&
	       size > diff->noise * sqrt(change->variance);
}

/* The page's script has the same test, in paint.js. */
bool profile_diff_is_significant(const struct profile_diff *diff, const struct diff_change *change)
{
	const struct diff_change *whole = whole_of(diff);
	if (!profile_diff_exceeds_noise(diff, change))
		return false;
	if (!whole->before || !whole->after)
		return true;
	double rest_before = (double)(whole->before - change->before);
	double rest_after = (double)(whole->after - change->after);
	double rest = (rest_before + rest_after) / ((double)whole->before + (double)whole->after);
	double excess = copysign(1, growth(change)) * excess_of(whole, change);
	double odds_after = (double)change->after * rest_before;
	double odds_before = (double)change->before * rest_after;
	/* If the rest stood still, there is no drift to mistake for this change. */
	double rest_noise = DIFF_NOISE_MIN * sqrt(fmax(whole->variance - change->variance, 0));
	double noise = fabs(rest_after - rest_before) > rest_noise ? diff->noise : DIFF_NOISE_MIN;
	return excess > noise * sqrt(change->variance * drift_of(whole) * rest) &&
	       fmax(odds_after, odds_before) > DIFF_ODDS_MIN * fmin(odds_after, odds_before);
}

/* What is known of the path from the root to a node. */
struct step {
	uint32_t label;
	uint32_t owner; /* of a wait below it: the innermost frame outside the kernel, if any */
	bool is_frame;
	bool in_wait;
	bool truncated;
};

static struct step step_below(const struct profile_diff *diff, struct step above, uint32_t node)
{
	const struct profile_label *label = profile_tree_label(&diff->tree, node);
	struct step step = {.label = diff->tree.nodes.items[node].label, .owner = above.owner};
	step.in_wait = above.in_wait || label->kind == LABEL_WAIT;
	bool is_cut = label->marker == LABEL_MARKER_TRUNCATED;
	step.truncated = above.truncated || is_cut;
	step.is_frame = !step.in_wait && !is_cut && label->kind != LABEL_THREAD;
	if (step.is_frame && (label->kind != LABEL_KERNEL || !above.owner ||
			      diff->tree.labels.items[above.owner].kind == LABEL_KERNEL))
		step.owner = step.label;
	return step;
}

/* Callers that truncation hides on one side must not seem to have shrunk, or grown. */
static void allow_for_truncation(struct profile_diff *diff, const struct diff_change *truncated,
				 const bool *outlasts_cut)
{
	double hidden = excess_of(whole_of(diff), truncated);
	for (size_t label = 0; label < diff->by_total.all.count; label++) {
		struct diff_change *total = &diff->by_total.all.items[label].change;
		if (!outlasts_cut[label] && hidden * growth(total) < 0)
			total->variance += hidden * hidden;
	}
}

/* Both rankings are still by label. A recursive call counts once towards a total. */
static int sum_functions(struct profile_diff *diff)
{
	const struct profile_tree *tree = &diff->tree;
	AUTO_FREE uint32_t *open_calls = calloc(tree->labels.count, sizeof(*open_calls));
	AUTO_FREE struct step *path = calloc(tree->depth + 1ULL, sizeof(*path));
	AUTO_FREE bool *outlasts_cut = calloc(tree->labels.count, sizeof(*outlasts_cut));
	struct diff_change truncated = {0};
	if (!open_calls || !path || !outlasts_cut)
		return -ENOMEM;
	for (uint32_t i = 1, depth = 0; i < tree->nodes.count; i++) {
		const struct diff_node *node = &diff->nodes.items[i];
		for (; depth >= tree->nodes.items[i].depth; depth--)
			open_calls[path[depth].label] -= path[depth].is_frame;
		struct step above = path[depth++];
		struct step step = path[depth] = step_below(diff, above, i);
		if (step.in_wait && !above.in_wait)
			diff_change_add(&diff->by_self.all.items[step.owner].change, &node->total);
		if (step.truncated && !above.truncated && !step.in_wait)
			diff_change_add(&truncated, &node->total);
		if (!step.is_frame)
			continue;
		outlasts_cut[step.label] |= step.truncated;
		diff_change_add(&diff->by_self.all.items[step.label].change, &node->self);
		struct diff_function *total = &diff->by_total.all.items[step.label];
		total->depth = total->depth ? MIN(total->depth, depth) : depth;
		if (!open_calls[step.label]++)
			diff_change_add(&total->change, &node->total);
	}
	allow_for_truncation(diff, &truncated, outlasts_cut);
	return 0;
}

static bool is_testable(const struct diff_change *whole, const struct diff_change *change)
{
	double least = DIFF_SHARE_MIN * (double)whole->before;
	return (double)MAX(change->before, change->after) > least &&
	       (double)MAX(whole->before - change->before, whole->after - change->after) > least;
}

/* The whole, and each different weight that is large enough to count, but is not nearly all. */
static size_t count_tests(const struct profile_diff *diff)
{
	size_t tests = 1;
	for (size_t label = 1; label < diff->by_self.all.count; label++) {
		const struct diff_change *self = &diff->by_self.all.items[label].change;
		const struct diff_change *total = &diff->by_total.all.items[label].change;
		const struct diff_change callees = {.before = total->before - self->before,
						    .after = total->after - self->after};
		tests += is_testable(whole_of(diff), self);
		tests +=
			is_testable(whole_of(diff), total) && is_testable(whole_of(diff), &callees);
	}
	return tests;
}

/* The more functions are tested, the further the luckiest of them strays. */
static double noise_for(size_t tests)
{
	double deviations = DIFF_NOISE_MIN;
	while (erfc(deviations / M_SQRT2) * (double)tests > FALSE_ALARM)
		deviations += 1.0 / 64;
	return deviations;
}

static int class_of(const struct diff_function *function)
{
	return !function->significant ? 2 : function->change.after < function->change.before;
}

/* A caller shares its callee's change, but has more weight to explain it; and then it is higher. */
static int compare_functions(const void *first, const void *second)
{
	const struct diff_function *a = first;
	const struct diff_function *b = second;
	if (class_of(a) != class_of(b))
		return class_of(a) - class_of(b);
	if (a->size != b->size)
		return COMPARE(b->size, a->size);
	return a->depth != b->depth ? COMPARE(b->depth, a->depth)
				    : strcmp(a->label->name, b->label->name);
}

static void rank(const struct profile_diff *diff, struct diff_ranking *ranking)
{
	size_t kept = 0;
	for (size_t label = 1; label < ranking->all.count; label++) {
		struct diff_function function = ranking->all.items[label];
		function.label = &diff->tree.labels.items[label];
		function.significant = profile_diff_is_significant(diff, &function.change);
		function.excess = excess_of(whole_of(diff), &function.change);
		bool by_excess = function.significant || ranking == &diff->by_total;
		function.size = fabs(by_excess ? function.excess : growth(&function.change));
		if (function.change.before || function.change.after)
			ranking->all.items[kept++] = function;
	}
	ranking->all.count = kept;
	vector_sort(&ranking->all, compare_functions);
}

int diff_judge(struct profile_diff *diff)
{
	TRY(vector_resize(&diff->by_self.all, diff->tree.labels.count));
	TRY(vector_resize(&diff->by_total.all, diff->tree.labels.count));
	TRY(sum_functions(diff));
	diff->noise = noise_for(count_tests(diff));
	rank(diff, &diff->by_self);
	rank(diff, &diff->by_total);
	return 0;
}

static const struct diff_function *first_above(const struct diff_ranking *ranking, double percent)
{
	vector_for_each(function, &ranking->all)
		if (function->significant && diff_change_percent(&function->change) > percent)
			return function;
	return NULL;
}

const struct diff_function *profile_diff_worst(const struct profile_diff *diff, double percent)
{
	const struct diff_function *self = first_above(&diff->by_self, percent);
	const struct diff_function *total = first_above(&diff->by_total, percent);
	if (!self || !total)
		return self ? self : total;
	/* A caller is to blame only if it has grown by clearly more than any one function's own
	 * code. */
	return total->excess > 1.25 * self->excess ? total : self;
}

bool profile_diff_fails(const struct profile_diff *diff, const struct profile_options *options,
			struct error *why)
{
	const struct profile_comparison *asked = &options->comparison;
	if (!asked->may_fail)
		return false;
	const struct diff_function *worst = profile_diff_worst(diff, asked->fail_above);
	const struct diff_change *change = worst ? &worst->change : whole_of(diff);
	double percent = diff_change_percent(change);
	if (!worst && !(profile_diff_exceeds_noise(diff, change) && percent > asked->fail_above))
		return false;
	const char *name = worst ? worst->label->name : "the total";
	if (change->before)
		error_format(why, "regression: %.500s grew by %.1f%%, and --fail-above allows %g%%",
			     name, percent, asked->fail_above);
	else
		error_format(why, "regression: %.500s grew from nothing", name);
	return true;
}
