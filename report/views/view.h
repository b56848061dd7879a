/*
 * The views. Each computes its result once, as JSON (docs/reports.md), and prints its text from
 * that result alone, so the two cannot disagree. To add one, write its file and list it in view.c.
 */
#pragma once

#include "report/report.h"
#include "report/text/page.h"
#include "report/text/value.h"

struct view {
	const char *name;
	const char *purpose;
	bool needs_timeline;
	bool prints_warnings;
	unsigned ignores; /* enum report_ignored */
	/* Adds the view's keys to `result`. With nothing to show it fails, and says why. */
	int (*compute)(struct report *report, json_t *result, struct error *error);
	void (*print)(struct page *page, const json_t *result);
	/*
	 * A final list that may be too long to hold in memory. After `compute`, each call of `next`
	 * gives a new reference to one item, or NULL after the last. It returns 0 or -ENOMEM.
	 */
	struct {
		const char *key; /* NULL if there is none */
		int (*next)(struct report *report, json_t **item);
		void (*print)(struct page *page, const json_t *item);
	} stream;
};

extern const struct view view_summary, view_diff, view_top, view_callers, view_threads, view_sched,
	view_counters, view_events;

/* Ends in NULL. */
extern const struct view *const views[];

/* The view that was asked for, except that the diff replaces the summary of a comparison. */
const struct view *view_chosen(const struct report *report);

/* The view's result, with the keys that all views share. Release it even after a failure. */
int view_compute(const struct view *view, struct report *report, json_t **result,
		 struct error *error);
