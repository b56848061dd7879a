#include "report/options.h"

#include <math.h>
#include <strings.h>

#include "base/units.h"
#include "report/formats/output_format.h"
#include "report/formats/prometheus/follow.h"
#include "report/formats/prometheus/names.h"
#include "report/formats/svg/palette.h"
#include "report/views/view.h"

#define FIELD(member) CLI_FIELD(struct report_options, member)

_Static_assert(offsetof(struct report_options, shared) == 0, "profile_flags count from the start");

/* The `restriction` of a flag that only some formats take. */
enum {
	FOR_FLAME_GRAPHS = 1,
	FOR_SVG,
};

/* Fails with a message that lists the names which `choice` gives. */
static int refuse(const char *asked, const char *problem, const char *(*choice)(size_t),
		  struct error *error)
{
	CLEANUP(buffer_deinit) struct buffer names = {0};
	for (size_t i = 0; choice(i); i++)
		buffer_printf(&names, "%s%s", i ? ", " : "", choice(i));
	return error_set(error, EINVAL, "'%s' %s one of %s", asked, problem, buffer_text(&names));
}

static const char *view_choice(size_t index)
{
	return views[index] ? views[index]->name : NULL;
}

static int parse_view(void *field, const char *text, struct error *error)
{
	size_t i = 0;
	while (views[i] && strcmp(text, views[i]->name) != 0)
		i++;
	*(const struct view **)field = views[i];
	return views[i] ? 0 : refuse(text, "is not", view_choice, error);
}

static void write_views(FILE *out)
{
	(void)fputs("\nViews (--view NAME):\n", out);
	for (const struct view *const *view = views; *view; view++)
		(void)fprintf(out, "  %-21s %s\n", (*view)->name, (*view)->purpose);
}

static const char *format_choice(size_t index)
{
	return output_formats[index] ? output_formats[index]->name : NULL;
}

static int parse_format(void *field, const char *text, struct error *error)
{
	size_t i = 0;
	while (output_formats[i] && strcmp(text, output_formats[i]->name) != 0)
		i++;
	*(const struct output_format **)field = output_formats[i];
	return output_formats[i] ? 0 : refuse(text, "is not", format_choice, error);
}

static void write_formats(FILE *out)
{
	(void)fputs("\nFormats (--format NAME; without it, the ending of -o decides):\n", out);
	for (const struct output_format *const *format = output_formats; *format; format++)
		(void)fprintf(out, "  %-11s%-10s %s\n", (*format)->name, (*format)->ending,
			      (*format)->purpose);
}

static int parse_min_width(void *field, const char *text, struct error *error)
{
	struct flame_style *style = field;
	char *end;
	style->min_width = strtod(text, &end);
	style->min_width_given = true;
	style->min_width_is_percent = *end == '%';
	if (end == text || end[style->min_width_is_percent] || !isfinite(style->min_width) ||
	    style->min_width < 0)
		return error_set(error, EINVAL,
				 "'%s' is neither pixels nor a share; write it like 0.5 or 1%%",
				 text);
	return 0;
}

static int parse_width(void *field, const char *text, struct error *error)
{
	struct flame_style *style = field;
	uint64_t width;
	TRY(units_parse_number(text, 200, 100000, &width, error));
	style->width = (uint32_t)width;
	return 0;
}

static int parse_colors(void *field, const char *text, struct error *error)
{
	struct flame_style *style = field;
	style->palette = palette_find(text);
	if (!style->palette)
		return error_set(error, EINVAL, "'%s' is not one of kind, hot, io", text);
	return 0;
}

static int parse_limit(void *field, const char *text, struct error *error)
{
	struct report_options *options = field;
	uint64_t limit;
	TRY(units_parse_number(text, 0, UINT32_MAX, &limit, error));
	options->limit = limit ? limit : SIZE_MAX;
	return 0;
}

static int parse_metric_prefix(void *field, const char *text, struct error *error)
{
	struct report_options *options = field;
	options->metric_prefix = text;
	return metric_name_check_prefix(text, error);
}

