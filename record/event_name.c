#include "record/event_name.h"

#include <string.h>

static const struct {
	const char *name;
	uint64_t config;
} clocks[] = {
	{"cpu-clock", PERF_COUNT_SW_CPU_CLOCK},
	{"task-clock", PERF_COUNT_SW_TASK_CLOCK},
};

int event_name_parse(const char *name, struct perf_event_attr *attr, enum source_unit *unit,
		     struct error *error)
{
	size_t length = strcspn(name, ":");
	const char *modes = name[length] ? name + length + 1 : "uk";
	for (size_t i = 0; i < ARRAY_LENGTH(clocks); i++) {
		if (strncmp(name, clocks[i].name, length) != 0 || clocks[i].name[length])
			continue;
		if (!*modes || modes[strspn(modes, "uk")])
			return error_set(error, EINVAL, "-e %s: the modifiers are :u and :k", name);
		attr->type = PERF_TYPE_SOFTWARE;
		attr->config = clocks[i].config;
		attr->exclude_user = !strchr(modes, 'u');
		attr->exclude_kernel = !strchr(modes, 'k');
		*unit = UNIT_NANOSECONDS;
		return 0;
	}
	return error_set(error, EINVAL, "-e: unknown event '%s'; use cpu-clock or task-clock",
			 name);
}
