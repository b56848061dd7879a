/* libpfm4's header defines perf_event_attr anew unless the kernel's has come first. */
#include "record/event_list/resolve.h"

#include <perfmon/pfmlib_perf_event.h>

/* libpfm4 also has pseudo-PMUs for perf's generic and raw events, whose names we know already. */
static bool is_vendor_pmu(pfm_pmu_t pmu)
{
	return pmu != PFM_PMU_PERF_EVENT && pmu != PFM_PMU_PERF_EVENT_RAW;
}

int vendor_find(const char *name, struct listed_event *event, struct event_code *code,
		struct error *error)
{
	/* The kernel's largest attr, in case the library was built with a newer one than ours. */
	union {
		struct perf_event_attr attr;
		char room[256];
	} encoded = {.room = {0}};
	pfm_perf_encode_arg_t request = {.attr = &encoded.attr, .size = sizeof(request)};
	if (strchr(name, ',') || pfm_initialize() != PFM_SUCCESS)
		return EVENT_LIST_UNKNOWN_NAME;
	int result =
		pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &request);
	if (result == PFM_ERR_NOMEM)
		return -ENOMEM;
	/* PFM_ERR_ATTR is a known event with a unit mask that this CPU lacks. */
	if (result == PFM_ERR_NOTFOUND || result == PFM_ERR_INVAL || result == PFM_ERR_NOTSUPP ||
	    result == PFM_ERR_ATTR)
		return EVENT_LIST_UNKNOWN_NAME;
	if (result != PFM_SUCCESS)
		return error_set(error, EINVAL, "%s: libpfm4 says: %s", name, pfm_strerror(result));
	const struct perf_event_attr *attr = &encoded.attr;
	*code = (struct event_code){.type = attr->type,
				    .config = {attr->config, attr->config1, attr->config2}};
	if (attr->exclude_user != attr->exclude_kernel) {
		event->user |= attr->exclude_kernel;
		event->kernel |= attr->exclude_user;
	}
	return 0;
}

static int visit_event(int index, const struct name_visitor *visitor)
{
	pfm_event_info_t event = {.size = sizeof(event)};
	if (pfm_get_event_info(index, PFM_OS_NONE, &event) != PFM_SUCCESS)
		return 0;
	bool has_masks = false;
	for (int i = 0; i < event.nattrs; i++) {
		pfm_event_attr_info_t mask = {.size = sizeof(mask)};
		if (pfm_get_event_attr_info(index, i, PFM_OS_NONE, &mask) != PFM_SUCCESS ||
		    mask.type != PFM_ATTR_UMASK)
			continue;
		char name[256];
		(void)snprintf(name, sizeof(name), "%s:%s", event.name, mask.name);
		TRY(visitor->visit(visitor->context, name));
		has_masks = true;
	}
	return has_masks ? 0 : visitor->visit(visitor->context, event.name);
}

int vendor_visit(const struct name_visitor *visitor)
{
	if (pfm_initialize() != PFM_SUCCESS)
		return 0;
	for (pfm_pmu_t pmu = PFM_PMU_NONE; pmu < PFM_PMU_MAX; pmu++) {
		pfm_pmu_info_t info = {.size = sizeof(info)};
		if (!is_vendor_pmu(pmu) || pfm_get_pmu_info(pmu, &info) != PFM_SUCCESS ||
		    !info.is_present)
			continue;
		for (int index = info.first_event; index != -1; index = pfm_get_event_next(index))
			TRY(visit_event(index, visitor));
	}
	return 0;
}
