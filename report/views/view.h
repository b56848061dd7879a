/*
 * The views. Each computes its result once, as JSON (docs/reports.md), and prints its text from
 * that result alone, so the two cannot disagree. To add one, write its file and list it in view.c.
 */
#pragma once

#include "report/report.h"
#include "report/text/page.h"
#include "report/text/value.h"

struct item_sink {
	int (*take)(void *context, const json_t *item);
	void *context;
};

struct view {
	const char *name;
	const char *purpose;
	bool needs_timeline;
	bool prints_warnings;
	unsigned ignores; /* enum report_ignored */
	/* Adds the view's keys to `result`. With nothing to show it fails, and says why. */
	int (*compute)(struct report *report, json_t *result, struct error *error);
	/* Optional. It replaces `compute` for text, where that shows less than the JSON does. */
	int (*compute_brief)(struct report *report, json_t *result, struct error *error);
	void (*print)(struct page *page, const json_t *result);
	/*
	 * A final list that may be too long to hold in memory. `produce` hands it to the sink one
	 * item at a time, and gives 0 or -ENOMEM.
	 */
	struct {
		const char *key; /* NULL if there is none */
		int (*produce)(struct report *report, const struct item_sink *sink);
		void (*print)(struct page *page, const json_t *item);
	} stream;
};

extern const struct view view_summary, view_diff, view_top, view_callers, view_threads, view_sched,
	view_counters, view_events;

/* Ends in NULL. */
extern const struct view *const views[];

int view_find(const char *name, const struct view **view, struct error *error);

/* The view that was asked for, except that the diff replaces the summary of a comparison. */
const struct view *view_chosen(const struct report *report);

/* The view's result, with the keys that all views share. Release it even after a failure. */
int view_compute(const struct view *view, struct report *report, bool for_text, json_t **result,
		 struct error *error);
