#include "record/output/boundaries.h"

#include "base/clock.h"

#define SEGMENTS_KEPT 10
#define SEGMENT_MIN (100 * NS_PER_MS)

/*
 * A tenth of what is kept, in whole seconds if possible, so that segments end together with chunks
 * and counter readings.
 */
static uint64_t segment_length(uint64_t kept)
{
	uint64_t length = MAX(kept / SEGMENTS_KEPT, SEGMENT_MIN);
	return length < NS_PER_S ? length : length - length % NS_PER_S;
}

struct boundaries boundaries_from(const struct options *options, uint64_t start)
{
	uint64_t period = options->last ? segment_length(options->last) : options->rotate_time;
	return (struct boundaries){
		.timed = options->last ? BOUNDARY_SEGMENT : BOUNDARY_FILE,
		.period = period,
		.due = period ? start + period : CLOCK_NEVER,
		.file_size = options->rotate_size,
	};
}

enum boundary boundaries_take(struct boundaries *boundaries, uint64_t now,
			      const struct output_status *status)
{
	enum boundary boundary = BOUNDARY_NONE;
	if (now >= boundaries->due) {
		boundaries->due +=
			((now - boundaries->due) / boundaries->period + 1) * boundaries->period;
		boundary = boundaries->timed;
	}
	/* Until the output thread has caught up, the size is still that of an earlier file. */
	bool full = boundaries->file_size && status->files == boundaries->files &&
		    status->file_size >= boundaries->file_size;
	if (full || boundaries->dump_requested)
		boundary = BOUNDARY_FILE;
	boundaries->dump_requested = false;
	boundaries->files += boundary == BOUNDARY_FILE;
	return boundary;
}
