#include "record/counters/stations.h"

#include "base/sorted.h"
#include "record/procfs.h"

enum {
	ATTACH_ATTEMPTS = 8
};

static bool belongs_at(const struct stations *stations, const struct counter_group *group,
		       const struct station *station)
{
	const struct pmu *pmu = group->pmu;
	if (station->uncore != (pmu && pmu->kind == PMU_UNCORE))
		return false;
	/* The time on one core type is known only by following the thread on each of its CPUs. */
	bool by_cpu =
		station->tid < 0 || stations->target->options->cpu_text || group->some_core_types;
	if (by_cpu != (station->cpu >= 0))
		return false;
	return !by_cpu || !pmu || cpu_list_has(&pmu->cpus, (uint32_t)station->cpu);
}

static int explain_refusal(const struct stations *stations, const struct counter_group *group,
			   const struct station *station, int result, struct error *error)
{
	const struct selection *selection = stations->selection;
	if (result == -ENOMEM)
		return error_no_memory(error);
	if (result == -EMFILE || result == -ENFILE)
		return error_set(
			error, -result,
			"out of descriptors for the counters; raise 'ulimit -n', or count fewer events");
	result = permission_explain(selection->facts,
				    station->tid < 0 ? WISH_MACHINE : WISH_OTHER_TASK, -result,
				    error);
	error_prefix(error, "cannot count %s on %s %d",
		     selection->sources.items[group->members.items[0].source].name,
		     station->tid < 0 ? "CPU" : "task",
		     station->tid < 0 ? station->cpu : station->tid);
	return result;
}

/* One group's trouble with a PMU leaves it unread there, and the others go on. */
static bool concerns_all(int result)
{
	return result == -ENOMEM || result == -EMFILE || result == -ENFILE ||
	       permission_denied(result);
}

static int open_station(struct stations *stations, struct station *station, struct error *error)
{
	vector_for_each(group, &stations->selection->groups) {
		int result = belongs_at(stations, group, station) ? station_add(station, group) : 0;
		if (concerns_all(result))
			return explain_refusal(stations, group, station, result, error);
		if (result && result != -ESRCH && result != -ENODEV) {
			stations->was_refused = true;
			(void)explain_refusal(stations, group, station, result, &stations->refusal);
		}
	}
	return 0;
}

int stations_reopen(struct stations *stations, struct station *station, struct error *error)
{
	station_close(station);
	TRY(open_station(stations, station, error));
	return station->groups.count ? 0 : -ENODEV;
}

static int add_station(struct stations *stations, struct station station, struct error *error)
{
	bool needed = false;
	vector_for_each(group, &stations->selection->groups)
		needed |= belongs_at(stations, group, &station);
	if (!needed)
		return 0;
	if (vector_append(&stations->all, station))
		return error_no_memory(error);
	return open_station(stations, vector_last(&stations->all), error);
}

static int add_on_cpus(struct stations *stations, struct station station, struct error *error)
{
	vector_for_each(pair, &stations->rings->pairs) {
		station.cpu = (int)pair->cpu;
		if (pair->selected || station.uncore)
			TRY(add_station(stations, station, error));
	}
	return 0;
}

static int add_thread(struct stations *stations, uint32_t tid, struct error *error)
{
	struct station station = {
		.tid = (int)tid,
		.cpu = -1,
		.cgroup = -1,
		.wait_for_exec = stations->target->options->target == TARGET_COMMAND,
	};
	TRY(add_station(stations, station, error));
	return add_on_cpus(stations, station, error);
}

static int list_threads(const struct target *target, struct id_list *threads)
{
	threads->ids.count = 0;
	vector_for_each(task, &target->tasks) {
		int result = target->options->target == TARGET_THREADS
				     ? vector_append(&threads->ids, task->tid)
				     : procfs_list_threads(task->pid, threads);
		if (result == -ENOMEM)
			return result;
	}
	/* Two ids given to -p may be threads of one process. */
	vector_sort(&threads->ids, sorted_compare_u32);
	sorted_drop_repeats(&threads->ids);
	return 0;
}

static bool has_newcomer(const struct id_list *before, const struct id_list *after)
{
	vector_for_each(tid, &after->ids)
		if (!before->ids.count || !bsearch(tid, before->ids.items, before->ids.count,
						   sizeof(*tid), sorted_compare_u32))
			return true;
	return false;
}

/*
 * A thread born meanwhile may or may not have inherited the counters, and counts cannot be told
 * apart afterwards as records can. So we start again until none is.
 */
static int attach(struct stations *stations, struct error *error)
{
	CLEANUP(id_list_deinit) struct id_list before = {0};
	CLEANUP(id_list_deinit) struct id_list after = {0};
	stations->may_miss_threads = true;
	for (int attempt = 0; attempt < ATTACH_ATTEMPTS && stations->may_miss_threads; attempt++) {
		stations_deinit(stations);
		TRY(list_threads(stations->target, &before));
		vector_for_each(tid, &before.ids)
			TRY(add_thread(stations, *tid, error));
		TRY(list_threads(stations->target, &after));
		stations->may_miss_threads = has_newcomer(&before, &after);
	}
	return 0;
}

static int compare_cpus(const void *first, const void *second)
{
	return COMPARE(((const struct station *)first)->cpu, ((const struct station *)second)->cpu);
}

int stations_open(struct stations *stations, struct error *error)
{
	const struct options *options = stations->target->options;
	if (options->target == TARGET_COMMAND)
		TRY(add_thread(stations, (uint32_t)stations->command, error));
	else if (options_follow_tasks(options))
		TRY(attach(stations, error));
	else
		TRY(add_on_cpus(stations,
				(struct station){.tid = -1, .cgroup = stations->target->cgroup},
				error));
	TRY(add_on_cpus(stations, (struct station){.tid = -1, .cgroup = -1, .uncore = true},
			error));
	vector_sort(&stations->all, compare_cpus);
	return 0;
}

void stations_deinit(struct stations *stations)
{
	vector_for_each(station, &stations->all)
		station_close(station);
	vector_deinit(&stations->all);
}
