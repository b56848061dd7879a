#include "report/analysis/entry_series.h"

#include "profile/share.h"

enum series_kind {
	SERIES_COUNTS,		 /* an entry's samples */
	SERIES_PERIODS,		 /* the same by period, where that varies */
	SERIES_THREAD_COUNTS,	 /* all of a thread's samples */
	SERIES_SAMPLED,		 /* the periods of all of those */
	SERIES_STATE,		 /* the time in one state, with one stack and waker */
	SERIES_SUBSAMPLED,	 /* the time in subsampled waits that have no stack of their own */
	SERIES_SUBSAMPLED_WAKER, /* as SERIES_STATE, for the wake-ups that a subsample left out */
	SERIES_KIND_COUNT,
};

struct series_key {
	const char *comm;
	const char *waker_comm;
	uint32_t thread;
	enum series_kind kind;
	uint32_t what; /* a source or a state */
	uint32_t stack;
	uint32_t waker; /* its thread, or its process if the profile goes by names */
	uint32_t waker_stack;
};

_Static_assert(sizeof(struct series_key) == 2 * sizeof(char *) + 6 * sizeof(uint32_t),
	       "keys are compared as bytes, so they must have no padding");

/* Gives 0 if nobody asked for the series. */
static uint32_t find_series(const struct string_pool *wanted, struct series_key key)
{
	uint32_t series;
	return string_pool_find(wanted, (const char *)&key, sizeof(key), &series) ? series : 0;
}

static int ask(struct string_pool *wanted, struct series_key key, uint32_t *series)
{
	return string_pool_add(wanted, (const char *)&key, sizeof(key), series);
}

static struct series_key sample_key(const char *comm, uint32_t thread, enum series_kind kind,
				    uint32_t source, uint32_t stack)
{
	return (struct series_key){comm, NULL,	 thread,
				   kind, source, .stack = kind >= SERIES_THREAD_COUNTS ? 0 : stack};
}

static struct series_key state_key(const char *comm, uint32_t thread, enum task_state state,
				   uint32_t stack)
{
	return (struct series_key){comm,	 NULL,	thread,
				   SERIES_STATE, state, .stack = sched_is_wait(state) ? stack : 0};
}

/* Entries whose wakers the page cannot tell apart share a series. */
static void add_waker(struct series_key *key, const struct profile *profile,
		      const struct sched_waker *waker, const char *comm)
{
	if (!sched_is_wait(key->what) || key->what == TASK_RUNNABLE ||
	    waker->kind == SCHED_WAKER_UNSEEN)
		return;
	key->waker_stack = waker->stack + 1;
	key->waker = waker->thread;
	if (waker->thread == SCHED_NO_THREAD || profile->waker_detail == WAKERS_BY_THREAD)
		return;
	key->waker_comm = comm;
	key->waker = profile->threads.items[waker->thread].pid;
}

/* A borrowed stack may bring its kind of sleep with it, so only queueing is kept apart. */
static struct series_key subsampled_key(const char *comm, uint32_t thread, enum task_state state)
{
	return (struct series_key){comm, NULL, thread, SERIES_SUBSAMPLED,
				   .what = state == TASK_RUNNABLE};
}

/* Time in the queue is not kept apart by waker, so only sleeps have this series. */
static struct series_key subsampled_waker_key(struct series_key state_key)
{
	state_key.kind = SERIES_SUBSAMPLED_WAKER;
	state_key.waker_stack = 0;
	return state_key;
}

int entry_series_thread(struct string_pool *wanted, const struct profile_entry *entry,
			uint32_t *sampled, uint32_t *running)
{
	TRY(ask(wanted, sample_key(entry->comm, entry->thread, SERIES_SAMPLED, entry->source, 0),
		sampled));
	return ask(wanted, state_key(entry->comm, entry->thread, TASK_RUNNING, 0), running);
}

int entry_series_pool(struct string_pool *wanted, const struct profile_entry *entry,
		      uint32_t *counts, uint32_t *periods)
{
	TRY(ask(wanted,
		sample_key(entry->comm, entry->thread, SERIES_THREAD_COUNTS, entry->source, 0),
		counts));
	return ask(wanted, sample_key(entry->comm, entry->thread, SERIES_SAMPLED, entry->source, 0),
		   periods);
}