static const struct cli_flag flags[] = {
	{.help = "Usage: flamerec report [FLAGS] [FILE...]\n"
		 "\n"
		 "Shows where the time went in recordings (default: flamerec.frec). Several are merged.\n"
		 "A FILE may also be perf.data, perf script text, pprof, folded stacks, or the summed\n"
		 "stacks of bpftrace, bcc or DTrace, compressed or not.\n"
		 "\n"
		 "Examples:\n"
		 "  flamerec report                          a one-screen summary\n"
		 "  flamerec report -o flame.html            one offline page with everything\n"
		 "  flamerec report -o flame.svg             a flame graph of running time\n"
		 "  flamerec report --off-cpu -o waits.svg   a flame graph of waiting time\n"
		 "  flamerec report --function malloc        who calls malloc, and what it calls\n"
		 "  flamerec report --view annotate          which lines of the hottest function\n"
		 "  flamerec report --focus parse -o p.svg   a flame graph of parse and what it calls\n"
		 "  flamerec report --view sched             why threads waited, and for whom\n"
		 "  flamerec report --view path              why the run took this long\n"
		 "  flamerec report --view top -o top.json   every function, for a script\n"
		 "  flamerec report --diff old.frec          what grew and shrank since old.frec\n"
		 "  flamerec report --redact -o bug.frec     a copy for a bug report\n"
		 "  flamerec report perf.data -o f.html      the page for what perf recorded\n"},
	{"view", 0, "NAME", FIELD(view), .parse = parse_view, .choice = view_choice,
	 .write_help = write_views},
	{"format", 0, "NAME", FIELD(format), .parse = parse_format, .choice = format_choice,
	 .write_help = write_formats},

	{.help = "\nRows:\n"},
	{"function", 0, "NAME",
	 "for --view callers or annotate: a name or a part of one;\namong namesakes, as in 'f(int)' or 'main in server'",
	 FIELD(function)},
	{"asm", 0, NULL, "for --view annotate: also the instructions", FIELD(instructions)},
	{"limit", 0, "N", "at most N rows in each list; 0 shows all", .parse = parse_limit},

	{.help = "\nPrometheus:\n"},
	{"metric-prefix", 0, "TEXT", "\ndefault flamerec_; node_perf_ gives node_exporter's names",
	 .parse = parse_metric_prefix},
	{"follow", 0, NULL, "read a pipe or a growing file; replace -o at each interval",
	 FIELD(follow)},

	{.help = "\nSharing:\n"},
	{"redact", 0, NULL, "frec: remove host and user names, arguments and directories",
	 FIELD(redact)},
	{"embed-source", 0, NULL, "html or frec: add the source around the sampled lines",
	 FIELD(embed_source)},

	{.help = "\nFlame graph (svg; html takes --title, --subtitle and --countname):\n"},
	{"title", 0, "TEXT", "the heading", FIELD(flame.title), .restriction = FOR_FLAME_GRAPHS},
	{"subtitle", 0, "TEXT", "the line under it", FIELD(flame.subtitle),
	 .restriction = FOR_FLAME_GRAPHS},
	{"width", 0, "PIXELS", "default 1200", FIELD(flame), .parse = parse_width,
	 .restriction = FOR_SVG},
	{"minwidth", 0, "WIDTH", "leave out narrower frames: in pixels, or a share such as 1%",
	 FIELD(flame), .parse = parse_min_width, .restriction = FOR_SVG},
	{"countname", 0, "TEXT", "what the weights count", FIELD(flame.count_name),
	 .restriction = FOR_FLAME_GRAPHS},
	{"reverse", 0, NULL, "merge stacks from their innermost frames", FIELD(flame.reverse),
	 .restriction = FOR_SVG},
	{"inverted", 0, NULL, "draw from the top down", FIELD(flame.inverted),
	 .restriction = FOR_SVG},
	{"colors", 0, "NAME", "kind (by kind of frame, the default), hot or io", FIELD(flame),
	 .parse = parse_colors, .restriction = FOR_SVG},
	{0},
};

static const struct cli_flag last_flags[] = {
	{.help = "\n"},
	{"help", 'h', NULL, "show this help", .action = CLI_HELP},
	{"version", 'V', NULL, "show the version", .action = CLI_VERSION},
	{.help = "\nExit status: 0 with a result, 1 for unreadable input or nothing to show, 2 for a wrong call,\n"
		 "3 for a regression with --fail-above.\n"},
	{0},
};

