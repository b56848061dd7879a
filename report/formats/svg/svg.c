#include "base/text.h"
#include "report/formats/output_format.h"
#include "report/formats/svg/layout.h"
#include "report/formats/svg/palette.h"
#include "report/text/width.h"
#include "report/views/changes.h"
#include "report/views/parts.h"

enum {
	TITLE_CHAR_WIDTH = 11 /* pixels, at most */
};

static void add_default_title(struct buffer *title, const struct report *report,
			      const json_t *weight)
{
	CLEANUP(buffer_deinit) struct buffer whole = {0};
	buffer_printf(&whole, "%s: ", parts_weight_title(weight));
	text_add_printable(&whole, report_subject(report));
	width_add_fitted(title, buffer_text(&whole),
			 report->options->flame.width / TITLE_CHAR_WIDTH, "\u2026");
	title->failed |= whole.failed;
}

static void add_totals(struct buffer *subtitle, const struct report *report,
		       const struct flame_style *style, const json_t *weight)
{
	if (style->count_name)
		buffer_printf(subtitle, "%s %s", page_number(weight, "total", STYLE_COUNT).text,
			      style->count_name);
	else
		parts_add_weight_total(subtitle, weight);
	if (report->profile.duration)
		buffer_printf(subtitle, ", recorded over %s",
			      units_duration(report->profile.duration).text);
	buffer_add_text(subtitle, ". Width is share of the total");
}

static void add_change_of_totals(struct buffer *subtitle, const struct report *report,
				 const struct profile_diff *diff)
{
	AUTO_VALUE json_t *change = changes_describe(diff, &diff->nodes.items[0].total);
	subtitle->failed |= !change;
	buffer_printf(subtitle,
		      "Compared with %s: ", report->before->recording->inputs.items[0].name);
	if (report->options->shared.comparison.normalize)
		buffer_add_text(subtitle, "scaled to the same total");
	else
		changes_add_summary(subtitle, change);
	buffer_add_text(subtitle, ". Width is before and after together");
}

static void add_reading_hints(struct buffer *subtitle, const struct report *report,
			      const struct flame *flame)
{
	const struct flame_style *style = &flame->style;
	buffer_printf(subtitle, ". Callers are %s their callees",
		      style->reverse == style->inverted ? "below" : "above");
	if (report->options->shared.query.weight == WEIGHT_WAKERS)
		buffer_add_text(subtitle, "; the waker, across the --, runs the other way");
	buffer_add_text(subtitle, ".");
	if (flame->omitted)
		buffer_printf(subtitle, " Frames under %g%s are left out.", style->min_width,
			      style->min_width_is_percent ? "%" : " px");
}

/* `diff` is the comparison that the tree belongs to, or NULL. */
static int draw(const struct report *report, const struct profile_tree *tree,
		const struct profile_diff *diff, FILE *out)
{
	AUTO_VALUE json_t *weight = parts_weight(tree);
	if (!weight)
		return -ENOMEM;
	AUTO_VECTOR
	struct flame flame = {.style = report->options->flame,
			      .warnings = &report->warnings,
			      .compares = diff,
			      .scale = tree->scale};
	if (diff)
		flame.style.palette = &palette_of_changes;
	TRY(flame_lay_out(&flame, &report->profile, tree, diff));

	CLEANUP(buffer_deinit) struct buffer title = {0}, subtitle = {0};
	add_default_title(&title, report, weight);
	if (diff)
		add_change_of_totals(&subtitle, report, diff);
	else
		add_totals(&subtitle, report, &flame.style, weight);
	add_reading_hints(&subtitle, report, &flame);
	if (!flame.style.title)
		flame.style.title = buffer_text(&title);
	if (!flame.style.subtitle)
		flame.style.subtitle = buffer_text(&subtitle);
	if (!flame.style.count_name) {
		flame.style.count_name = parts_unit_name(&tree->weights);
		flame.microseconds = tree->weights.unit == PROFILE_UNIT_US;
	}
	TRY(buffer_status(&title));
	TRY(buffer_status(&subtitle));
	return flame_draw(&flame, out);
}

static int write_svg(struct report *report, FILE *out, struct error *error)
{
	if (report->before) {
		CLEANUP(profile_diff_deinit) struct profile_diff diff = {0};
		TRY(report_build_diff(report, &diff, error));
		return draw(report, &diff.tree, &diff, out);
	}
	CLEANUP(profile_tree_deinit) struct profile_tree tree = {0};
	struct profile_query query = report->options->shared.query;
	query.keep_fractions = true;
	TRY(report_build_tree(report, &query, &tree, error));
	return draw(report, &tree, NULL, out);
}

const struct output_format output_format_svg = {
	.name = "svg",
	.ending = ".svg",
	.purpose = "a flame graph with hover, zoom and search",
	.draws_flames = true,
	.write = write_svg,
};
