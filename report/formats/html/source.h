/*
 * The data of the page's source pane: for each view, the weights by line of its heavier functions,
 * summed as the annotate view sums them. Both kinds of part are JSON:
 *
 * "lines-N" has [label, self, total, lines, unlisted] for each function of view N. A line is
 * [file, line, self, total, inlined, first, last]. `inlined` has lines again, each with its
 * function's name in place of `first` and `last`, which bound the text to show.
 *
 * "sources" has each file's name, what is wrong with it, and the text of its lines by number.
 *
 * Without --embed-source no source file is opened, and a name has no folder.
 * Each function gives 0 or -ENOMEM.
 */
#pragma once

#include "report/analysis/annotate/excerpts.h"
#include "report/formats/html/labels.h"
#include "report/report.h"
#include "tree/tree.h"

/* Zeroed is empty. */
struct viewer_source {
	json_t *files; /* NULL until a view has lines */
	struct id_map
		file_ids; /* from a file's name or, if it is embedded, its struct source_file */
	struct excerpts excerpts;
	size_t line_count; /* in all views */
};

struct viewer;

/* Adds the part for the view with that index, and `tree` for its tree. */
int viewer_add_lines(struct viewer *viewer, const struct profile_tree *tree, size_t view);

/* Adds "sources", and tells the report what was embedded. */
int viewer_finish_source(struct viewer *viewer);

void viewer_source_deinit(struct viewer_source *source);
