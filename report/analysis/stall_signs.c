#include "report/analysis/stall_signs.h"

#include <math.h>

#include "base/units.h"
#include "report/analysis/stretches.h"

enum {
	/* So many rests come before a stall and after it, unlike start-up and shut-down. */
	EDGE_RESTS = 3,
	LEAD_SAMPLES = 8,   /* after a sleep, that are passed over */
	BLOCK_SAMPLES = 32, /* that are searched at a time for a call that has them all */
	BATCH_SAMPLES = 3 * BLOCK_SAMPLES,
	SLEEPS_MIN = 10,
	VISITS_MIN = 30,
	/* A thread may be saturated if this part of its samples is in the idle wait, or that part
	 * in I/O. */
	SELDOM_PART = 200,
	TRANSFER_PART = 20,
	MEAN_FACTOR = 15, /* a stall stands out if it is this many times the mean stretch */
};

static const uint64_t notable_ns = 50 * NS_PER_MS;

/* How long a thread has been awake, and what its latest samples were. */
struct wakefulness {
	uint64_t sleeps;  /* when it was last sampled */
	uint64_t samples; /* since the last of them */
	uint64_t streak;  /* samples in the latest blocks, whose common call is `call` */
	uint32_t call;
	uint32_t *block; /* NULL until it is needed */
};

enum sign_kind {
	SIGN_AWAKE, /* it ran without a sleep */
	SIGN_CALL,  /* all its samples were under one stack */
	SIGN_WAIT,
};

/* All the times that one thread did one such thing. */
struct sign {
	uint32_t thread;
	uint32_t stack;
	enum sign_kind kind;
	enum task_state state;
	uint64_t count;
	uint64_t total; /* these three are in samples, or for a wait in nanoseconds */
	uint64_t longest;
	uint64_t longest_before; /* of those that came before the longest */
	uint64_t rests;		 /* that came before the longest */
};

static uint64_t sleeps_of(const struct profile *profile, uint32_t thread)
{
	return profile->threads.items[thread].switches - profile->threads.items[thread].preemptions;
}

/* The sleeps that may have been idle. Start-up and shut-down often wait for a disk. */
static uint64_t rests_of(const struct profile *profile, uint32_t thread)
{
	return sleeps_of(profile, thread) - profile->threads.items[thread].uninterruptible;
}

static int find_sign(struct stall_signs *signs, const struct sign *key, struct sign **sign)
{
	uint64_t hash = hash_pair(id_map_key(key->thread, key->stack), key->kind);
	hash_index_for_each(probe, &signs->index, hash) {
		*sign = &signs->signs.items[probe.id];
		if ((*sign)->thread == key->thread && (*sign)->stack == key->stack &&
		    (*sign)->kind == key->kind && (*sign)->state == key->state)
			return 0;
	}
	TRY(vector_append(&signs->signs, *key));
	*sign = vector_last(&signs->signs);
	return hash_index_add(&signs->index, hash, (uint32_t)signs->signs.count - 1);
}

/* `seen` has a `count` of 0 if it only adds its `total` to the time that was noted last. */
static int note(struct stall_signs *signs, struct sign seen)
{
	struct sign *sign;
	TRY(find_sign(signs,
		      &(struct sign){seen.thread, seen.stack, seen.kind, .state = seen.state},
		      &sign));
	sign->count += seen.count;
	sign->total = add_saturating(sign->total, seen.total);
	if (seen.longest <= sign->longest)
		return 0;
	if (seen.rests >= sign->rests + EDGE_RESTS)
		sign->longest_before = sign->longest;
	sign->longest = seen.longest;
	sign->rests = seen.rests;
	return 0;
}

static int add_count(struct id_map *counts, uint64_t key, uint32_t count)
{
	const uint32_t *known = id_map_find(counts, key);
	uint64_t sum = (uint64_t)count + (known ? *known : 0);
	return id_map_set(counts, key, (uint32_t)MIN(sum, UINT32_MAX));
}

