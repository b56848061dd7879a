#include "profile/selection.h"

const char *profile_weight_name(enum profile_weight weight)
{
	static const char *const names[] = {"on-cpu", "off-cpu", "wall", "wakers", "event"};
	return names[weight];
}

const char *profile_unit_name(enum profile_unit unit)
{
	static const char *const names[] = {"default", "samples", "events", "ns", "us", "ms"};
	return names[unit];
}

void selection_deinit(struct selection *filter)
{
	vector_for_each(comm, &filter->comms)
		free(*comm);
	vector_for_each(regex, &filter->greps)
		regfree(regex);
	vector_for_each(regex, &filter->excludes)
		regfree(regex);
	vector_deinit(&filter->pids);
	vector_deinit(&filter->tids);
	vector_deinit(&filter->comms);
	vector_deinit(&filter->greps);
	vector_deinit(&filter->excludes);
	cpu_list_deinit(&filter->cpus);
}

bool selection_is_by_task(const struct selection *filter)
{
	return filter->pids.count || filter->tids.count || filter->comms.count ||
	       filter->greps.count || filter->excludes.count || filter->states ||
	       filter->min_wait || filter->no_idle;
}

void selection_describe(const struct selection *filter, struct buffer *out)
{
	const struct {
		const char *flag;
		bool given;
	} filters[] = {
		{"--only-pid", filter->pids.count},	{"--only-tid", filter->tids.count},
		{"--comm", filter->comms.count},	{"--cpu", filter->cpus.cpus.count},
		{"--time", filter->from || filter->to}, {"--state", filter->states},
		{"--min-wait", filter->min_wait},	{"--grep", filter->greps.count},
		{"--exclude", filter->excludes.count},	{"--no-idle", filter->no_idle},
	};
	for (size_t i = 0; i < ARRAY_LENGTH(filters); i++)
		if (filters[i].given)
			buffer_printf(out, "%s%s", out->size ? " and " : "", filters[i].flag);
}
