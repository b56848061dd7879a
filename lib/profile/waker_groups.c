#include "lib/profile/waker_groups.h"

enum {
	PAIRS_MAX = 2048,
};

static int note_wake(struct waker_groups *groups, struct profile *profile,
		     const struct sched_interval *wait)
{
	uint64_t key = id_map_key(wait->waker.thread, wait->stack);
	if (wait->state == TASK_RUNNABLE || !wait->stack || wait->waker.exit ||
	    id_map_find(&groups->wakes, key))
		return 0;
	TRY(id_map_set(&groups->wakes, key, 0));
	return vector_append(&profile->wakes,
			     (struct profile_wake){wait->waker.thread, wait->stack, wait->end - 1});
}

static int find_pair(struct waker_groups *groups, const struct sched_interval *wait, bool *is_kept)
{
	uint64_t pair = id_map_key(wait->thread, wait->waker.thread);
	*is_kept = id_map_find(&groups->pairs, pair);
	if (*is_kept || groups->pairs.count >= PAIRS_MAX)
		return 0;
	*is_kept = true;
	return id_map_set(&groups->pairs, pair, 0);
}

static int use_namesake(struct waker_groups *groups, struct profile *profile,
			struct sched_interval *wait)
{
	const struct recording_thread *threads = profile->recording->threads.items;
	const struct recording_thread *waker = &threads[wait->waker.thread];
	uint64_t key = hash_pair((uintptr_t)waker->comm, waker->pid);
	const uint32_t *known = id_map_find(&groups->namesakes, key);
	/* The thread that stood for a name may have taken another since. */
	if (!known || threads[*known].comm != waker->comm || threads[*known].pid != waker->pid)
		return id_map_set(&groups->namesakes, key, wait->waker.thread);
	profile->pools_waker_stacks |= *known != wait->waker.thread && wait->waker_subsampled &&
				       wait->state != TASK_RUNNABLE;
	wait->waker.thread = *known;
	return 0;
}

int waker_groups_apply(struct waker_groups *groups, struct profile *profile,
		       struct sched_interval *wait)
{
	TRY(note_wake(groups, profile, wait));
	enum profile_waker_detail detail = profile->waker_detail;
	if (detail == WAKERS_OF_SLEEPS)
		detail = wait->state == TASK_RUNNABLE ? WAKERS_UNSHOWN : WAKERS_BY_THREAD;
	/* In a filtered copy, a wait is hidden by the stack that its own waker lends it. */
	if (detail == WAKERS_BY_THREAD || profile->recording->filtered_stack)
		return 0;
	bool is_kept;
	TRY(find_pair(groups, wait, &is_kept));
	if (is_kept)
		return 0;
	if (detail == WAKERS_BY_NAME)
		return use_namesake(groups, profile, wait);
	wait->waker.thread = SCHED_NO_THREAD;
	return 0;
}

void waker_groups_deinit(struct waker_groups *groups)
{
	id_map_deinit(&groups->pairs);
	id_map_deinit(&groups->wakes);
	id_map_deinit(&groups->namesakes);
}