/* A stack has a higher number than its parent. */
static uint32_t common_call(const struct profile *profile, const uint32_t *block)
{
	uint32_t common = block[0];
	for (size_t i = 1; i < BLOCK_SAMPLES; i++)
		for (uint32_t stack = block[i]; stack != common;) {
			uint32_t *higher = stack > common ? &stack : &common;
			*higher = profile_stack(profile, *higher)->parent;
		}
	return common;
}

static int end_block(struct stall_signs *signs, const struct profile *profile, uint32_t thread)
{
	struct wakefulness *awake = &signs->threads.items[thread];
	bool is_first = awake->samples == LEAD_SAMPLES + BLOCK_SAMPLES;
	uint32_t call = common_call(profile, awake->block);
	bool is_new = is_first || call != awake->call;
	awake->streak = (is_new ? 0 : awake->streak) + BLOCK_SAMPLES;
	awake->call = call;
	return note(signs,
		    (struct sign){thread, call, SIGN_CALL, .count = is_new,
				  .longest = awake->streak, .rests = rests_of(profile, thread)});
}

__attribute__((noinline)) static int take_late_sample(struct stall_signs *signs,
						      const struct profile *profile,
						      const struct replay_sample *sample)
{
	struct wakefulness *awake = &signs->threads.items[sample->thread];
	if (!awake->block && !(awake->block = calloc(BLOCK_SAMPLES, sizeof(*awake->block))))
		return -ENOMEM;
	uint64_t place = awake->samples - LEAD_SAMPLES - 1;
	awake->block[place % BLOCK_SAMPLES] = sample->stack;
	/* The last samples before a sleep may be in the idle wait without proving saturation. */
	if (place >= BLOCK_SAMPLES / 2) {
		uint32_t inner = awake->block[(place - BLOCK_SAMPLES / 2) % BLOCK_SAMPLES];
		TRY(add_count(&signs->inner_samples, id_map_key(sample->thread, inner), 1));
		bool is_first = place == BLOCK_SAMPLES / 2;
		TRY(note(signs, (struct sign){sample->thread, 0, SIGN_AWAKE, .count = is_first,
					      .total = is_first ? awake->samples : 1,
					      .longest = awake->samples,
					      .rests = rests_of(profile, sample->thread)}));
	}
	return (place + 1) % BLOCK_SAMPLES ? 0 : end_block(signs, profile, sample->thread);
}

static int take_sample(void *context, const struct profile *profile,
		       const struct replay_sample *sample)
{
	struct stall_signs *signs = context;
	uint64_t sleeps = sleeps_of(profile, sample->thread);
	if (rests_of(profile, sample->thread) < EDGE_RESTS)
		return 0;
	if (unlikely(sample->thread >= signs->threads.count))
		TRY(vector_resize(&signs->threads, profile->threads.count));
	struct wakefulness *awake = &signs->threads.items[sample->thread];
	awake->samples = (sleeps == awake->sleeps ? awake->samples : 0) + 1;
	awake->sleeps = sleeps;
	return likely(awake->samples <= LEAD_SAMPLES) ? 0
						      : take_late_sample(signs, profile, sample);
}

static int take_long_wait(void *context, const struct profile *profile,
			  const struct sched_interval *wait)
{
	uint64_t length = wait->end - wait->start, rests = rests_of(profile, wait->thread);
	if (wait->state == TASK_RUNNABLE || !sched_is_wait(wait->state) || rests <= EDGE_RESTS)
		return 0;
	return note(context, (struct sign){wait->thread, wait->stack, SIGN_WAIT, wait->state, 1,
					   length, length, .rests = rests});
}

void stall_signs_watch(struct stall_signs *signs, struct profile *profile)
{
	signs->observer = (struct profile_observer){take_sample, take_long_wait, notable_ns, signs};
	profile->observer = &signs->observer;
}

