#include "lib/profile/path/walk.h"

#include "base/units.h"

/* The threads of a running program are found one after another, within about this time. */
#define ATTACH_TIME (20 * NS_PER_MS)

/* Where the walk is. All that is after `time` is in the path already. */
struct place {
	uint32_t thread;
	uint64_t time;
};

static int compare_latest_first(const void *first, const void *second)
{
	const struct path_sleep *a = first, *b = second;
	return COMPARE(b->end, a->end);
}

struct sorter path_sleeps_create(void)
{
	return SORTER_OF(struct path_sleep, compare_latest_first);
}

static bool is_alive(const struct path_walk *walk, uint32_t thread, uint64_t time)
{
	if (thread == RECORDING_NONE)
		return false;
	const struct path_life *life = &walk->lives[thread];
	return life->span == walk->span && life->first < time && time <= life->last;
}

static bool has_sleep_before(const struct path_life *life, uint64_t time)
{
	return life->sleep.end && life->sleep.start < time;
}

static int read_sleep(const struct path_walk *walk, const struct path_sleep *sleep,
		      struct error *error)
{
	walk->lives[sleep->thread].sleep = *sleep;
	return sorter_step(walk->sleeps, error);
}

/* Reads on until the thread's life holds its last sleep before the place, if it has one. */
static int find_last_sleep(const struct path_walk *walk, struct place at, struct error *error)
{
	const struct path_life *life = &walk->lives[at.thread];
	for (const struct path_sleep *next; !has_sleep_before(life, at.time) &&
					    (next = sorter_item(walk->sleeps)) &&
					    next->end > life->first;)
		TRY(read_sleep(walk, next, error));
	return 0;
}

/* A thread can have ended a wait only if it was not asleep itself. */
static int check_awake(const struct path_walk *walk, struct place at, bool *is_awake,
		       struct error *error)
{
	*is_awake = is_alive(walk, at.thread, at.time);
	if (!*is_awake)
		return 0;
	for (const struct path_sleep *next;
	     (next = sorter_item(walk->sleeps)) && next->end >= at.time;)
		TRY(read_sleep(walk, next, error));
	const struct path_life *life = &walk->lives[at.thread];
	/* If it has no waker of its own, the walk cannot be sent round in a circle. */
	*is_awake = !has_sleep_before(life, at.time) || life->sleep.end < at.time ||
		    (life->sleep.waker == RECORDING_NONE &&
		     path_mark_unpack(life->sleep.mark).wait == PATH_WAIT_LOST);
	return 0;
}

static int release_slice(struct path_walk *walk, struct error *error)
{
	struct critical_path *path = walk->path;
	struct slice *slice = &walk->earliest;
	if (slice->start == slice->end)
		return 0;
	struct path_mark mark = path_mark_unpack(slice->mark);
	path->thread_ns.items[slice->thread] += slice->end - slice->start;
	path->duration = add_saturating(path->duration, slice->end - slice->start);
	path->hand_offs += mark.link != LINK_NONE;
	path->guessed_hand_offs += mark.guessed;
	return sorter_add(&path->slices, slice, error);
}

/* Adds the thread's time from `start` up to the place. It slept until `woke`. */
static int add_slice(struct path_walk *walk, struct place at, uint64_t start, uint64_t woke,
		     struct path_mark mark, struct error *error)
{
	struct slice slice = {MAX(start, walk->window.from), MIN(at.time, walk->window.to),
			      walk->span, .thread = at.thread};
	if (start <= walk->window.from)
		mark = (struct path_mark){.wait = mark.wait};
	if (slice.start >= slice.end) {
		/* A hand-off that is followed at once by a sleep belongs to the sleep's slice. */
		struct path_mark next = path_mark_unpack(walk->earliest.mark);
		if (next.link == LINK_NONE)
			walk->earliest.mark = path_mark_pack(
				(struct path_mark){mark.link, mark.guessed, next.wait});
		return 0;
	}
	if (woke > slice.start)
		walk->path->wait_ns[mark.wait] += MIN(woke, slice.end) - slice.start;
	else
		mark.wait = PATH_WAIT_NONE;
	slice.mark = path_mark_pack(mark);
	TRY(release_slice(walk, error));
	walk->earliest = slice;
	return 0;
}

