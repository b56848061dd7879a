#include "report/analysis/places.h"

#include "report/analysis/pools.h"

enum {
	CALLERS_APART_MAX = 3, /* so that a lock with many callers still has a heavy row */
	TURN_THREADS_MIN = 3,
};

static int compare_texts(const char *a, const char *b)
{
	return a == b ? 0 : strcmp(a ? a : "", b ? b : "");
}

static int compare_parties(const struct party *a, const struct party *b)
{
	int order = compare_texts(a->key, b->key);
	return order ? order : compare_texts(a->where.text, b->where.text);
}

static int compare_keys(const struct place *a, const struct place *b)
{
	int order = compare_parties(&a->waiter, &b->waiter);
	if (!order)
		order = COMPARE(a->cause, b->cause);
	if (!order)
		order = COMPARE(a->kind == WAIT_IDLE, b->kind == WAIT_IDLE);
	if (!order)
		order = COMPARE(a->waker_kind, b->waker_kind);
	return order ? order : compare_parties(&a->waker, &b->waker);
}

static int compare_keys_then_callers(const void *first, const void *second)
{
	const struct place *a = first, *b = second;
	int order = compare_keys(a, b);
	for (size_t level = 0; level < WHERE_CALLERS && !order; level++)
		order = compare_texts(a->waiter.where.callers[level],
				      b->waiter.where.callers[level]);
	return order;
}

static int compare_keys_then_threads(const void *first, const void *second)
{
	const struct place *a = first, *b = second;
	int order = compare_keys(a, b);
	return order ? order : COMPARE(a->thread, b->thread);
}

static int compare_weights(const void *first, const void *second)
{
	const struct place *a = first, *b = second;
	return a->ns != b->ns ? COMPARE(b->ns, a->ns) : compare_keys(a, b);
}

/* A range of the sorted parts. */
struct span {
	struct place *first;
	struct place *end;
	uint64_t ns;
};

static struct span parts_alike(const struct places *places, size_t first,
			       int (*compare)(const struct place *, const struct place *))
{
	struct span span = {&places->all.items[first], &places->all.items[first], 0};
	for (; span.end < places->all.items + places->all.count && !compare(span.first, span.end);
	     span.end++)
		span.ns += span.end->ns;
	return span;
}

static int fill_party(struct places *places, struct party *party, const char *comm, uint32_t stack,
		      enum place_grouping grouping)
{
	party->comm = party->key = comm;
	if (comm && grouping != PLACES_BY_COMM &&
	    !(party->key = pool_of_comm(&places->wheres.texts, comm)))
		return -ENOMEM;
	return where_of_stack(&places->wheres, stack, &party->where);
}

static enum wait_kind kind_of(const struct profile *profile, const struct profile_entry *entry,
			      const struct site *site)
{
	enum wait_cause cause = site->cause;
	/* What --grep found stays in sight, and so does a thread that keeps waiting for data. */
	bool is_transfer = entry->count > 1 && cause_is_transfer(cause);
	if (profile->threads.items[entry->thread].idle && !profile->selection->greps.count &&
	    !is_transfer)
		return WAIT_IDLE;
	bool held_up = cause == CAUSE_LOCK || cause == CAUSE_DISK || cause == CAUSE_CPU ||
		       cause == CAUSE_STOPPED || cause == CAUSE_GIL ||
		       (entry->state == TASK_UNINTERRUPTIBLE && cause != CAUSE_CHILD);
	if (held_up)
		return WAIT_HELD_UP;
	return site->in_go_scheduler ? WAIT_FOR_WORK : WAIT_OTHER;
}

static bool is_same_part(const struct place *a, const struct place *b)
{
	return a->thread == b->thread && a->stack == b->stack && a->cause == b->cause &&
	       a->kind == b->kind && a->waiter.comm == b->waiter.comm &&
	       a->waker_kind == b->waker_kind && a->waker.comm == b->waker.comm &&
	       a->waker.where.text == b->waker.where.text;
}

/* A part is large, so the many entries that differ only in their waker's thread share one. */
static int join_part(struct places *places, struct hash_index *index, const struct place *part)
{
	uint64_t hash = hash_pair(
		id_map_key(part->thread, part->stack),
		hash_pair((uintptr_t)part->waker.comm, (uintptr_t)part->waker.where.text));
	hash_index_for_each(probe, index, hash) {
		struct place *known = &places->all.items[probe.id];
		if (!is_same_part(known, part))
			continue;
		known->ns += part->ns;
		known->count = add_saturating(known->count, part->count);
		known->repeats |= part->repeats;
		return 0;
	}
	TRY(vector_append(&places->all, *part));
	return hash_index_add(index, hash, (uint32_t)places->all.count - 1);
}

