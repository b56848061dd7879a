#include "report/formats/output_format.h"

#include <strings.h>

const struct output_format *const output_formats[] = {
	/* .trace.json must be tried before .json. */
	&output_format_text, &output_format_trace,	&output_format_json,
	&output_format_svg,  &output_format_html,	&output_format_pprof,
	&output_format_frec, &output_format_prometheus, NULL,
};

static int refuse(const char *asked, const char *problem, struct error *error)
{
	CLEANUP(buffer_deinit) struct buffer names = {0};
	for (const struct output_format *const *format = output_formats; *format; format++)
		buffer_printf(&names, "%s%s", names.size ? ", " : "", (*format)->name);
	return error_set(error, EINVAL, "'%s' %s one of %s", asked, problem, buffer_text(&names));
}

int output_format_find(const char *name, const struct output_format **format, struct error *error)
{
	for (const struct output_format *const *known = output_formats; *known; known++) {
		*format = *known;
		if (!strcmp(name, (*known)->name))
			return 0;
	}
	return refuse(name, "is not", error);
}

static bool ends_with(const char *path, const char *ending)
{
	size_t length = strlen(path), wanted = strlen(ending);
	return length >= wanted && !strcasecmp(path + length - wanted, ending);
}

int output_format_for_path(const char *path, const struct output_format **format,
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
			return refuse(path, "does not end like any format; give --format", error);
	return 0;
}
