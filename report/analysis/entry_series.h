/*
 * Says when the weight of each of a profile's entries arose, as a time series. The weight that an
 * entry has in a range of time is then the same share of its whole weight as that range has of its
 * series. That is exact for samples and waits. Time with a borrowed or missing stack follows the
 * series of the time that it was taken from.
 *
 * First ask for the series that are wanted, then fill them all in one replay. The caller owns
 * `wanted`, a pool in which their keys are interned. A key's id there is the number of its series.
 */
#pragma once

#include "profile/timeline.h"
#include "report/analysis/time_series.h"

/* These three give the numbers of series, and return 0 or -ENOMEM. */
int entry_series_own(struct string_pool *wanted, const struct profile *profile,
		     const struct profile_entry *entry, bool by_count, uint32_t *series);

/* For an entry of samples: the series of all its thread's samples, and of its running time. */
int entry_series_thread(struct string_pool *wanted, const struct profile_entry *entry,
			uint32_t *sampled, uint32_t *running);

/* For an entry of samples: the series of all its thread's samples, by count and by period. */
int entry_series_pool(struct string_pool *wanted, const struct profile_entry *entry,
		      uint32_t *counts, uint32_t *periods);

/* To save a replay, `also` is given each sample and interval too. */
int entry_series_fill(const struct string_pool *wanted, const struct profile *profile,
		      const struct time_axis *axis, struct series_set *set,
		      const struct timeline_consumer *also, struct error *error);
