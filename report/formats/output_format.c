#include "report/formats/output_format.h"

const struct output_format *const output_formats[] = {
	/* .trace.json must be tried before .json. */
	&output_format_text, &output_format_trace,	&output_format_json,
	&output_format_svg,  &output_format_html,	&output_format_pprof,
	&output_format_frec, &output_format_prometheus, NULL,
};
