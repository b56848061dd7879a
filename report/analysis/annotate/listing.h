/*
 * The instructions of one function, with its weights spread over them. A function may have several
 * pieces of code. Where it was inlined into another, the listing has only its own instructions.
 */
#pragma once

#include "report/analysis/annotate/instruction.h"
#include "report/analysis/annotate/line_sums.h"

/* Zeroed is empty. */
struct listing {
	VECTOR(struct instruction) instructions; /* by module and address */
	struct string_pool strings;
	struct error absence; /* why some or all of the code is missing, if it is: a whole clause */
	bool has_code;
};

/* Lists the first function of `sums`. Gives 0 or -ENOMEM, and must be released even then. */
MUST_CHECK int listing_build(struct listing *listing, const struct line_sums *sums);
void listing_deinit(struct listing *listing);
