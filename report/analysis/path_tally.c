#include "report/analysis/path_tally.h"

enum {
	/* A function describes some running if it has a fifth of the samples, and five or more. */
	TELLING_PART = 5,
	TELLING_SAMPLES = 5,
};

static bool is_alike(const struct path_activity *a, const struct path_activity *b)
{
	return a->comm == b->comm && a->place.where == b->place.where &&
	       a->place.cause == b->place.cause && a->state == b->state && a->wait == b->wait &&
	       a->is_sampled == b->is_sampled;
}

int path_tally_add(struct path_tally *tally, struct path_activity part)
{
	uint64_t hash = hash_pair((uintptr_t)part.comm + part.state, (uintptr_t)part.place.where);
	hash_index_for_each(probe, &tally->index, hash) {
		struct path_activity *known = &tally->all.items[probe.id];
		if (is_alike(known, &part)) {
			known->amount = add_saturating(known->amount, part.amount);
			return 0;
		}
	}
	TRY(vector_append(&tally->all, part));
	return hash_index_add(&tally->index, hash, (uint32_t)tally->all.count - 1);
}

int path_tally_add_step(struct path_tally *tally, const struct path_step *step)
{
	const struct sched_interval *is = &step->interval;
	struct path_activity part = {is->comm, step->place, is->state, step->mark.wait,
				     .amount = is->end - is->start};
	if (is->state == TASK_RUNNING)
		part.place.where = NULL;
	TRY(path_tally_add(tally, part));
	part.is_sampled = true;
	vector_for_each(count, &step->functions) {
		part.place.where = count->function;
		part.amount = count->samples;
		TRY(path_tally_add(tally, part));
	}
	return 0;
}

int path_tally_add_names(struct path_tally *tally, const struct path_tally *parts)
{
	vector_for_each(part, &parts->all)
		if (!part->is_sampled)
			TRY(path_tally_add(
				tally, (struct path_activity){part->comm, .amount = part->amount}));
	return 0;
}

static int compare_heaviest_first(const void *first, const void *second)
{
	const struct path_activity *a = first, *b = second;
	if (a->amount != b->amount)
		return COMPARE(b->amount, a->amount);
	int order = strcmp(a->comm, b->comm) ?: strcmp(a->place.where ?: "", b->place.where ?: "");
	return order ? order : COMPARE(a->state, b->state);
}

void path_tally_sort(struct path_tally *tally)
{
	vector_sort(&tally->all, compare_heaviest_first);
}

struct path_activity path_tally_main_activity(const struct path_tally *tally, const char *comm)
{
	struct path_activity longest = {0}, hottest = {0};
	uint64_t samples = 0;
	vector_for_each(part, &tally->all) {
		struct path_activity *first = part->is_sampled ? &hottest : &longest;
		if (part->comm != comm)
			continue;
		if (!first->comm)
			*first = *part;
		samples += part->is_sampled ? part->amount : 0;
	}
	bool is_awake = longest.state == TASK_RUNNING || longest.state == TASK_RUNNABLE;
	if (is_awake && hottest.amount >= TELLING_SAMPLES &&
	    hottest.amount * TELLING_PART >= samples)
		longest.place.where = hottest.place.where;
	return longest;
}

void path_tally_deinit(struct path_tally *tally)
{
	vector_deinit(&tally->all);
	hash_index_deinit(&tally->index);
}
