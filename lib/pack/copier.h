/*
 * Replays a recording into a copy, leaving out what the filter and --time do not let through. When
 * the window of --time opens, the copy states each live thread and its open wait afresh, as the
 * start of any segment does.
 */
#pragma once

#include "lib/pack/filter.h"

/* Sends all but the final EVENT_END, and gives the time for that. */
int copier_run(struct copy_filter *filter, const struct line_texts *source,
	       const struct event_sink *sink, uint64_t *end, struct error *error);