static bool has_one_period(const struct profile_source *source)
{
	return source->period == source->samples * source->is.period;
}

int entry_series_own(struct string_pool *wanted, const struct profile *profile,
		     const struct profile_entry *entry, bool by_count, uint32_t *series)
{
	if (entry->kind == ENTRY_SAMPLES ||
	    (entry->kind == ENTRY_WAITS && entry->source != PROFILE_NONE)) {
		by_count |= has_one_period(&profile->sources.items[entry->source]);
		return ask(wanted,
			   sample_key(entry->comm, entry->thread,
				      by_count ? SERIES_COUNTS : SERIES_PERIODS, entry->source,
				      entry->stack),
			   series);
	}
	enum task_state state = entry->kind == ENTRY_WAITS ? entry->state : TASK_RUNNING;
	if (entry->kind == ENTRY_WAITS && entry->estimated)
		return ask(wanted, subsampled_key(entry->comm, entry->thread, state), series);
	struct series_key key = state_key(entry->comm, entry->thread, state, entry->stack);
	add_waker(&key, profile, &entry->waker, entry->waker_comm);
	if (entry->waker_estimated && state != TASK_RUNNABLE)
		key = subsampled_waker_key(key);
	return ask(wanted, key, series);
}

struct filling {
	const struct string_pool *wanted;
	const struct profile *profile;
	const struct time_axis *axis;
	struct series_set *set;
	const struct timeline_consumer *also;
	bool is_wanted[SERIES_KIND_COUNT]; /* most pages ask for only two kinds of samples */
};

static int take_sample(void *context, const struct replay_sample *sample)
{
	const struct filling *filling = context;
	bool periods_alike = has_one_period(&filling->profile->sources.items[sample->source]);
	for (enum series_kind kind = SERIES_COUNTS; kind <= SERIES_SAMPLED; kind++) {
		if (!filling->is_wanted[kind])
			continue;
		uint32_t series =
			find_series(filling->wanted, sample_key(sample->comm, sample->thread, kind,
								sample->source, sample->stack));
		bool by_count = kind == SERIES_COUNTS || kind == SERIES_THREAD_COUNTS ||
				periods_alike || !sample->period;
		if (series)
			TRY(series_add_at(filling->set, filling->axis, series, sample->time,
					  by_count ? sample->count : sample->period));
	}
	return filling->also->sample(filling->also->context, sample);
}

static int add_interval(const struct filling *filling, struct series_key key,
			const struct sched_interval *interval)
{
	uint32_t series = find_series(filling->wanted, key);
	return series ? series_add_span(filling->set, filling->axis, series, interval->start,
					interval->end)
		      : 0;
}

static int take_interval(void *context, const struct sched_interval *at)
{
	const struct filling *filling = context;
	const struct recording_thread *threads = filling->profile->recording->threads.items;
	struct series_key key = state_key(at->comm, at->thread, at->state, at->stack);
	add_waker(&key, filling->profile, &at->waker,
		  at->waker.thread == SCHED_NO_THREAD ? "" : threads[at->waker.thread].comm);
	TRY(filling->also->interval(filling->also->context, at));
	TRY(add_interval(filling, key, at));
	if (share_waker_stratum(at) && !at->waker.stack)
		TRY(add_interval(filling, subsampled_waker_key(key), at));
	if (at->origin != WAIT_SUBSAMPLED || at->stack || !sched_is_wait(at->state))
		return 0;
	return add_interval(filling, subsampled_key(at->comm, at->thread, at->state), at);
}

int entry_series_fill(const struct string_pool *wanted, const struct profile *profile,
		      const struct time_axis *axis, struct series_set *set,
		      const struct timeline_consumer *also, struct error *error)
{
	struct filling filling = {wanted, profile, axis, set, .also = also};
	for (uint32_t series = 1; series < string_pool_count(wanted); series++) {
		struct series_key key = {0};
		memcpy(&key, string_pool_text(wanted, series), string_pool_length(wanted, series));
		filling.is_wanted[key.kind] = true;
	}
	return timeline_replay(
		profile,
		&(struct timeline_consumer){&filling, take_sample, .interval = take_interval},
		error);
}