struct judge {
	const struct profile *profile;
	struct idle_waits idle;
	VECTOR(uint64_t) busy_ns; /* by thread: running and waiting elsewhere, outside its signs */
	struct id_map long_runs;  /* by thread: how often it was long awake */
	struct id_map samples_under; /* the inner samples by thread and each of their callers */
	struct id_map turns_under;   /* those that polled, read or wrote, times the parts above */
};

static void judge_deinit(struct judge *judge)
{
	idle_waits_deinit(&judge->idle);
	vector_deinit(&judge->busy_ns);
	id_map_deinit(&judge->long_runs);
	id_map_deinit(&judge->samples_under);
	id_map_deinit(&judge->turns_under);
}

static uint64_t sample_time(const struct profile_thread *thread)
{
	uint64_t ns = thread->sampled_ns ?: thread->time[TASK_RUNNING];
	return MIN(ns / MAX(thread->samples, 1), NS_PER_S);
}

static int is_waiting_elsewhere(struct judge *judge, uint32_t thread, enum task_state state,
				uint32_t stack, bool *is_elsewhere)
{
	enum idle_verdict verdict = IDLE_YES;
	if (sched_is_wait(state) && state != TASK_RUNNABLE &&
	    judge->idle.by_thread.items[thread].visits)
		TRY(idle_waits_judge(&judge->idle, thread, state, stack, &verdict));
	*is_elsewhere = verdict == IDLE_NO;
	return 0;
}

static int sum_busy_time(struct judge *judge, const struct stall_signs *signs)
{
	const struct profile *profile = judge->profile;
	uint64_t *busy_ns = judge->busy_ns.items;
	bool is_elsewhere;
	for (size_t thread = 0; thread < profile->threads.count; thread++)
		busy_ns[thread] = profile->threads.items[thread].time[TASK_RUNNING];
	vector_for_each(entry, &profile->entries) {
		TRY(is_waiting_elsewhere(judge, entry->thread, entry->state, entry->stack,
					 &is_elsewhere));
		busy_ns[entry->thread] += is_elsewhere ? entry->ns : 0;
	}
	vector_for_each(sign, &signs->signs) {
		TRY(is_waiting_elsewhere(judge, sign->thread, sign->state, sign->stack,
					 &is_elsewhere));
		uint64_t ns = is_elsewhere ? sign->total : 0;
		if (sign->kind == SIGN_AWAKE) {
			ns = sign->total * sample_time(&profile->threads.items[sign->thread]);
			TRY(add_count(&judge->long_runs, id_map_key(sign->thread, 0),
				      (uint32_t)MIN(sign->count, UINT32_MAX)));
		}
		busy_ns[sign->thread] -= MIN(ns, busy_ns[sign->thread]);
	}
	return 0;
}

static int add_to_callers(const struct profile *profile, struct id_map *counts,
			  const struct id_map_entry *samples, uint32_t weight)
{
	uint32_t thread = samples->key >> 32;
	uint32_t count = (uint32_t)MIN((uint64_t)samples->value * weight, UINT32_MAX);
	for (uint32_t stack = (uint32_t)samples->key; stack;
	     stack = profile_stack(profile, stack)->parent)
		TRY(add_count(counts, id_map_key(thread, stack), count));
	return add_count(counts, id_map_key(thread, 0), count);
}

static int sum_inner_samples(struct judge *judge, const struct stall_signs *signs)
{
	id_map_for_each(samples, &signs->inner_samples) {
		uint32_t thread = samples->key >> 32;
		enum sample_place place;
		if (judge->idle.by_thread.items[thread].visits < VISITS_MIN)
			continue;
		TRY(idle_waits_place_sample(&judge->idle, thread, (uint32_t)samples->key, &place));
		TRY(add_to_callers(judge->profile, &judge->samples_under, samples, 1));
		if (place != SAMPLE_ELSEWHERE)
			TRY(add_to_callers(judge->profile, &judge->turns_under, samples,
					   place == SAMPLE_IN_IDLE_CALL ? SELDOM_PART
									: TRANSFER_PART));
	}
	return 0;
}

