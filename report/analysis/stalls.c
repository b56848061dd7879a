#include "report/analysis/stalls.h"

#include "report/analysis/pools.h"

enum {
	OWN_HABIT_VISITS = 50, /* a thread with fewer is judged by the habit of its group */
	STRAY_SAMPLES = 2,
	FRINGE_PART = 5,    /* of a stretch, that may be the work that piled up during its holds */
	SPARE_STALLS = 256, /* beyond the limit, that are held before the shortest are dropped */
};

struct member {
	uint32_t group;
	uint64_t stretches;
	uint64_t long_stretches;
	struct habit *habit; /* NULL unless it has its own */
	struct stall_limits limits;
};

struct search {
	struct stalls *stalls;
	struct stretch_finder finder;
	struct id_map places; /* from a thread to its index in `members` */
	VECTOR(struct member) members;
	struct hash_index group_index;
	bool has_long_stretch; /* one that is as long as the shortest stall */
};

static void search_deinit(struct search *search)
{
	stretch_finder_deinit(&search->finder);
	id_map_deinit(&search->places);
	vector_for_each(member, &search->members)
		free(member->habit);
	vector_deinit(&search->members);
	hash_index_deinit(&search->group_index);
}

static int join_group(struct search *search, uint32_t thread, uint32_t *id)
{
	struct stalls *stalls = search->stalls;
	const char *comm = stalls->idle.recorded.threads.items[thread].comm;
	struct stall_group own = {pool_of_comm(&stalls->pools, comm), comm,
				  stalls->idle.by_thread.items[thread].where.text,
				  .thread_count = 1};
	if (!own.pool)
		return -ENOMEM;
	uint64_t hash = hash_pair((uintptr_t)own.pool, (uintptr_t)own.where);
	hash_index_for_each(probe, &search->group_index, hash) {
		struct stall_group *group = &stalls->groups.items[probe.id];
		if (group->pool != own.pool || group->where != own.where)
			continue;
		group->thread_count++;
		group->comm = group->comm == comm ? comm : group->pool;
		*id = probe.id;
		return 0;
	}
	*id = (uint32_t)stalls->groups.count;
	TRY(vector_append(&stalls->groups, own));
	return hash_index_add(&search->group_index, hash, *id);
}

static int find_member(struct search *search, uint32_t thread, struct member **member)
{
	const uint32_t *place = id_map_find(&search->places, thread);
	if (likely(place)) {
		*member = &search->members.items[*place];
		return 0;
	}
	uint32_t group;
	TRY(join_group(search, thread, &group));
	TRY(vector_append(&search->members, (struct member){.group = group}));
	*member = vector_last(&search->members);
	return id_map_set(&search->places, thread, (uint32_t)search->members.count - 1);
}

static int add_to_habit(struct habit **habit, const struct stretch *stretch)
{
	if (!*habit && !(*habit = calloc(1, sizeof(**habit))))
		return -ENOMEM;
	habit_add(*habit, stretch);
	return 0;
}

static int learn(void *context, const struct stretch *stretch)
{
	struct search *search = context;
	struct member *member;
	TRY(find_member(search, stretch->thread, &member));
	search->has_long_stretch |=
		stretch->end.time - stretch->start.time >= search->stalls->least;
	member->stretches++;
	member->long_stretches +=
		stretch_own_time(&stretch->start, &stretch->end) >= search->stalls->least;
	if (search->stalls->idle.by_thread.items[stretch->thread].visits >= OWN_HABIT_VISITS)
		TRY(add_to_habit(&member->habit, stretch));
	return add_to_habit(&search->stalls->groups.items[member->group].habit, stretch);
}

/* One pool's threads may have unlike tasks, and then long stretches are usual for some of them. */
static bool is_like_its_group(const struct stalls *stalls, const struct member *member)
{
	return member->long_stretches < 2 || member->long_stretches <= member->stretches / 4 ||
	       stalls->groups.items[member->group].limits.usual >= stalls->least / 10 ||
	       !stalls->groups.items[member->group].limits.usual;
}

/* Says whether any thread can be judged. */
static bool set_limits(struct search *search)
{
	struct stalls *stalls = search->stalls;
	bool has_any = false;
	vector_for_each(group, &stalls->groups)
		group->limits = habit_limits(group->habit, stalls->least);
	vector_for_each(member, &search->members) {
		member->limits = habit_limits(member->habit, stalls->least);
		if (!member->limits.stretch && is_like_its_group(stalls, member))
			member->limits = stalls->groups.items[member->group].limits;
		has_any |= member->limits.stretch != 0;
	}
	return has_any;
}

static int compare_longest_first(const void *first, const void *second)
{
	const struct stall *a = first, *b = second;
	if (a->end - a->start != b->end - b->start)
		return COMPARE(b->end - b->start, a->end - a->start);
	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->thread, b->thread);
}

static void keep_longest(struct stalls *stalls)
{
	vector_sort(&stalls->longest, compare_longest_first);
	stalls->longest.count = MIN(stalls->longest.count, stalls->limit);
}

