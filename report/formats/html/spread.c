#include "report/formats/html/spread.h"

_Static_assert(sizeof(struct spread_key) == sizeof(char *) + 6 * sizeof(uint32_t),
	       "keys are compared as bytes, so they must have no padding");

/* 0 if nobody asked for it. */
static uint32_t find_series(const struct spread *spread, struct spread_key key)
{
	hash_index_for_each(probe, &spread->index, hash_bytes(&key, sizeof(key)))
		if (!memcmp(&spread->keys.items[probe.id], &key, sizeof(key)))
			return probe.id + 1;
	return 0;
}

static int ask(struct spread *spread, struct spread_key key, uint32_t *series)
{
	*series = find_series(spread, key);
	if (*series)
		return 0;
	TRY(vector_append(&spread->keys, key));
	*series = (uint32_t)spread->keys.count;
	return hash_index_add(&spread->index, hash_bytes(&key, sizeof(key)), *series - 1);
}

static struct spread_key sample_key(const char *comm, uint32_t thread, enum spread_kind kind,
				    uint32_t source, uint32_t stack)
{
	return (struct spread_key){comm, thread, kind, source, kind == SPREAD_SAMPLED ? 0 : stack,
				   0,	 0};
}

static struct spread_key state_key(const char *comm, uint32_t thread, enum task_state state,
				   uint32_t stack, const struct sched_waker *waker)
{
	struct spread_key key = {
		comm, thread, SPREAD_STATE, state, sched_is_wait(state) ? stack : 0, 0, 0};
	if (sched_is_wait(state) && state != TASK_RUNNABLE && waker->kind != SCHED_WAKER_UNSEEN) {
		key.waker_thread = waker->thread;
		key.waker_stack = waker->stack + 1;
	}
	return key;
}

/* A borrowed stack may bring its kind of sleep with it, so only queueing is kept apart. */
static struct spread_key subsampled_key(const char *comm, uint32_t thread, enum task_state state)
{
	return (struct spread_key){comm, thread, SPREAD_SUBSAMPLED, state == TASK_RUNNABLE, 0,
				   0,	 0};
}

int spread_of_running(struct spread *spread, const struct profile_entry *entry, uint32_t *series)
{
	return ask(spread, state_key(entry->comm, entry->thread, TASK_RUNNING, 0, &entry->waker),
		   series);
}

int spread_of_sampled(struct spread *spread, const struct profile_entry *entry, uint32_t *series)
{
	return ask(spread, sample_key(entry->comm, entry->thread, SPREAD_SAMPLED, entry->source, 0),
		   series);
}

static bool has_one_period(const struct profile_source *source)
{
	return source->period == source->samples * source->is.period;
}

int spread_of_entry(struct spread *spread, const struct profile *profile,
		    const struct profile_entry *entry, bool by_count, uint32_t *series)
{
	if (entry->kind == ENTRY_SAMPLES) {
		by_count |= has_one_period(&profile->sources.items[entry->source]);
		return ask(spread,
			   sample_key(entry->comm, entry->thread,
				      by_count ? SPREAD_COUNTS : SPREAD_PERIODS, entry->source,
				      entry->stack),
			   series);
	}
	if (entry->kind != ENTRY_WAITS)
		return spread_of_running(spread, entry, series);
	if (entry->estimated)
		return ask(spread, subsampled_key(entry->comm, entry->thread, entry->state),
			   series);
	return ask(spread,
		   state_key(entry->comm, entry->thread, entry->state, entry->stack, &entry->waker),
		   series);
}

static int add_sample(const struct spread *spread, const struct profile *profile,
		      const struct profile_sample *sample, const struct time_axis *axis,
		      struct series_set *set)
{
	bool periods_alike = has_one_period(&profile->sources.items[sample->source]);
	for (enum spread_kind kind = SPREAD_COUNTS; kind <= SPREAD_SAMPLED; kind++) {
		uint32_t series = find_series(spread, sample_key(sample->comm, sample->thread, kind,
								 sample->source, sample->stack));
		bool by_count = kind == SPREAD_COUNTS || periods_alike || !sample->period;
		if (series)
			TRY(series_add_at(set, axis, series, sample->time,
					  by_count ? sample->count : sample->period));
	}
	return 0;
}

static int add_interval(const struct spread *spread, const struct sched_interval *interval,
			const struct time_axis *axis, struct series_set *set)
{
	uint32_t series =
		find_series(spread, state_key(interval->comm, interval->thread, interval->state,
					      interval->stack, &interval->waker));
	if (series)
		TRY(series_add_span(set, axis, series, interval->start, interval->end));
	if (interval->origin != WAIT_SUBSAMPLED || interval->stack ||
	    !sched_is_wait(interval->state))
		return 0;
	series = find_series(spread,
			     subsampled_key(interval->comm, interval->thread, interval->state));
	return series ? series_add_span(set, axis, series, interval->start, interval->end) : 0;
}

int spread_add_part(const struct spread *spread, const struct profile *profile,
		    const struct time_axis *axis, struct buffer *html)
{
	CLEANUP(series_set_deinit) struct series_set set = {0};
	vector_for_each(sample, &profile->samples)
		TRY(add_sample(spread, profile, sample, axis, &set));
	vector_for_each(interval, &profile->intervals)
		TRY(add_interval(spread, interval, axis, &set));
	return series_add_part(&set, (uint32_t)spread->keys.count, "series", html);
}

void spread_deinit(struct spread *spread)
{
	vector_deinit(&spread->keys);
	hash_index_deinit(&spread->index);
}
