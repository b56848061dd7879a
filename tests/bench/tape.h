/*
 * A tape is what a recording's rings held: a struct tape_header, then the samples and the mappings.
 * Each is a struct tape_entry and the first `kept` bytes of the record. What is left out is the
 * part of a stack copy that the kernel did not write.
 */
#pragma once

#include <err.h>
#include <linux/perf_event.h>
#include <stdint.h>

#include "base/error.h"

struct tape_header {
	struct perf_event_attr tracking;
	struct perf_event_attr samples;
};

struct tape_entry {
	uint64_t kept; /* a multiple of 8 */
	uint64_t last_word;
};

static inline int tape_exit_status(int result, const struct error *error)
{
	if (result)
		warnx("%s", error_message(error, result));
	return result != 0;
}