static int add_part(struct places *places, struct hash_index *index,
		    const struct profile_entry *entry, enum place_grouping grouping)
{
	struct site site;
	TRY(site_of_wait(places->wheres.sites, entry->state, entry->stack, &site));
	/* A thread that wants the GIL wakes itself every 5 ms, to ask for it (gil_holders.h). */
	if (grouping == PLACES_BY_WAKER && site.cause == CAUSE_GIL &&
	    entry->waker.kind == SCHED_WAKER_INTERRUPT)
		return 0;
	struct place part = {.cause = site.cause,
			     .kind = kind_of(places->wheres.sites->profile, entry, &site),
			     .guessed = site.guessed,
			     .repeats = entry->count > 1,
			     .stack = entry->stack,
			     .thread = entry->thread,
			     .site = site,
			     .ns = entry->ns,
			     .count = entry->count};
	places->has_go_scheduler |= site.in_go_scheduler;
	/* By name alone, idle threads are not kept apart. */
	if (grouping == PLACES_BY_COMM)
		part.kind = WAIT_OTHER;
	TRY(fill_party(places, &part.waiter, entry->comm,
		       site.function || site.call ? entry->stack : 0, grouping));
	if (grouping == PLACES_BY_WAKER) {
		part.waker_kind = entry->waker.kind;
		TRY(fill_party(places, &part.waker,
			       entry->waker.thread != SCHED_NO_THREAD ? entry->waker_comm : NULL,
			       entry->waker.stack, grouping));
	}
	return join_part(places, index, &part);
}

static bool awaits_event(enum wait_cause cause)
{
	return cause == CAUSE_POLL || cause == CAUSE_CONDITION || cause == CAUSE_SIGNAL ||
	       cause == CAUSE_TERMINAL;
}

/*
 * A thread waits for work in its main loop, and so further out than where it waits in the middle of
 * that work. A wait that happened once may be part of starting up, and is no sign of a loop.
 */
static int find_waits_for_work(struct places *places)
{
	CLEANUP(id_map_deinit) struct id_map loop_depths = {0};
	vector_for_each(part, &places->all) {
		const uint32_t *depth = id_map_find(&loop_depths, part->thread);
		if ((cause_is_transfer(part->cause) || awaits_event(part->cause)) &&
		    part->repeats && (!depth || part->site.depth < *depth))
			TRY(id_map_set(&loop_depths, part->thread, part->site.depth));
	}
	vector_for_each(part, &places->all) {
		const uint32_t *depth = id_map_find(&loop_depths, part->thread);
		if (part->kind == WAIT_OTHER && awaits_event(part->cause) && depth &&
		    part->site.depth <= *depth)
			part->kind = WAIT_FOR_WORK;
	}
	return 0;
}

/* Finds the heaviest few of a place's callers at one level, heaviest first, and counts them. */
static size_t find_heavy_callers(struct span place, size_t level, struct span *heavy)
{
	size_t count = 0;
	for (struct span run = {.end = place.first}; run.end < place.end;) {
		const char *caller = run.end->waiter.where.callers[level];
		for (run = (struct span){run.end, run.end, 0};
		     run.end < place.end && run.end->waiter.where.callers[level] == caller;
		     run.end++)
			run.ns += run.end->ns;
		if (!caller || run.ns < place.ns / 100)
			continue;
		size_t at = count;
		for (; at && heavy[at - 1].ns < run.ns; at--)
			heavy[at] = heavy[at - 1];
		heavy[at] = run;
		count = MIN(count + 1, CALLERS_APART_MAX);
	}
	return count;
}

/* Makes several places of one, at the nearest level at which its callers differ. */
static int split_by_caller(struct places *places, struct span place)
{
	for (size_t level = 0; level < WHERE_CALLERS; level++) {
		struct span heavy[CALLERS_APART_MAX + 1];
		size_t count = find_heavy_callers(place, level, heavy);
		if (count < 2)
			continue;
		for (size_t i = 0; i < count; i++)
			for (struct place *part = heavy[i].first; part < heavy[i].end; part++)
				TRY(where_add_caller(&places->wheres, &part->waiter.where, level));
		break;
	}
	return 0;
}

/*
 * Behind a lock, one thread goes on while the others wait. A thread that queues for a CPU may be
 * that one or may have just been woken, so its time counts either way. `parts` are in order of
 * thread.
 */
static bool wait_in_turns(const struct profile *profile, const struct place *sum, struct span parts)
{
	if ((sum->cause != CAUSE_CONDITION && sum->cause != CAUSE_FUTEX) || sum->guessed ||
	    sum->kind == WAIT_IDLE || sum->thread_count < TURN_THREADS_MIN ||
	    sum->count / 2 < sum->thread_count)
		return false;
	uint64_t start = UINT64_MAX, end = 0;
	double elsewhere = -(double)sum->ns, queued = 0;
	for (const struct place *part = parts.first; part < parts.end; part++) {
		const struct profile_thread *thread = &profile->threads.items[part->thread];
		if (part > parts.first && part[-1].thread == part->thread)
			continue;
		start = MIN(start, thread->start);
		end = MAX(end, thread->end);
		elsewhere += (double)profile_thread_life(thread);
		queued += (double)thread->time[TASK_RUNNABLE];
	}
	double span = (double)(end - start);
	return (double)sum->ns > span && elsewhere > span / 2 && elsewhere - queued < span * 3 / 2;
}

