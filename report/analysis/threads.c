#include "report/analysis/threads.h"

#include "base/units.h"

static const uint64_t starved_min_ns = 10 * NS_PER_MS;

static uint64_t running_time(const struct profile_thread *thread)
{
	return profile_thread_life(thread) ? thread->time[TASK_RUNNING] : thread->sampled_ns;
}

static int compare_busiest_first(const void *first, const void *second)
{
	const struct profile_thread *a = *(const struct profile_thread *const *)first;
	const struct profile_thread *b = *(const struct profile_thread *const *)second;
	if (running_time(a) != running_time(b))
		return COMPARE(running_time(b), running_time(a));
	return a->period != b->period ? COMPARE(b->period, a->period) : COMPARE(a, b);
}

int thread_list_build(struct thread_list *list, const struct profile *profile)
{
	CLEANUP(profile_matcher_deinit) struct profile_matcher matcher = {0};
	TRY(profile_matcher_init(&matcher, profile));
	AUTO_FREE bool *listed = calloc(profile->threads.count + 1, sizeof(*listed));
	if (!listed)
		return -ENOMEM;
	vector_for_each(entry, &profile->entries) {
		enum task_state state = entry->kind == ENTRY_WAITS ? entry->state : TASK_RUNNING;
		if (listed[entry->thread] ||
		    !profile_matcher_keeps(&matcher, entry->thread, state, entry->stack, 0))
			continue;
		listed[entry->thread] = true;
		TRY(vector_append(&list->threads, &profile->threads.items[entry->thread]));
	}
	vector_sort(&list->threads, compare_busiest_first);
	return 0;
}

uint64_t thread_queued(const struct profile_thread *thread)
{
	return MAX(thread->time[TASK_RUNNABLE], thread->schedstat.queued);
}

bool thread_is_starved(const struct profile_thread *thread)
{
	uint64_t queued = thread_queued(thread);
	uint64_t life = MAX(profile_thread_life(thread), thread->schedstat.span);
	return queued >= starved_min_ns && queued >= life / 10 &&
	       queued >= running_time(thread) / 2;
}

static int compare_most_queued_first(const void *first, const void *second)
{
	const struct profile_thread *a = *(const struct profile_thread *const *)first;
	const struct profile_thread *b = *(const struct profile_thread *const *)second;
	return thread_queued(a) != thread_queued(b) ? COMPARE(thread_queued(b), thread_queued(a))
						    : COMPARE(a, b);
}

void thread_list_keep_starved(struct thread_list *list)
{
	size_t kept = 0;
	vector_for_each(thread, &list->threads)
		if (thread_is_starved(*thread))
			list->threads.items[kept++] = *thread;
	list->threads.count = kept;
	vector_sort(&list->threads, compare_most_queued_first);
}
