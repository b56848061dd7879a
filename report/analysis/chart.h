/*
 * The data of a flame chart: a track for each thread (track.h), made in one replay. Its memory
 * follows a budget and the number of threads. When the budget is spent, the longest tracks are
 * coarsened.
 *
 * A wait is a piece with its measured start and end. A thread's running is divided among the
 * samples that were taken during it, each of which gets the time nearest to it. Running that has no
 * sample nearby has no stack, and neither has a subsampled wait: nothing borrows a stack here.
 */
#pragma once

#include "report/analysis/track.h"

/* How many pieces a chart may have. Each thread adds a few to it. Only tests change it. */
extern size_t chart_budget;

/* Set the first two fields and zero the rest. */
struct chart {
	struct track_context context; /* its tree must be of --wall, --critical-path or --on-cpu */
	const struct profile_matcher *matcher;
	VECTOR(struct track) tracks; /* by thread */
};

int chart_fill(struct chart *chart, struct error *error);
void chart_deinit(struct chart *chart);
