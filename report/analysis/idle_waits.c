#include "report/analysis/idle_waits.h"

#include "base/units.h"

enum {
	VISITS_MIN = 2,
	/* Without any stack, only their number tells a server's waits from a job's page-ins. */
	UNSEEN_VISITS_MIN = 200,
	RARE_PART = 200, /* a place with this part of the visits of the commonest is no loop */
	ROUTINE_PART =
		10, /* a thread runs children if it waits for one at this part of its visits */
};

/* A sleep with a snapshot may be this long, and still be one of a loop's usual short ones. */
static const uint64_t late_sleep_ns = 20 * NS_PER_MS;

/* What one thread did at one place. */
struct candidate {
	uint32_t thread;
	struct idle_wait is;
	uint64_t ns;
	bool in_go_scheduler;
};

struct thread_counts {
	uint64_t stackless;
	uint64_t with_stack;
	uint64_t for_children;
};

struct search {
	VECTOR(struct candidate) candidates;
	struct hash_index index;
	VECTOR(struct thread_counts) counts;
};

static void search_deinit(struct search *search)
{
	vector_deinit(&search->candidates);
	hash_index_deinit(&search->index);
	vector_deinit(&search->counts);
}

static bool is_asleep(enum task_state state)
{
	return state == TASK_SLEEPING || state == TASK_BLOCKED;
}

/* Whether work can arrive through the call. A thread that sends or signals has a job already. */
static bool awaits_work(const struct site *site)
{
	static const char *const outgoing[] = {"write", "send", "connect", "cond_signal",
					       "cond_broadcast"};
	for (size_t i = 0; site->call && i < ARRAY_LENGTH(outgoing); i++)
		if (strstr(site->call, outgoing[i]))
			return false;
	enum wait_cause cause = site->cause;
	return cause != CAUSE_UNKNOWN && cause != CAUSE_LOCK && cause != CAUSE_DISK &&
	       cause != CAUSE_CHILD && cause != CAUSE_STOPPED && cause != CAUSE_GIL;
}

static bool is_same_place(const struct where *a, const struct where *b)
{
	return a->text == b->text && a->callers[0] == b->callers[0];
}

/* A wait that a copy's filters left out has a marker for a stack, and that is no place. */
static int where_of_wait(struct idle_waits *idle, uint32_t stack, struct where *where)
{
	bool is_filtered = stack == idle->recorded.recording->filtered_stack;
	return where_of_stack(&idle->wheres, is_filtered ? 0 : stack, where);
}

static int add_candidate(struct search *search, const struct candidate *part)
{
	uint64_t hash = hash_pair(part->thread, (uintptr_t)part->is.where.text);
	hash_index_for_each(probe, &search->index, hash) {
		struct candidate *known = &search->candidates.items[probe.id];
		if (known->thread != part->thread ||
		    !is_same_place(&known->is.where, &part->is.where))
			continue;
		known->is.visits = add_saturating(known->is.visits, part->is.visits);
		known->is.sleeps = add_saturating(known->is.sleeps, part->is.sleeps);
		known->is.depth = MAX(known->is.depth, part->is.depth);
		known->ns = add_saturating(known->ns, part->ns);
		return 0;
	}
	TRY(vector_append(&search->candidates, *part));
	return hash_index_add(&search->index, hash, (uint32_t)search->candidates.count - 1);
}

/* A saturated event loop never sleeps, so its samples in poll() count as visits too. */
static int take_entry(struct idle_waits *idle, struct search *search,
		      const struct profile_entry *entry)
{
	bool is_wait = entry->kind == ENTRY_WAITS && sched_is_wait(entry->state) &&
		       entry->state != TASK_RUNNABLE;
	if (!is_wait && (entry->kind != ENTRY_SAMPLES || !entry->on_cpu))
		return 0;
	struct thread_counts *counts = &search->counts.items[entry->thread];
	struct site site;
	TRY(site_of_stack(&idle->sites, entry->stack, &site));
	if (is_wait && site.cause == CAUSE_CHILD)
		counts->for_children += entry->count;
	if (is_wait ? !is_asleep(entry->state) : site.cause != CAUSE_POLL)
		return 0;
	struct candidate part = {entry->thread,
				 {entry->count, is_wait ? entry->count : 0, .stack = entry->stack,
				  .cause = site.cause, .depth = site.depth},
				 is_wait ? entry->ns : 0,
				 site.in_go_scheduler};
	TRY(where_of_wait(idle, entry->stack, &part.is.where));
	if (!part.is.where.text) {
		counts->stackless += part.is.sleeps;
		return 0;
	}
	counts->with_stack += part.is.sleeps;
	if (part.is.sleeps >= VISITS_MIN)
		TRY(id_map_set(&idle->repeated, id_map_key(entry->thread, entry->stack), 0));
	return awaits_work(&site) ? add_candidate(search, &part) : 0;
}

/*
 * Where only long waits have stacks, the idle wait may have just one, and a sleep in the middle of
 * a job as many.
 */
static bool may_be_idle(const struct candidate *candidate, const struct thread_counts *counts)
{
	if (counts->stackless <= counts->with_stack)
		return candidate->is.visits >= VISITS_MIN;
	return candidate->is.cause != CAUSE_TIMER ||
	       candidate->ns / MAX(candidate->is.sleeps, 1) < late_sleep_ns;
}