static double count_under(const struct id_map *counts, uint32_t thread, uint32_t stack)
{
	const uint32_t *count = id_map_find(counts, id_map_key(thread, stack));
	return count ? *count : 0;
}

/* Whether so many samples in a row are one job, and neither a backlog nor a matter of chance. */
static bool is_one_job(const struct judge *judge, const struct sign *sign, uint64_t samples)
{
	double under = count_under(&judge->samples_under, sign->thread, sign->stack);
	double all = count_under(&judge->samples_under, sign->thread, 0);
	if (count_under(&judge->turns_under, sign->thread, sign->stack) >= under)
		return false;
	/* A thread that is often busy has a backlog now and then, and takes like jobs in batches.
	 */
	const struct profile_thread *thread = &judge->profile->threads.items[sign->thread];
	uint64_t life = profile_thread_life(thread);
	uint64_t visits = judge->idle.by_thread.items[sign->thread].visits;
	if (count_under(&judge->long_runs, sign->thread, 0) <= (double)visits / SELDOM_PART + 1 ||
	    (judge->busy_ns.items[sign->thread] < life / 10 &&
	     thread->time[TASK_RUNNING] < life / 3))
		return true;
	return samples >= BATCH_SAMPLES && (double)samples * log(all / under) >= HOLD_SURPRISE_MIN;
}

/* Gives the length of the sign's longest stall that stands out, or 0. */
static int judge_sign(struct judge *judge, const struct sign *sign, uint64_t *ns)
{
	const struct profile_thread *thread = &judge->profile->threads.items[sign->thread];
	uint64_t visits = judge->idle.by_thread.items[sign->thread].visits;
	bool is_last = rests_of(judge->profile, sign->thread) < sign->rests + EDGE_RESTS &&
		       judge->profile->recording->threads.items[sign->thread].exited;
	uint64_t longest = is_last ? sign->longest_before : sign->longest;
	uint64_t length = sign->kind == SIGN_WAIT ? longest : longest * sample_time(thread);
	*ns = 0;
	if (visits < VISITS_MIN || length < notable_ns || sign->count > visits / 20 + 1 ||
	    length / MEAN_FACTOR < judge->busy_ns.items[sign->thread] / visits ||
	    !profile_shows_thread(judge->profile, thread))
		return 0;
	bool stands_out = sign->kind != SIGN_WAIT && is_one_job(judge, sign, longest);
	if (sign->kind == SIGN_WAIT)
		TRY(is_waiting_elsewhere(judge, sign->thread, sign->state, sign->stack,
					 &stands_out));
	*ns = stands_out ? length : 0;
	return 0;
}

/* With these filters the sums do not show a thread's habits, or the view may hide the stall. */
static bool is_filtered_by_event(const struct selection *selection)
{
	return selection->cpus.cpus.count || selection->min_wait || selection->states ||
	       selection->greps.count || selection->excludes.count || selection->focuses.count;
}

int stall_signs_judge(const struct stall_signs *signs, const struct profile *profile,
		      uint32_t *thread)
{
	*thread = PROFILE_NONE;
	if (!signs->signs.count || is_filtered_by_event(profile->selection))
		return 0;
	CLEANUP(judge_deinit) struct judge judge = {.profile = profile};
	TRY(idle_waits_find(&judge.idle, profile, SLEEPS_MIN));
	TRY(vector_resize(&judge.busy_ns, profile->threads.count));
	TRY(sum_busy_time(&judge, signs));
	TRY(sum_inner_samples(&judge, signs));
	uint64_t longest = 0, ns;
	vector_for_each(sign, &signs->signs) {
		TRY(judge_sign(&judge, sign, &ns));
		*thread = ns > longest ? sign->thread : *thread;
		longest = MAX(longest, ns);
	}
	return 0;
}

void stall_signs_deinit(struct stall_signs *signs)
{
	vector_for_each(awake, &signs->threads)
		free(awake->block);
	vector_deinit(&signs->threads);
	vector_deinit(&signs->signs);
	hash_index_deinit(&signs->index);
	id_map_deinit(&signs->inner_samples);
}