static void join_party(struct party *sum, const struct party *part)
{
	if (compare_texts(sum->comm, part->comm))
		sum->comm = sum->key;
}

static struct place sum_parts(const struct profile *profile, struct span parts)
{
	struct place sum = *parts.first;
	uint64_t kind_ns[WAIT_KIND_COUNT] = {0};
	sum.ns = parts.ns;
	sum.count = 0;
	for (const struct place *part = parts.first; part < parts.end; part++) {
		join_party(&sum.waiter, &part->waiter);
		join_party(&sum.waker, &part->waker);
		sum.thread_count += part == parts.first || part[-1].thread != part->thread;
		sum.count = add_saturating(sum.count, part->count);
		sum.guessed |= part->guessed;
		kind_ns[part->kind] += part->ns;
		if (kind_ns[part->kind] > kind_ns[sum.kind])
			sum.kind = part->kind;
	}
	sum.in_turns |= wait_in_turns(profile, &sum, parts);
	if (sum.in_turns)
		sum.kind = WAIT_OTHER;
	return sum;
}

static int compare_sites(const struct place *a, const struct place *b)
{
	int order = compare_texts(a->waiter.key, b->waiter.key);
	if (!order)
		order = COMPARE(a->kind == WAIT_IDLE, b->kind == WAIT_IDLE);
	return order ? order : site_compare(&a->site, &b->site);
}

static int compare_sites_then_threads(const void *first, const void *second)
{
	const struct place *a = first, *b = second;
	int order = compare_sites(a, b);
	return order ? order : COMPARE(a->thread, b->thread);
}

/*
 * One lock may be reached by several chains of calls, and then no single place shows the turns.
 * Threads without a number in their name are left out, since they may be of unrelated pools.
 */
static void find_turns_by_site(struct places *places)
{
	vector_sort(&places->all, compare_sites_then_threads);
	struct span parts = {0};
	bool in_turns = false;
	vector_for_each(part, &places->all) {
		if (!parts.end || part == parts.end) {
			parts = parts_alike(places, (size_t)(part - places->all.items),
					    compare_sites);
			in_turns = compare_texts(part->waiter.key, part->waiter.comm) &&
				   sum_parts(places->wheres.sites->profile, parts).in_turns;
		}
		part->in_turns = in_turns;
	}
}

static int merge_parts(struct places *places)
{
	CLEANUP(id_map_deinit) struct id_map counted = {0};
	size_t kept = 0;
	for (size_t first = 0; first < places->all.count;) {
		struct span parts = parts_alike(places, first, compare_keys);
		struct place sum = sum_parts(places->wheres.sites->profile, parts);
		size_t before = counted.count;
		for (const struct place *part = parts.first; part < parts.end; part++, first++)
			TRY(id_map_set(&counted, id_map_key(sum.kind, part->thread), 0));
		places->kinds[sum.kind].thread_count += counted.count - before;
		places->kinds[sum.kind].ns += sum.ns;
		if (sum.kind == WAIT_HELD_UP) {
			places->held_up[sum.cause].ns += sum.ns;
			places->held_up[sum.cause].guessed_ns += sum.guessed ? sum.ns : 0;
		}
		places->all.items[kept++] = sum;
	}
	places->all.count = kept;
	return 0;
}

int places_build(struct places *places, const struct profile_weights *weights,
		 enum place_grouping grouping)
{
	const struct profile *profile = places->wheres.sites->profile;
	CLEANUP(hash_index_deinit) struct hash_index index = {0};
	vector_for_each(weighed, &weights->entries) {
		const struct profile_entry *entry = &profile->entries.items[weighed->entry];
		if (entry->kind != ENTRY_WAITS || !sched_is_wait(entry->state))
			continue;
		places->total_ns += entry->ns;
		if (grouping != PLACES_BY_WAKER ||
		    (entry->waker.kind != SCHED_WAKER_UNSEEN && entry->state != TASK_RUNNABLE))
			TRY(add_part(places, &index, entry, grouping));
	}
	TRY(find_waits_for_work(places));
	find_turns_by_site(places);
	vector_sort(&places->all, compare_keys_then_callers);
	for (size_t first = 0; first < places->all.count;) {
		struct span place = parts_alike(places, first, compare_keys);
		TRY(split_by_caller(places, place));
		first += (size_t)(place.end - place.first);
	}
	vector_sort(&places->all, compare_keys_then_threads);
	TRY(merge_parts(places));
	vector_sort(&places->all, compare_weights);
	return 0;
}

void places_deinit(struct places *places)
{
	where_finder_deinit(&places->wheres);
	vector_deinit(&places->all);
}