const struct cli_program report_program = {
	.command = "report",
	.speaker = "flamerec report",
	.tables = {flags, profile_flags, last_flags},
	.help_column = 24,
	.blames_long_names = true,
	.failure_status = PROFILE_EXIT_FAILURE,
	.wrong_call_status = PROFILE_EXIT_USAGE,
};

static bool ends_with(const char *path, const char *ending)
{
	size_t length = strlen(path), wanted = strlen(ending);
	return length >= wanted && !strcasecmp(path + length - wanted, ending);
}

/*
 * Chooses a format by the ending of a file's name. It leaves `format` alone for an ending that it
 * does not know, and fails for one that belongs to a format which we cannot write, such as .png.
 */
static int format_for_path(const char *path, const struct output_format **format,
			   struct error *error)
{
	/* Nobody who gives one of these wants plain text in the file. */
	static const char *const misleading[] = {".htm", ".png", ".jpg",    ".pdf", ".csv",
						 ".gz",	 ".zst", ".folded", ".pb",  ".pprof"};
	for (const struct output_format *const *known = output_formats; *known; known++) {
		if (ends_with(path, (*known)->ending)) {
			*format = *known;
			return 0;
		}
	}
	for (size_t i = 0; i < ARRAY_LENGTH(misleading); i++)
		if (ends_with(path, misleading[i]))
			return refuse(path, "does not end like any format; give --format",
				      format_choice, error);
	return 0;
}

static int choose_metrics(struct report_options *options, struct error *error)
{
	if (!options->format && (options->follow || options->metric_prefix))
		options->format = &output_format_prometheus;
	if (options->format != &output_format_prometheus &&
	    (options->follow || options->metric_prefix))
		return error_set(error, EINVAL,
				 "--follow and --metric-prefix are for --format prometheus");
	return options->follow ? follow_check_options(options, error) : 0;
}

/* Of the flame graph's flags that were given, `flame_flag` is one that the fewest formats take. */
static int choose_format(struct report_options *options, const struct cli_flag *flame_flag,
			 struct error *error)
{
	if (!options->format && options->shared.output)
		TRY(format_for_path(options->shared.output, &options->format, error));
	TRY(choose_metrics(options, error));
	if (!options->format)
		options->format = flame_flag ? &output_format_svg : &output_format_text;
	if (!flame_flag)
		return 0;
	bool taken = flame_flag->restriction == FOR_SVG ? options->format == &output_format_svg
							: options->format->draws_flames;
	if (!taken)
		return error_set(error, EINVAL, "--%s does not apply to %s; use -o flame.svg",
				 flame_flag->name, options->format->name);
	return 0;
}

static int check_copy(const struct report_options *options, struct error *error)
{
	const struct profile_options *shared = &options->shared;
	if (options->redact && !options->format->copies_inputs)
		return error_set(
			error, EINVAL,
			"--redact is for a copy of a recording: write one with -o bug.frec, then report on that");
	if (options->embed_source && !options->format->copies_inputs &&
	    options->format != &output_format_html)
		return error_set(
			error, EINVAL,
			"--embed-source is for a page or a copy: add -o flame.html or -o copy.frec");
	if (options->embed_source && !options->format->copies_inputs && shared->naming.lines)
		return error_set(
			error, EINVAL,
			"a page with --lines has no source pane; give only one of --lines and --embed-source");
	if (options->embed_source && options->redact)
		return error_set(error, EINVAL,
				 "--redact removes what --embed-source would add; give only one");
	if (options->embed_source && shared->comparison.base)
		return error_set(error, EINVAL,
				 "--embed-source does not apply with --diff, which shows no lines");
	/* --wakers is allowed, since it makes the filters look at the wakers' stacks too. */
	if (options->format->copies_inputs && shared->weight_given &&
	    shared->query.weight != WEIGHT_WAKERS)
		return error_set(
			error, EINVAL,
			"a copy of a recording keeps every weight; --state, --time and the other filters cut it down");
	return 0;
}

static int check_comparison(const struct report_options *options, struct error *error)
{
	bool compares = options->shared.comparison.base;
	if (!compares && options->view == &view_diff)
		return error_set(error, EINVAL, "--view diff needs --diff BASE");
	if (compares && options->view != &view_diff && !options->format->draws_flames)
		return error_set(
			error, EINVAL,
			"--diff does not apply to %s; it has its own view as text or json, and draws as svg or html",
			options->view ? options->view->name : options->format->name);
	if (compares && options->flame.palette != palette_find(NULL))
		return error_set(error, EINVAL,
				 "--colors does not apply with --diff, where colour is change");
	return 0;
}

