#include "lib/diff/judge.h"

#include <math.h>

#include "tree/functions.h"

/* The accepted chance that sampling alone makes at least one function look changed. */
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

/* The factor by which the total changed. */
static double drift_of(const struct diff_change *whole)
{
	return whole->before && whole->after ? (double)whole->after / (double)whole->before : 1;
}

/* How much of the change is left after allowing for the drift of the total. */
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
	/* If the other weight did not change, no drift can pass for this change, so less will do.
	 */
	double rest_noise = DIFF_NOISE_MIN * sqrt(fmax(whole->variance - change->variance, 0));
	double noise = fabs(rest_after - rest_before) > rest_noise ? diff->noise : DIFF_NOISE_MIN;
	return excess > noise * sqrt(change->variance * drift_of(whole) * rest) &&
	       fmax(odds_after, odds_before) > DIFF_ODDS_MIN * fmin(odds_after, odds_before);
}

/*
 * A stack that is truncated or has a gap lacks callers. If one side has more such stacks than the
 * other, those callers seem to shrink on that side. So the weight that may be hidden counts as
 * noise, for each function that changed in that direction and that no truncated stack still shows.
 */
static int allow_for_truncation(struct profile_diff *diff, const struct function_table *table)
{
	const struct profile_tree *tree = &diff->tree;
	AUTO_FREE bool *still_shown = calloc(table->by_id.count, sizeof(*still_shown));
	if (!still_shown)
		return -ENOMEM;
	struct diff_change truncated = {0};
	for (uint32_t i = 1, truncated_end = 0; i < tree->nodes.count; i++) {
		enum label_marker marker = profile_tree_label(tree, i)->marker;
		if (i < truncated_end) {
			still_shown[table->nodes.items[i].function] = true;
		} else if ((marker == LABEL_MARKER_TRUNCATED || marker == LABEL_MARKER_GAP) &&
			   !table->nodes.items[i].in_wait) {
			diff_change_add(&truncated, &diff->nodes.items[i].total);
			truncated_end = tree->nodes.items[i].end;
		}
	}
	double hidden = excess_of(whole_of(diff), &truncated);
	for (size_t id = 1; id < table->by_id.count; id++) {
		struct diff_change *total = &diff->by_total.all.items[id].change;
		if (!still_shown[id] && hidden * growth(total) < 0)
			total->variance += hidden * hidden;
	}
	return 0;
}

/* Fills both rankings with the functions of the table, each at the index of its id. */
static int sum_functions(struct profile_diff *diff, const struct function_table *table)
{
	vector_for_each(sum, &table->by_id) {
		TRY(vector_append(&diff->by_self.all, (struct diff_function){.label = sum->label}));
		TRY(vector_append(
			&diff->by_total.all,
			(struct diff_function){.label = sum->label, .depth = UINT32_MAX}));
	}
	for (uint32_t i = 1; i < table->nodes.count; i++) {
		const struct function_node *node = &table->nodes.items[i];
		struct diff_function *total = &diff->by_total.all.items[node->function];
		diff_change_add(&diff->by_self.all.items[node->self_owner].change,
				&diff->nodes.items[i].self);
		if (node->is_outermost)
			diff_change_add(&total->change, &diff->nodes.items[i].total);
		total->depth = MIN(total->depth, diff->tree.nodes.items[i].depth);
	}
	return allow_for_truncation(diff, table);
}

/* Whether a weight is large enough to be significant, and so is all the weight outside it. */
static bool is_testable(const struct diff_change *whole, const struct diff_change *change)
{
	double min = DIFF_SHARE_MIN * (double)whole->before;
	return (double)MAX(change->before, change->after) > min &&
	       (double)MAX(whole->before - change->before, whole->after - change->after) > min;
}

/*
 * How many chances noise has to look like a change: one for the total, and one for each testable
 * weight. A function's total counts only if it differs enough from its self weight.
 */
static size_t count_tests(const struct profile_diff *diff)
{
	size_t tests = 1;
	for (size_t id = 1; id < diff->by_self.all.count; id++) {
		const struct diff_change *self = &diff->by_self.all.items[id].change;
		const struct diff_change *total = &diff->by_total.all.items[id].change;
		const struct diff_change callees = {.before = total->before - self->before,
						    .after = total->after - self->after};
		tests += is_testable(whole_of(diff), self);
		tests +=
			is_testable(whole_of(diff), total) && is_testable(whole_of(diff), &callees);
	}
	return tests;
}

/* The Bonferroni correction: the more weights are tested, the further one strays by chance. */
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

/*
 * A callee's change is also its callers', and the callee should be listed first. Its excess is
 * usually the larger one; where the two are equal, the deeper function wins.
 */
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
	for (size_t id = 1; id < ranking->all.count; id++) {
		struct diff_function function = ranking->all.items[id];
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

int diff_judge(struct profile_diff *diff, const struct profile *after)
{
	CLEANUP(function_table_deinit) struct function_table table = {0};
	TRY(function_table_build(&table, after, &diff->tree, FUNCTIONS_OWN_FRAMES));
	TRY(sum_functions(diff, &table));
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
	/* Blame a caller only if it grew by clearly more than any one function's own code did. */
	return total->excess > 1.25 * self->excess ? total : self;
}

int diff_find_regression(const struct profile_diff *diff, double allowed,
			 struct regression *regression)
{
	const struct diff_function *worst = profile_diff_worst(diff, allowed);
	const struct diff_change *change = worst ? &worst->change : whole_of(diff);
	double percent = diff_change_percent(change);
	if (!worst && !(profile_diff_exceeds_noise(diff, change) && percent > allowed))
		return 0;
	CLEANUP(buffer_deinit) struct buffer text = {0};
	if (worst)
		label_add_unique_name(&text, worst->label);
	const char *name = worst ? buffer_text(&text) : "the total";
	if (change->before)
		error_format(&regression->why,
			     "regression: %.500s grew by %.1f%%, and --fail-above allows %g%%",
			     name, percent, allowed);
	else
		error_format(&regression->why, "regression: %.500s grew from nothing", name);
	regression->found = true;
	return buffer_status(&text);
}
