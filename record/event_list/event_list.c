#include "record/event_list/resolve.h"

#include "event/generic.h"

enum {
	PMU_TYPE_SHIFT = 32 /* the high half of a generic event's config names a core type */
};

int event_list_add(struct event_list *list, struct event_catalog *catalog, const char *name,
		   size_t leader, struct listed_event **event, struct error *error)
{
	if (list->events.count - leader >= EVENT_VALUES_MAX)
		return error_set(error, E2BIG, "a group can have at most %d events",
				 EVENT_VALUES_MAX);
	/* Half, since the sampled and the counted lists share the recording's sources. */
	if (list->events.count >= EVENT_SOURCES_MAX / 2)
		return error_set(error, E2BIG, "there can be at most %d events",
				 EVENT_SOURCES_MAX / 2);
	struct listed_event added = {.name = string_pool_copy(&catalog->strings, name),
				     .leader = leader};
	if (!added.name || vector_append(&list->events, added))
		return error_no_memory(error);
	*event = vector_last(&list->events);
	return 0;
}

static bool is_generic_hardware(uint32_t type)
{
	return type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE;
}

int resolve_add_pmu_code(struct listed_event *event, const struct pmu *pmu, struct event_code code)
{
	code.pmu = pmu->kind == PMU_ANYWHERE ? NULL : pmu;
	if (!is_generic_hardware(code.type))
		code.type = pmu->type;
	else if (pmu->kind == PMU_CORE_TYPE)
		code.config[0] |= (uint64_t)pmu->type << PMU_TYPE_SHIFT;
	event->uncore |= pmu->kind == PMU_UNCORE;
	return vector_append(&event->codes, code);
}

int resolve_add_code(struct event_catalog *catalog, struct listed_event *event,
		     struct event_code code)
{
	if (code.type == PERF_TYPE_SOFTWARE || code.type == PERF_TYPE_TRACEPOINT)
		return vector_append(&event->codes, code);
	TRY(event_catalog_load_pmus(catalog));
	bool any_core = is_generic_hardware(code.type) || code.type == PERF_TYPE_RAW;
	vector_for_each(pmu, &catalog->pmus)
		if (any_core ? pmu->kind == PMU_CORE_TYPE : pmu->type == code.type)
			TRY(resolve_add_pmu_code(event, pmu, code));
	return event->codes.count ? 0 : vector_append(&event->codes, code);
}

int event_list_check_group(const struct event_list *list, size_t leader, struct error *error)
{
	const struct listed_event *events = list->events.items;
	for (size_t i = leader + 1; i < event_list_group_end(list, leader); i++)
		if (events[i].uncore != events[leader].uncore)
			return error_set(
				error, EINVAL,
				"%s and %s cannot be in one group, since only one is an uncore event",
				events[leader].name, events[i].name);
	return 0;
}

void event_list_truncate(struct event_list *list, size_t first)
{
	for (; list->events.count > first; list->events.count--)
		vector_deinit(&vector_last(&list->events)->codes);
}

void event_list_deinit(struct event_list *list)
{
	event_list_truncate(list, 0);
	vector_deinit(&list->events);
	vector_deinit(&list->left_out);
}

size_t event_list_group_end(const struct event_list *list, size_t leader)
{
	size_t end = leader;
	while (end < list->events.count && list->events.items[end].leader == leader)
		end++;
	return end;
}

/* The group's next PMU after `after`. PMUs are in one array, so their addresses give the order. */
static const struct pmu *next_pmu(const struct event_list *list, size_t leader,
				  const struct pmu *after)
{
	const struct pmu *next = NULL;
	for (size_t i = leader, end = event_list_group_end(list, leader); i < end; i++)
		vector_for_each(code, &list->events.items[i].codes)
			if (code->pmu && (!after || code->pmu > after) &&
			    (!next || code->pmu < next))
				next = code->pmu;
	return next;
}

bool event_list_group_pmu(const struct event_list *list, size_t leader, size_t index,
			  const struct pmu **pmu)
{
	*pmu = next_pmu(list, leader, NULL);
	for (size_t i = 0; i < index && *pmu; i++)
		*pmu = next_pmu(list, leader, *pmu);
	return *pmu || !index;
}

bool listed_event_encode(const struct listed_event *event, const struct pmu *pmu,
			 struct perf_event_attr *attr)
{
	vector_for_each(code, &event->codes) {
		if (code->pmu && code->pmu != pmu)
			continue;
		attr->type = code->type;
		attr->config = code->config[0];
		attr->config1 = code->config[1];
		attr->config2 = code->config[2];
		/* Many PMUs refuse any exclusion, so there is none unless it was asked for. */
		attr->exclude_user = event->kernel && !event->user;
		attr->exclude_kernel = event->user && !event->kernel;
		attr->exclude_hv = event->user != event->kernel;
		attr->precise_ip = event->precise;
		return true;
	}
	return false;
}

static bool is_generic(const struct listed_event *event, const char *name)
{
	struct generic_event generic;
	const struct event_code *code = event->codes.items;
	return event->codes.count && generic_event_find(name, strlen(name), &generic) &&
	       generic_event_equal(generic, (struct generic_event){code->type, code->config[0]});
}

bool listed_event_is_clock(const struct listed_event *event)
{
	return is_generic(event, "cpu-clock") || is_generic(event, "task-clock");
}

bool listed_event_needs_kernel(const struct listed_event *event)
{
	return (event->kernel && !event->user) || event->uncore ||
	       (event->codes.count && event->codes.items[0].type == PERF_TYPE_TRACEPOINT) ||
	       is_generic(event, "context-switches") || is_generic(event, "cpu-migrations") ||
	       is_generic(event, "cgroup-switches");
}

struct event_source listed_event_source(const struct listed_event *event)
{
	return (struct event_source){
		.name = event->name,
		.unit = listed_event_is_clock(event) && !event->label ? UNIT_NANOSECONDS
								      : UNIT_EVENTS,
		.flags = (event->user && !event->kernel ? SOURCE_NO_KERNEL : 0) |
			 (event->kernel && !event->user ? SOURCE_NO_USER : 0) |
			 (event->uncore ? SOURCE_UNCORE : 0),
		.scale = event->scale,
		.label = event->label,
	};
}