static int choose_view(struct report_options *options, struct error *error)
{
	if (options->instructions && !options->view && options->format->shows_view)
		options->view = &view_annotate;
	if (options->instructions && options->view != &view_annotate)
		return error_set(error, EINVAL, "--asm is for --view annotate, as text or json");
	if (options->view == &view_annotate && options->shared.naming.lines)
		return error_set(
			error, EINVAL,
			"--lines does not apply to --view annotate, which always has lines");
	if (!options->format->shows_view) {
		if (options->view || options->function || options->limit)
			return error_set(
				error, EINVAL,
				"--view, --function and --limit are for text and json, not %s",
				options->format->name);
		return 0;
	}
	if (!options->view && !options->function && options->shared.comparison.base)
		options->view = &view_diff;
	if (!options->view)
		options->view = options->function ? &view_callers : &view_summary;
	if (options->function && options->view != &view_callers && options->view != &view_annotate)
		return error_set(
			error, EINVAL,
			"--function is for --view callers and annotate; --grep filters the other views");
	return 0;
}

/* The path view is the summary of the critical path. A trace marks the path among all the rest. */
static int settle_path(struct report_options *options, struct error *error)
{
	struct profile_options *shared = &options->shared;
	if (options->format == &output_format_trace)
		shared->keeps_to_path = false;
	if (options->view == &view_summary && shared->keeps_to_path)
		options->view = &view_path;
	if (options->view != &view_path)
		return 0;
	if (shared->weight_given && !shared->keeps_to_path)
		return error_set(
			error, EINVAL,
			"--%s does not apply to --view path, whose weight is --critical-path",
			profile_weight_name(shared->query.weight));
	shared->query.weight = WEIGHT_CRITICAL_PATH;
	shared->keeps_to_path = shared->weight_given = true;
	return 0;
}

static int check_reshaping(const struct report_options *options, struct error *error)
{
	const char *flag = selection_reshaping_flag(&options->shared.filter);
	if (flag && options->format->copies_inputs)
		return error_set(
			error, EINVAL,
			"%s does not apply to a copy, which keeps whole stacks; give it when you read the copy",
			flag);
	bool has_no_stacks = options->view == &view_threads || options->view == &view_processes ||
			     options->view == &view_counters ||
			     options->format == &output_format_prometheus;
	if (flag && has_no_stacks)
		return error_set(error, EINVAL, "%s does not apply to %s %s, which shows no stacks",
				 flag, options->view ? "--view" : "--format",
				 options->view ? options->view->name : options->format->name);
	return 0;
}

/* A drawn flame graph is its folded lines, while a table has a row for each function. */
static void choose_identity(struct report_options *options)
{
	const struct view *view = options->view;
	const struct output_format *format = options->format;
	options->shared.query.by_name = format == &output_format_svg;
	bool has_table = view == &view_summary || view == &view_top || view == &view_callers ||
			 view == &view_annotate || view == &view_diff ||
			 format == &output_format_html;
	options->shared.filter.hides_runtime_by_default = !format->copies_inputs;
	options->shared.drops_tiers = has_table || view == &view_stalls;
	options->shared.tells_functions_apart |= has_table || format == &output_format_pprof;
}

int report_options_parse(struct report_options *options, int argc, char **argv, struct error *error)
{
	options->flame = (struct flame_style){.width = 1200, .palette = palette_find(NULL)};
	struct cli_call call;
	TRY(cli_parse(&report_program, argc, argv, options, &call, error));
	options->action = call.action;
	if (call.action != CLI_RUN)
		return 0;
	TRY(profile_options_finish(&options->shared, &call, error));
	TRY(choose_format(options, call.most_restricted, error));
	TRY(check_copy(options, error));
	TRY(choose_view(options, error));
	TRY(settle_path(options, error));
	TRY(check_reshaping(options, error));
	choose_identity(options);
	return check_comparison(options, error);
}

void report_options_deinit(struct report_options *options)
{
	profile_options_deinit(&options->shared);
}