/* A thread waits for work in its main loop, and so further out than in the middle of a job. */
static bool is_better(const struct candidate *a, const struct candidate *b)
{
	/* Some requests sleep, and in an interpreter a sleep is no deeper than any other call. */
	if ((a->is.cause == CAUSE_TIMER) != (b->is.cause == CAUSE_TIMER)) {
		const struct candidate *timer = a->is.cause == CAUSE_TIMER ? a : b;
		const struct candidate *other = timer == a ? b : a;
		if (timer->is.visits < other->is.visits / ROUTINE_PART)
			return other == a;
	}
	return a->is.depth != b->is.depth ? a->is.depth < b->is.depth : a->is.visits > b->is.visits;
}

static int compare_candidates(const void *first, const void *second)
{
	const struct candidate *a = first, *b = second;
	if (a->thread != b->thread)
		return COMPARE(a->thread, b->thread);
	return a->is.visits != b->is.visits ? COMPARE(b->is.visits, a->is.visits)
					    : strcmp(a->is.where.text, b->is.where.text);
}

/* The candidates are the thread's, the most visited first. */
static struct idle_wait choose(const struct candidate *first, const struct candidate *end,
			       const struct thread_counts *counts)
{
	const struct candidate *best = NULL;
	for (const struct candidate *candidate = first; candidate < end; candidate++) {
		/* Go's threads take each other's goroutines, so one that is busy holds up none. */
		if (candidate->in_go_scheduler)
			return (struct idle_wait){0};
		if (may_be_idle(candidate, counts) &&
		    candidate->is.visits >= first->is.visits / RARE_PART &&
		    (!best || is_better(candidate, best)))
			best = candidate;
	}
	struct idle_wait idle = best ? best->is : (struct idle_wait){0};
	bool is_seen = idle.visits >= VISITS_MIN || idle.cause == CAUSE_POLL;
	if (!is_seen && counts->stackless < UNSEEN_VISITS_MIN)
		return (struct idle_wait){0};
	idle.visits = add_saturating(idle.visits, counts->stackless);
	idle.sleeps = add_saturating(idle.sleeps, counts->stackless);
	idle.runs_children = counts->for_children > idle.visits / ROUTINE_PART;
	return idle;
}

int idle_waits_find(struct idle_waits *idle, const struct profile *profile, uint64_t sleeps_min)
{
	idle->recorded = *profile;
	idle->recorded.reshaper = NULL;
	idle->sites.profile = &idle->recorded;
	idle->wheres.sites = &idle->sites;
	CLEANUP(search_deinit) struct search search = {0};
	TRY(vector_resize(&search.counts, profile->threads.count));
	TRY(vector_resize(&idle->by_thread, profile->threads.count));
	vector_for_each(entry, &profile->entries) {
		const struct profile_thread *thread = &profile->threads.items[entry->thread];
		if (thread->switches - thread->preemptions >= sleeps_min)
			TRY(take_entry(idle, &search, entry));
	}
	TRY(vector_reserve(&search.candidates, 1));
	vector_sort(&search.candidates, compare_candidates);
	const struct candidate *end = search.candidates.items;
	for (uint32_t thread = 0; thread < profile->threads.count; thread++) {
		const struct candidate *first = end;
		while (end < search.candidates.items + search.candidates.count &&
		       end->thread == thread)
			end++;
		if (!profile->threads.items[thread].unwatched)
			idle->by_thread.items[thread] =
				choose(first, end, &search.counts.items[thread]);
	}
	return 0;
}

int idle_waits_place_sample(struct idle_waits *idle, uint32_t thread, uint32_t stack,
			    enum sample_place *place)
{
	struct where where;
	struct site site;
	TRY(where_of_stack(&idle->wheres, stack, &where));
	TRY(site_of_stack(&idle->sites, stack, &site));
	bool is_idle = where.text && is_same_place(&where, &idle->by_thread.items[thread].where);
	*place = is_idle			 ? SAMPLE_IN_IDLE_CALL
		 : cause_is_transfer(site.cause) ? SAMPLE_IN_TRANSFER
						 : SAMPLE_ELSEWHERE;
	return 0;
}

/* A thread may wait for work in several places, and its stack at one of them may vary. */
static bool is_idle_too(const struct idle_waits *idle, uint32_t thread, uint32_t stack,
			const struct site *site, const struct where *where)
{
	const struct idle_wait *own = &idle->by_thread.items[thread];
	if (site->cause == CAUSE_TIMER && own->cause != CAUSE_TIMER)
		return false;
	if (!own->where.text)
		return true;
	if (site->depth > own->depth)
		return false;
	return where->text == own->where.text ||
	       (site->cause != CAUSE_TIMER &&
		id_map_find(&idle->repeated, id_map_key(thread, stack)));
}

int idle_waits_judge(struct idle_waits *idle, uint32_t thread, enum task_state state,
		     uint32_t stack, enum idle_verdict *verdict)
{
	const struct idle_wait *own = &idle->by_thread.items[thread];
	struct where where;
	TRY(where_of_wait(idle, stack, &where));
	if (is_asleep(state) && (!where.text || is_same_place(&where, &own->where))) {
		*verdict = where.text ? IDLE_YES : IDLE_MAYBE;
		return 0;
	}
	struct site site;
	TRY(site_of_wait(&idle->sites, state, stack, &site));
	bool is_idle = site.cause == CAUSE_CHILD
			       ? own->runs_children
			       : is_asleep(state) && awaits_work(&site) &&
					 is_idle_too(idle, thread, stack, &site, &where);
	*verdict = is_idle ? IDLE_YES : IDLE_NO;
	return 0;
}

void idle_waits_deinit(struct idle_waits *idle)
{
	where_finder_deinit(&idle->wheres);
	site_finder_deinit(&idle->sites);
	vector_deinit(&idle->by_thread);
	id_map_deinit(&idle->repeated);
}
