/* The forms that a report can take. To add one, write its file and list it in output_format.c. */
#pragma once

#include "report/report.h"

struct output_format {
	const char *name;
	const char *ending; /* of a file name that asks for it */
	const char *purpose;
	bool shows_view;
	bool draws_flames;
	bool copies_inputs; /* it reads the inputs itself, and only the owner may read its file */
	bool needs_timeline;
	enum profile_waker_detail waker_detail; /* unless --wakers needs more */
	unsigned ignores;			/* enum report_ignored */
	/* It need not check its writes, since the caller checks `out` at the end. */
	int (*write)(struct report *report, FILE *out, struct error *error);
};

extern const struct output_format output_format_text, output_format_pprof, output_format_trace,
	output_format_json, output_format_svg, output_format_frec, output_format_html,
	output_format_prometheus;

/* Ends in NULL. */
extern const struct output_format *const output_formats[];
