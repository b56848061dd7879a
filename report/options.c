#include "report/options.h"

#include <math.h>

#include "base/units.h"
#include "report/formats/svg/palette.h"
#include "report/formats/output_format.h"
#include "report/formats/prometheus/follow.h"
#include "report/formats/prometheus/names.h"
#include "report/views/view.h"

enum {
	OPTION_VIEW = 0x100,
	OPTION_FORMAT,
	OPTION_FUNCTION,
	OPTION_LIMIT,
	OPTION_REDACT,
	OPTION_METRIC_PREFIX,
	OPTION_FOLLOW,
	/* From here on, the flame graph's. */
	OPTION_TITLE,
	OPTION_SUBTITLE,
	OPTION_COUNTNAME,
	/* From here on, the SVG's alone. */
	OPTION_WIDTH,
	OPTION_MINWIDTH,
	OPTION_REVERSE,
	OPTION_INVERTED,
	OPTION_COLORS,
	OPTION_END,
};

static const struct option long_options[] = {
	PROFILE_LONG_OPTIONS,
	{"help", no_argument, NULL, 'h'},
	{"version", no_argument, NULL, 'V'},
	{"view", required_argument, NULL, OPTION_VIEW},
	{"format", required_argument, NULL, OPTION_FORMAT},
	{"function", required_argument, NULL, OPTION_FUNCTION},
	{"limit", required_argument, NULL, OPTION_LIMIT},
	{"redact", no_argument, NULL, OPTION_REDACT},
	{"metric-prefix", required_argument, NULL, OPTION_METRIC_PREFIX},
	{"follow", no_argument, NULL, OPTION_FOLLOW},
	{"title", required_argument, NULL, OPTION_TITLE},
	{"subtitle", required_argument, NULL, OPTION_SUBTITLE},
	{"width", required_argument, NULL, OPTION_WIDTH},
	{"minwidth", required_argument, NULL, OPTION_MINWIDTH},
	{"countname", required_argument, NULL, OPTION_COUNTNAME},
	{"reverse", no_argument, NULL, OPTION_REVERSE},
	{"inverted", no_argument, NULL, OPTION_INVERTED},
	{"colors", required_argument, NULL, OPTION_COLORS},
	{0},
};

static const char *option_name(int code)
{
	const struct option *option = long_options;
	while (option->name && option->val != code)
		option++;
	return option->name;
}

static int take_min_width(struct flame_style *style, const char *text, struct error *error)
{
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

static int take_flame_option(struct flame_style *style, int code, const char *argument,
			     struct error *error)
{
	uint64_t width;
	switch (code) {
	case OPTION_TITLE:
		style->title = argument;
		return 0;
	case OPTION_SUBTITLE:
		style->subtitle = argument;
		return 0;
	case OPTION_COUNTNAME:
		style->count_name = argument;
		return 0;
	case OPTION_WIDTH:
		TRY(units_parse_number(argument, 200, 100000, &width, error));
		style->width = (uint32_t)width;
		return 0;
	case OPTION_MINWIDTH:
		return take_min_width(style, argument, error);
	case OPTION_REVERSE:
		style->reverse = true;
		return 0;
	case OPTION_INVERTED:
		style->inverted = true;
		return 0;
	default:
		style->palette = palette_find(argument);
		if (!style->palette)
			return error_set(error, EINVAL, "'%s' is not one of kind, hot, io",
					 argument);
		return 0;
	}
}

static int take_option(struct report_options *options, int code, const char *argument,
		       struct error *error)
{
	uint64_t limit;
	switch (code) {
	case OPTION_VIEW:
		return view_find(argument, &options->view, error);
	case OPTION_FORMAT:
		return output_format_find(argument, &options->format, error);
	case OPTION_FUNCTION:
		options->function = argument;
		return 0;
	case OPTION_REDACT:
		options->redact = true;
		return 0;
	case OPTION_METRIC_PREFIX:
		options->metric_prefix = argument;
		return metric_name_check_prefix(argument, error);
	case OPTION_FOLLOW:
		options->follow = true;
		return 0;
	case OPTION_LIMIT:
		TRY(units_parse_number(argument, 0, UINT32_MAX, &limit, error));
		options->limit = limit ? limit : SIZE_MAX;
		return 0;
	default:
		return take_flame_option(&options->flame, code, argument, error);
	}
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

/* `flame_flag` is the highest code among the flame graph's flags that were given, or 0. */
static int choose_format(struct report_options *options, int flame_flag, struct error *error)
{
	if (!options->format && options->shared.output)
		TRY(output_format_for_path(options->shared.output, &options->format, error));
	TRY(choose_metrics(options, error));
	if (!options->format)
		options->format = flame_flag ? &output_format_svg : &output_format_text;
	bool taken = flame_flag >= OPTION_WIDTH ? options->format == &output_format_svg
						: options->format->draws_flames;
	if (flame_flag && !taken)
		return error_set(error, EINVAL, "--%s does not apply to %s; use -o flame.svg",
				 option_name(flame_flag), options->format->name);
	return 0;
}

static int check_copy(const struct report_options *options, struct error *error)
{
	const struct profile_options *shared = &options->shared;
	if (options->redact && !options->format->copies_inputs)
		return error_set(
			error, EINVAL,
			"--redact is for a copy of a recording: write one with -o bug.frec, then report on that");
	/* With --wakers, the filters also look at the wakers' stacks. */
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
	options->shared.keep_timeline = options->format->needs_timeline;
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
	if (options->function && options->view != &view_callers)
		return error_set(
			error, EINVAL,
			"--function is for --view callers; --grep filters the other views");
	options->shared.keep_timeline |= options->view->needs_timeline;
	return 0;
}

int report_options_parse(struct report_options *options, int argc, char **argv, struct error *error)
{
	options->flame = (struct flame_style){.width = 1200, .palette = palette_find(NULL)};
	int flame_flag = 0;
	opterr = 0;
	optind = 0;
	for (int code; (code = getopt_long(argc, argv, ":hV" PROFILE_SHORT_OPTIONS, long_options,
					   NULL)) != -1;) {
		options->help = code == 'h';
		options->version = code == 'V';
		if (options->help || options->version)
			return 0;
		if (code == '?' || code == ':')
			return profile_options_refuse(code, argv[optind - 1], error);
		if (code < OPTION_VIEW || code >= OPTION_END) {
			TRY(profile_options_take(&options->shared, code, optarg, error));
			continue;
		}
		int result = take_option(options, code, optarg, error);
		if (result < 0) {
			error_prefix(error, "--%s", option_name(code));
			return result;
		}
		if (code >= OPTION_TITLE)
			flame_flag = MAX(flame_flag, code);
	}
	TRY(profile_options_finish(&options->shared, argc - optind, argv + optind, error));
	TRY(choose_format(options, flame_flag, error));
	TRY(check_copy(options, error));
	TRY(choose_view(options, error));
	return check_comparison(options, error);
}

void report_options_deinit(struct report_options *options)
{
	profile_options_deinit(&options->shared);
}
