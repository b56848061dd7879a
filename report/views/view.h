/*
 * The views. Each computes its result once, as JSON (docs/reports.md), and prints its text from
 * that result alone, so the two cannot disagree. To add one, write its file and list it in view.c.
 */
#pragma once

#include "report/report.h"
#include "report/text/page.h"
#include "report/text/value.h"

/* Takes the items of a list one by one. `take` releases the item, and fails if it is NULL. */
struct item_sink {
	int (*take)(void *context, json_t *item);
	void *context;
};

/* A view's long list, for its text. Each call of `each` produces the items again. */
struct item_list {
	/* Lends each item to `visit`, and then writes out what that added to the page. */
	int (*each)(const struct item_list *list, void (*visit)(void *context, json_t *item),
		    void *context);
};

struct view {
	const char *name;
	const char *purpose;
	bool needs_timeline;
	enum profile_waker_detail waker_detail; /* unless --wakers needs more */
	bool prints_warnings;
	bool watches_for_stalls; /* in the one replay that makes the profile */
	unsigned ignores;	 /* enum report_ignored */
	/* Adds the view's keys to `result`. With nothing to show it fails, and says why. */
	int (*compute)(struct report *report, json_t *result, struct error *error);
	void (*print)(struct page *page, const json_t *result);
	/*
	 * A list that may be too long to hold in memory. After `compute`, `produce` gives its
	 * items to a sink. `print` gets the result, and goes through them as often as it needs.
	 */
	struct {
		const char *key; /* NULL if there is none */
		int (*produce)(struct report *report, const struct item_sink *sink,
			       struct error *error);
		int (*print)(struct page *page, const json_t *result,
			     const struct item_list *items);
		bool is_first; /* in the text; otherwise it is last */
		bool replays;  /* `produce` does */
	} stream;
};

extern const struct view view_summary, view_diff, view_top, view_callers, view_annotate,
	view_threads, view_sched, view_path, view_stalls, view_processes, view_counters,
	view_events;

/* Ends in NULL. */
extern const struct view *const views[];

/* The view that was asked for, except that the diff replaces the summary of a comparison. */
const struct view *view_chosen(const struct report *report);

/* The view's result, with the keys that all views share. Release it even after a failure. */
int view_compute(const struct view *view, struct report *report, json_t **result,
		 struct error *error);
