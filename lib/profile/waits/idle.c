#include "lib/profile/waits/idle.h"

#include "profile/sites.h"

enum {
	NOTABLE_PART = 20, /* a kind of wait counts once it takes a twentieth of a thread's life */
	REPEATS_MIN = 3, /* and has happened this often, since starting up may take a wait or two */
};

/* One thread's waits, by cause. */
struct thread_waits {
	uint64_t ns[CAUSE_COUNT];
	uint64_t count[CAUSE_COUNT];
};

struct judge {
	struct profile *profile;
	struct site_finder finder;
	struct id_map positions; /* from a thread that hardly ran to its place in `waits` */
	VECTOR(struct thread_waits) waits;
	struct id_map queues; /* the stacks in which threads that have a job queue for locks */
	struct id_map sleeps; /* and those in which the same threads sleep */
};

static void judge_deinit(struct judge *judge)
{
	site_finder_deinit(&judge->finder);
	id_map_deinit(&judge->positions);
	vector_deinit(&judge->waits);
	id_map_deinit(&judge->queues);
	id_map_deinit(&judge->sleeps);
}

/* A thread's work is its running time and its uninterruptible waits, mostly for disks. */
static uint64_t work_of(const struct profile_thread *thread)
{
	return add_saturating(MAX(thread->time[TASK_RUNNING], thread->sampled_ns),
			      thread->time[TASK_UNINTERRUPTIBLE]);
}

static uint64_t life_of(const struct profile *profile, const struct profile_thread *thread)
{
	uint64_t life = profile_thread_life(thread);
	return life ? life : profile->duration;
}

/* Marks as idle, for now, each thread that hardly ran. */
static int find_candidates(struct judge *judge)
{
	struct profile *profile = judge->profile;
	for (uint32_t i = 0; i < profile->threads.count; i++) {
		struct profile_thread *thread = &profile->threads.items[i];
		uint64_t life = life_of(profile, thread);
		thread->idle = thread->selected && work_of(thread) < life / 100 &&
			       thread->time[TASK_RUNNABLE] < life / 2;
		if (thread->idle)
			TRY(id_map_set(&judge->positions, i, (uint32_t)judge->positions.count));
	}
	return vector_resize(&judge->waits, judge->positions.count);
}

/* Gives a candidate's sums if the entry is one of its waits and has a stack, or else NULL. */
static struct thread_waits *sums_for(const struct judge *judge, const struct profile_entry *entry)
{
	if (entry->kind != ENTRY_WAITS || !entry->stack)
		return NULL;
	const uint32_t *position = id_map_find(&judge->positions, entry->thread);
	return position ? &judge->waits.items[*position] : NULL;
}

static int sum_waits(struct judge *judge)
{
	vector_for_each(entry, &judge->profile->entries) {
		struct thread_waits *sums = sums_for(judge, entry);
		struct site site;
		if (!sums)
			continue;
		TRY(site_of_wait(&judge->finder, entry->state, entry->stack, &site));
		sums->ns[site.cause] = add_saturating(sums->ns[site.cause], entry->ns);
		sums->count[site.cause] = add_saturating(sums->count[site.cause], entry->count);
	}
	return 0;
}

/*
 * An idle thread waits in one way, for its next job. One that queues for a lock has a job already,
 * and so has one that goes back and forth between two kinds of wait.
 */
static bool has_job(const struct thread_waits *sums, uint64_t life)
{
	size_t kinds = 0;
	for (enum wait_cause cause = 0; cause < CAUSE_COUNT; cause++)
		kinds += cause != CAUSE_CPU && cause != CAUSE_STOPPED &&
			 sums->count[cause] >= REPEATS_MIN && sums->ns[cause] > life / NOTABLE_PART;
	return kinds > 1 || MAX(sums->ns[CAUSE_LOCK], sums->ns[CAUSE_GIL]) > life / NOTABLE_PART;
}

/*
 * A lock's holder may never have had to queue. It shows in waking those who did, or in sleeping
 * just where they sleep once they have the lock.
 */
static int keep_lock_holders(struct judge *judge)
{
	struct profile *profile = judge->profile;
	vector_for_each(entry, &profile->entries) {
		const struct thread_waits *sums = sums_for(judge, entry);
		struct site site;
		if (!sums || !sums->ns[CAUSE_LOCK] || profile->threads.items[entry->thread].idle)
			continue;
		TRY(site_of_wait(&judge->finder, entry->state, entry->stack, &site));
		if (site.cause == CAUSE_TIMER)
			TRY(id_map_set(&judge->sleeps, entry->stack, 0));
		if (site.cause == CAUSE_LOCK)
			TRY(id_map_set(&judge->queues, entry->stack, 0));
	}
	vector_for_each(wake, &profile->wakes)
		if (id_map_find(&judge->queues, wake->stack))
			profile->threads.items[wake->waker].idle = false;
	vector_for_each(entry, &profile->entries)
		if (id_map_find(&judge->sleeps, entry->stack))
			profile->threads.items[entry->thread].idle = false;
	return 0;
}

/*
 * The most that one thread worked, or queued for locks. Idleness is relative to this, so that the
 * threads of a program that only sleeps stay in sight.
 */
static uint64_t busiest_of(const struct judge *judge)
{
	uint64_t busiest = 0;
	vector_for_each(thread, &judge->profile->threads)
		busiest = MAX(busiest, work_of(thread));
	vector_for_each(waits, &judge->waits)
		busiest = MAX(busiest, waits->ns[CAUSE_LOCK]);
	return busiest;
}

int idle_mark_threads(struct profile *profile)
{
	CLEANUP(judge_deinit) struct judge judge = {profile, .finder.profile = profile};
	TRY(find_candidates(&judge));
	if (!judge.positions.count)
		return 0;
	TRY(sum_waits(&judge));
	uint64_t busiest = busiest_of(&judge);
	id_map_for_each(candidate, &judge.positions) {
		struct profile_thread *thread = &profile->threads.items[candidate->key];
		thread->idle =
			work_of(thread) < busiest / 10 &&
			!has_job(&judge.waits.items[candidate->value], life_of(profile, thread));
	}
	return keep_lock_holders(&judge);
}