/* A part of a stretch passes --time if it touches it, and the rest if half of its time does. */
static bool passes_filters(const struct stalls *stalls, const struct stretch *stretch,
			   const struct hold *part)
{
	const struct recording *recording = stalls->idle.recorded.recording;
	struct time_window window =
		selection_window(stalls->window, &recording->spans.items[stretch->span - 1]);
	uint64_t matched = part->end.matched - part->start.matched;
	uint64_t unmatched = part->end.unmatched - part->start.unmatched;
	if (part->end.time <= window.from || part->start.time >= window.to)
		return false;
	return matched || unmatched ? matched >= unmatched
				    : profile_matcher_keeps(stalls->matcher, stretch->thread,
							    TASK_RUNNING, 0, 0);
}

static int add_stall(struct stalls *stalls, const struct member *member,
		     const struct stretch *stretch, const struct hold *part)
{
	if ((stretch_own_time(&part->start, &part->end) < stalls->least &&
	     part->end.time - part->start.time < stalls->least_queued) ||
	    !passes_filters(stalls, stretch, part))
		return 0;
	struct stall stall = {stretch->thread, member->group, part->start.time, part->end.time,
			      .usual = member->limits.usual};
	stall.unfinished = stretch->end_edge == EDGE_CUT &&
			   stretch->end.time - stall.end <= stretch->sample_ns;
	struct stall_group *group = &stalls->groups.items[member->group];
	group->stall_count++;
	group->stalled_ns = add_saturating(group->stalled_ns, stall.end - stall.start);
	stalls->count++;
	TRY(vector_append(&stalls->longest, stall));
	if (stalls->longest.count / 2 >= add_saturating(stalls->limit, SPARE_STALLS))
		keep_longest(stalls);
	return 0;
}

/* A stack that was unwound wrongly may come between two parts of one call. */
static bool are_one(const struct stretch *stretch, const struct hold *a, const struct hold *b)
{
	return b->start.time <= a->end.time + stretch->sample_ns ||
	       (a->surprise > 0 && b->surprise > 0 &&
		b->start.samples <= a->end.samples + STRAY_SAMPLES);
}

/* Finds the next hold that is a stall, or several in a row that are one together. */
static bool next_long_hold(const struct stretch *stretch, uint64_t least, size_t *next,
			   struct hold *joined)
{
	while (*next < stretch->hold_count) {
		*joined = stretch->holds[(*next)++];
		while (*next < stretch->hold_count &&
		       are_one(stretch, joined, &stretch->holds[*next]))
			joined->end = stretch->holds[(*next)++].end;
		if (joined->end.time - joined->start.time >= least)
			return true;
	}
	return false;
}

/* The stalls of a loaded thread are its holds, unless the rest is too long for a backlog too. */
static int judge_loaded(struct stalls *stalls, const struct member *member,
			const struct stretch *stretch, const struct hold *whole)
{
	const struct stall_limits *limits = &member->limits;
	uint64_t all = stretch_own_time(&whole->start, &whole->end), rest = all;
	struct hold hold;
	for (size_t next = 0; next_long_hold(stretch, limits->hold, &next, &hold);) {
		uint64_t own = stretch_own_time(&hold.start, &hold.end);
		rest -= MIN(own, rest);
	}
	if (rest >= limits->backlog && rest >= all / FRINGE_PART && !stretch->may_hide_returns &&
	    !stretch_serves_many(stretch))
		return add_stall(stalls, member, stretch, whole);
	for (size_t next = 0; next_long_hold(stretch, limits->hold, &next, &hold);)
		TRY(add_stall(stalls, member, stretch, &hold));
	struct stall_group *group = &stalls->groups.items[member->group];
	if (rest >= limits->hold && passes_filters(stalls, stretch, whole)) {
		group->backlog_count++;
		group->longest_backlog = MAX(group->longest_backlog, rest);
	}
	return 0;
}

static int judge(void *context, const struct stretch *stretch)
{
	struct search *search = context;
	uint64_t length = stretch->end.time - stretch->start.time;
	if (likely(length < search->stalls->least))
		return 0;
	struct member *member;
	TRY(find_member(search, stretch->thread, &member));
	const struct hold whole = {.start = stretch->start, .end = stretch->end};
	if (!member->limits.stretch)
		return 0;
	if (member->limits.is_loaded || stretch_serves_many(stretch))
		return judge_loaded(search->stalls, member, stretch, &whole);
	uint64_t own = stretch_own_time(&whole.start, &whole.end);
	return MAX(own, length - own) >= member->limits.stretch
		       ? add_stall(search->stalls, member, stretch, &whole)
		       : 0;
}

int stalls_find(struct stalls *stalls, struct error *error)
{
	TRY(idle_waits_find(&stalls->idle, stalls->matcher->profile, 0));
	CLEANUP(search_deinit)
	struct search search = {
		stalls, .finder = {&stalls->idle, stalls->matcher, .hold_min = stalls->least}};
	TRY(stretches_replay(&search.finder, learn, &search, error));
	if (set_limits(&search) && search.has_long_stretch)
		TRY(stretches_replay(&search.finder, judge, &search, error));
	keep_longest(stalls);
	return 0;
}

void stalls_deinit(struct stalls *stalls)
{
	idle_waits_deinit(&stalls->idle);
	string_pool_deinit(&stalls->pools);
	vector_for_each(group, &stalls->groups)
		free(group->habit);
	vector_deinit(&stalls->groups);
	vector_deinit(&stalls->longest);
}
