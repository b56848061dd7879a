/* What every view and format works from: the options, the profile, and the warnings so far. */
#pragma once

#include "diff/diff.h"
#include "report/analysis/counter_readings.h"
#include "report/analysis/processes.h"
#include "report/analysis/stall_signs.h"
#include "report/analysis/timeline.h"
#include "report/options.h"

/* The shared flags that change nothing in a view or a format. */
enum report_ignored {
	IGNORES_WEIGHT = 1 << 0,
	IGNORES_UNIT = 1 << 1,
};

struct report {
	const struct report_options *options;
	struct report_options fitted; /* a shallow copy, with the weight that suits the input */
	struct recording recording;
	struct profile profile;
	struct profile_matcher matcher;	 /* ready only if the view or format has `needs_timeline` */
	struct timeline_walk walk;	 /* empty until report_prepare_walk() */
	struct readings readings;	 /* empty until readings_sum() */
	struct processes processes;	 /* empty until processes_find() */
	struct stall_signs stall_signs;	 /* empty unless the view has `watches_for_stalls` */
	struct recording base_recording; /* these two are for --diff */
	struct profile base;
	const struct profile *before; /* what it is compared with: the base, itself, or NULL */
	struct profile_warnings warnings;
	struct profile_warnings embedded; /* no warnings: what --embed-source has put in */
	struct regression regression;
	bool to_terminal;
	bool as_text; /* the result will be printed as text, so it need not follow the JSON schema
		       */
	bool warnings_shown; /* on the terminal, as a part of the result */
};

/* As profile_tree_build(), and adds the warnings that concern the tree. */
int report_build_tree(struct report *report, const struct profile_query *query,
		      struct profile_tree *tree, struct error *error);

/* Compares the weight that was asked for with the base's, and applies --fail-above. */
int report_build_diff(struct report *report, struct profile_diff *diff, struct error *error);

/* As profile_weigh(), but having nothing to show is no failure: `weights` then has no entries. */
int report_weigh_if_any(const struct report *report, enum profile_weight weight,
			struct profile_weights *weights, struct error *error);

/* Prepares the report's `walk` for the events that the flags ask for. Call it only once. */
int report_prepare_walk(struct report *report, struct error *error);

/* How many rows a list may have: --limit, or else `usual`. */
size_t report_limit(const struct report *report, size_t usual);

/* The same for a list that is whole by default, unless a person is reading it as it scrolls by. */
size_t report_screen_limit(const struct report *report);

/* The recorded command, or else the name of the first input. It is not yet safe to print. */
const char *report_subject(const struct report *report);

void report_deinit(struct report *report);
