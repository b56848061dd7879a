/* The rows of the annotate view. Each function that takes `result` gives 0 or -ENOMEM. */
#pragma once

#include "report/analysis/annotate/listing.h"
#include "report/analysis/annotate/source_files.h"
#include "report/text/value.h"

/* Which rows get in, with their neighbours: the heaviest `count`, down to a weight of `least`. */
struct row_limit {
	size_t count;
	uint64_t least;
};

/* A row's weights, with shares of the first function's total. */
json_t *annotate_weights(const struct line_sums *sums, uint64_t self, uint64_t total);

/* Sets "lines", "line_count" and "sources". */
int annotate_add_lines(const struct line_sums *sums, struct source_files *files,
		       struct row_limit limit, json_t *result);

/* Sets "instructions" and "instruction_count". */
int annotate_add_instructions(const struct line_sums *sums, const struct listing *listing,
			      struct row_limit limit, json_t *result);
