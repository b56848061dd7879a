/* What --embed-source puts into a page or a copy: a few lines around each that a stack is at. */
#pragma once

#include "profile/warnings.h"
#include "report/analysis/annotate/source_files.h"

/* The caller zeroes this, and sets `files.profile` and `files.to_embed`. */
struct excerpts {
	struct source_files files;
	struct line_texts texts;
	size_t size; /* of their text, in bytes */
	bool is_full;
};

/* Each gives 0 or -ENOMEM. This one adds the lines around a level of one of the profile's frames.
 */
MUST_CHECK int excerpts_add(struct excerpts *excerpts, uint32_t frame, uint32_t level,
			    const char *name, uint32_t line, struct source_file **file);

/* Adds those of every stack that the profile's filters let through. */
MUST_CHECK int excerpts_add_all(struct excerpts *excerpts, bool with_wakers);

/* Adds a sentence to `listing` for each file that went in, and warns of those that did not. */
MUST_CHECK int excerpts_describe(const struct excerpts *excerpts, struct profile_warnings *listing,
				 struct profile_warnings *warnings);

void excerpts_deinit(struct excerpts *excerpts);
