#include "record/counters/placement.h"

#include "base/sorted.h"
#include "record/procfs.h"

enum {
	ATTACH_ATTEMPTS = 8
};

static bool belongs_at(const struct placement *placement, const struct counter_group *group,
		       const struct counter_set *set)
{
	const struct pmu *pmu = group->pmu;
	if (set->uncore != (pmu && pmu->kind == PMU_UNCORE))
		return false;
	/* The time on one core type is known only by following the thread on each of its CPUs. */
	bool by_cpu =
		set->tid < 0 || placement->target->options->cpu_text || group->some_core_types;
	if (by_cpu != (set->cpu >= 0))
		return false;
	return !by_cpu || !pmu || cpu_list_has(&pmu->cpus, (uint32_t)set->cpu);
}

static int explain_refusal(const struct placement *placement, const struct counter_group *group,
			   const struct counter_set *set, int result, struct error *error)
{
	const struct counter_plan *plan = placement->plan;
	if (result == -ENOMEM)
		return error_no_memory(error);
	if (result == -EMFILE || result == -ENFILE)
		return error_set(
			error, -result,
			"out of descriptors for the counters; raise 'ulimit -n', or count fewer events");
	result = permission_explain(plan->facts, set->tid < 0 ? NEED_MACHINE : NEED_OTHER_TASK,
				    -result, error);
	error_prefix(error, "cannot count %s on %s %d",
		     plan->sources.items[group->members.items[0].source].name,
		     set->tid < 0 ? "CPU" : "task", set->tid < 0 ? set->cpu : set->tid);
	return result;
}

/*
 * Whether this failure would befall every group. Any other leaves one group unread at one place,
 * and the recording goes on.
 */
static bool is_fatal(int result)
{
	return result == -ENOMEM || result == -EMFILE || result == -ENFILE ||
	       permission_denied(result);
}

static int open_set(struct placement *placement, struct counter_set *set, struct error *error)
{
	vector_for_each(group, &placement->plan->groups) {
		int result = belongs_at(placement, group, set) ? counter_set_add(set, group) : 0;
		/* The target has a note of its own for a descendant that may not be recorded. */
		if (permission_denied(result) && set->tid >= 0 && placement->target->options->tree)
			continue;
		if (is_fatal(result))
			return explain_refusal(placement, group, set, result, error);
		if (result && result != -ESRCH && result != -ENODEV) {
			placement->was_refused = true;
			(void)explain_refusal(placement, group, set, result, &placement->refusal);
		}
	}
	return 0;
}

int placement_reopen(struct placement *placement, struct counter_set *set, struct error *error)
{
	counter_set_close(set);
	TRY(open_set(placement, set, error));
	return set->groups.count ? 0 : -ENODEV;
}

static int add_set(struct placement *placement, struct counter_set set, struct error *error)
{
	bool needed = false;
	vector_for_each(group, &placement->plan->groups)
		needed |= belongs_at(placement, group, &set);
	if (!needed)
		return 0;
	if (vector_append(&placement->sets, set))
		return error_no_memory(error);
	return open_set(placement, vector_last(&placement->sets), error);
}

static int add_on_cpus(struct placement *placement, struct counter_set set, struct error *error)
{
	vector_for_each(pair, &placement->rings->pairs) {
		set.cpu = (int)pair->cpu;
		if (pair->selected || set.uncore)
			TRY(add_set(placement, set, error));
	}
	return 0;
}

static int add_thread(struct placement *placement, uint32_t tid, struct error *error)
{
	struct counter_set set = {
		.tid = (int)tid,
		.cpu = -1,
		.cgroup = -1,
		.wait_for_exec = placement->target->options->target == TARGET_COMMAND,
	};
	TRY(add_set(placement, set, error));
	return add_on_cpus(placement, set, error);
}

static int list_threads(const struct target *target, struct id_list *threads, struct error *error)
{
	threads->ids.count = 0;
	TRY(target_list_threads(target, threads, error));
	/* Two ids given to -p may be threads of one process. */
	vector_sort(&threads->ids, sorted_compare_u32);
	sorted_drop_repeats(&threads->ids);
	return 0;
}

static bool has_new_thread(const struct id_list *before, const struct id_list *after)
{
	vector_for_each(tid, &after->ids)
		if (!before->ids.count || !bsearch(tid, before->ids.items, before->ids.count,
						   sizeof(*tid), sorted_compare_u32))
			return true;
	return false;
}

/*
 * Opens counters on every thread. A thread born meanwhile may or may not have inherited them, and a
 * double count cannot be detected afterwards, as a duplicate record can. So we start again until no
 * thread is born during an attempt.
 */
static int attach(struct placement *placement, struct error *error)
{
	AUTO_VECTOR struct id_list before = {0};
	AUTO_VECTOR struct id_list after = {0};
	placement->may_miss_threads = true;
	for (int attempt = 0; attempt < ATTACH_ATTEMPTS && placement->may_miss_threads; attempt++) {
		placement_deinit(placement);
		TRY(list_threads(placement->target, &before, error));
		vector_for_each(tid, &before.ids)
			TRY(add_thread(placement, *tid, error));
		TRY(list_threads(placement->target, &after, error));
		placement->may_miss_threads = has_new_thread(&before, &after);
	}
	return 0;
}

static int compare_cpus(const void *first, const void *second)
{
	return COMPARE(((const struct counter_set *)first)->cpu,
		       ((const struct counter_set *)second)->cpu);
}

int placement_open(struct placement *placement, struct error *error)
{
	const struct options *options = placement->target->options;
	if (!options_follow_tasks(options))
		TRY(add_on_cpus(
			placement,
			(struct counter_set){.tid = -1, .cgroup = placement->target->cgroup},
			error));
	else if (options->target == TARGET_COMMAND)
		TRY(add_thread(placement, (uint32_t)placement->command, error));
	else
		TRY(attach(placement, error));
	TRY(add_on_cpus(placement, (struct counter_set){.tid = -1, .cgroup = -1, .uncore = true},
			error));
	vector_sort(&placement->sets, compare_cpus);
	return 0;
}

void placement_deinit(struct placement *placement)
{
	vector_for_each(set, &placement->sets)
		counter_set_close(set);
	vector_deinit(&placement->sets);
}