static void hand_off(const struct path_walk *walk, struct place *at, struct place to)
{
	walk->lives[to.thread].passed_from = at->thread;
	*at = to;
}

static enum path_wait reason_to_stay(const struct path_walk *walk, const struct path_sleep *sleep)
{
	enum path_wait wait = path_mark_unpack(sleep->mark).wait;
	if (wait == PATH_WAIT_UNFINISHED && sleep->end < walk->lives[sleep->thread].last)
		return PATH_WAIT_LOST;
	if (wait == PATH_WAIT_OUTSIDE && sleep->waker != RECORDING_NONE &&
	    walk->lives[sleep->waker].span == walk->span)
		return PATH_WAIT_LOST;
	return wait;
}

static void note_brief_wait(const struct path_walk *walk, const struct path_sleep *sleep)
{
	struct critical_path *path = walk->path;
	uint64_t life = sleep->handed_at - walk->lives[sleep->waker].first;
	uint64_t waited = sleep->handed_at - sleep->start;
	if (waited > life / PATH_BRIEF_WAIT_RATIO || life <= path->briefly_awaited.life)
		return;
	path->briefly_awaited.thread = sleep->waker;
	path->briefly_awaited.life = life;
	path->briefly_awaited.waited = waited;
}

static int pass_sleep(struct path_walk *walk, struct place *at, struct error *error)
{
	const struct path_sleep sleep = walk->lives[at->thread].sleep;
	struct place waker = {sleep.waker, MIN(sleep.handed_at, at->time)};
	bool is_awake;
	TRY(check_awake(walk, waker, &is_awake, error));
	if (is_awake) {
		struct path_mark mark = path_mark_unpack(sleep.mark);
		if (mark.link == LINK_EXIT)
			note_brief_wait(walk, &sleep);
		mark.wait = PATH_WAIT_HAND_OFF;
		TRY(add_slice(walk, *at, waker.time, sleep.end, mark, error));
		hand_off(walk, at, waker);
		return 0;
	}
	TRY(add_slice(walk, *at, sleep.start, sleep.end,
		      (struct path_mark){.wait = reason_to_stay(walk, &sleep)}, error));
	at->time = sleep.start;
	return 0;
}

static bool is_much_older(const struct path_walk *walk, uint32_t thread, uint64_t time)
{
	return is_alive(walk, thread, time) && time - walk->lives[thread].first > ATTACH_TIME;
}

/*
 * Where a thread's creation was lost, the path goes back to the thread that it came from, or else
 * to the one that it set out from. With neither, it begins here: `at` then gets no thread.
 */
static int pass_birth(struct path_walk *walk, struct place *at, uint32_t end_thread,
		      struct error *error)
{
	const struct path_life *life = &walk->lives[at->thread];
	struct place before = {walk->recording->threads.items[at->thread].creator, life->first};
	struct path_mark mark = {.link = LINK_FORK};
	if (!is_alive(walk, before.thread, before.time)) {
		before.thread = is_much_older(walk, life->passed_from, before.time)
					? life->passed_from
					: end_thread;
		mark = (struct path_mark){LINK_UNKNOWN, .guessed = true};
		if (!is_much_older(walk, before.thread, before.time))
			mark = (struct path_mark){0};
	}
	TRY(add_slice(walk, *at, before.time, 0, mark, error));
	if (mark.link == LINK_NONE)
		at->thread = RECORDING_NONE;
	else
		hand_off(walk, at, before);
	return 0;
}

int path_walk_back(struct path_walk *walk, uint32_t thread, uint64_t time, struct error *error)
{
	TRY(sorter_rewind(walk->sleeps, error));
	struct place at = {thread, time};
	while (at.thread != RECORDING_NONE && at.time > walk->window.from) {
		TRY(find_last_sleep(walk, at, error));
		TRY(has_sleep_before(&walk->lives[at.thread], at.time)
			    ? pass_sleep(walk, &at, error)
			    : pass_birth(walk, &at, thread, error));
	}
	return release_slice(walk, error);
}
