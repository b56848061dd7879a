#include "report/analysis/percentile.h"

#include <errno.h>

#include "base/cleanup.h"

/* The bins are log-linear: each power of two has 2^PRECISION of them, unless they are 1 wide. */
enum {
	PRECISION = 12,
	BINS = (65 - PRECISION) << PRECISION,
};

static size_t bin_of(uint64_t value)
{
	unsigned shift = 63 - (unsigned)__builtin_clzll(value | 1 << PRECISION) - PRECISION;
	return ((size_t)shift << PRECISION) + (size_t)(value >> shift);
}

int percentile_add(struct percentile *percentile, uint64_t value)
{
	uint64_t offset = value - percentile->value;
	if (percentile->found || (percentile->width && offset >= percentile->width))
		return 0;
	if (!percentile->counts && !(percentile->counts = calloc(BINS, sizeof(uint64_t))))
		return -ENOMEM;
	percentile->counts[bin_of(offset)]++;
	percentile->rank += !percentile->width; /* the first pass counts all the values here */
	return 0;
}

bool percentile_end_pass(struct percentile *percentile)
{
	AUTO_FREE uint64_t *counts = TAKE(percentile->counts);
	percentile->found = true;
	if (!counts)
		return false;
	if (!percentile->width)
		percentile->rank = (percentile->rank * percentile->percent + 99) / 100;
	size_t bin = 0;
	for (; bin < BINS - 1 && counts[bin] < percentile->rank; bin++)
		percentile->rank -= counts[bin];
	size_t shift = MAX(bin >> PRECISION, 1) - 1;
	percentile->value += (uint64_t)(bin - (shift << PRECISION)) << shift;
	percentile->width = 1ULL << shift;
	percentile->found = !shift;
	return !percentile->found;
}

void percentile_deinit(struct percentile *percentile)
{
	free(percentile->counts);
}
