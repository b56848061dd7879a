#include "record/counters/counter_plan.h"

static int open_probe(const struct perf_event_attr *attr, const struct pmu *pmu, int leader)
{
	if (!pmu || pmu->kind != PMU_UNCORE)
		return perf_call_open(attr, 0, -1, leader, 0);
	return pmu->cpus.cpus.count
		       ? perf_call_open(attr, -1, (int)pmu->cpus.cpus.items[0], leader, 0)
		       : -ENODEV;
}

int counter_plan_try(const struct listed_event *event, const struct pmu *pmu,
		     struct perf_event_attr *attr)
{
	*attr = (struct perf_event_attr){.size = sizeof(*attr), .disabled = 1};
	if (!listed_event_encode(event, pmu, attr))
		return -ENOENT;
	attr->precise_ip = 0;
	bool needs_kernel = listed_event_needs_kernel(event);
	int fd = open_probe(attr, pmu, -1);
	if (!permission_denied(fd) || needs_kernel || event->kernel)
		return fd;
	int refusal = fd;
	attr->exclude_kernel = attr->exclude_hv = 1;
	fd = open_probe(attr, pmu, -1);
	/*
	 * Some PMUs cannot count user mode alone. The event then exists, and the real obstacle is
	 * the first refusal.
	 */
	return fd == -EINVAL || fd == -EOPNOTSUPP ? refusal : fd;
}

/* What trying an event on all of its PMUs showed. */
struct trial {
	size_t working; /* codes */
	int failure;
	bool user_only; /* although kernel mode was asked for too */
	uint32_t source;
};

static int try_on_each_pmu(struct counter_plan *plan, const struct listed_event *event,
			   struct trial *trial)
{
	*trial = (struct trial){.failure = event->unreachable};
	vector_for_each(code, &event->codes) {
		struct perf_event_attr attr;
		int fd = counter_plan_try(event, code->pmu, &attr);
		if (fd < 0) {
			trial->failure = fd;
			continue;
		}
		trial->working++;
		trial->user_only = attr.exclude_kernel && !event->user;
		TRY(probes_adopt(&plan->probes, &attr, fd));
	}
	return 0;
}

static int explain(struct counter_plan *plan, const struct listed_event *event,
		   const struct trial *trial)
{
	if (trial->user_only && !listed_event_is_clock(event))
		TRY(notes_add(&plan->notes, "counting in user mode only: %s",
			      permission_reason(plan->facts, NEED_KERNEL, -EACCES).message));
	if (!trial->failure)
		return 0;
	if (trial->working)
		return notes_add(&plan->notes, "%s is counted on only %zu of its %zu PMUs (%s)",
				 event->name, trial->working, event->codes.count,
				 strerror(-trial->failure));
	if (event->unreachable && permission_denied(event->unreachable))
		return notes_add(&plan->notes,
				 "%s is not permitted, since tracefs cannot be read; use sudo",
				 event->name);
	enum permission_need need = event->uncore ? NEED_MACHINE : NEED_KERNEL;
	if (permission_denied(trial->failure))
		return notes_add(&plan->notes, "%s is not permitted: %s", event->name,
				 permission_reason(plan->facts, need, trial->failure).message);
	return notes_add(&plan->notes,
			 "%s is not supported here (%s); see 'flamerec record --list-events'",
			 event->name,
			 trial->failure == -ENOENT ? "no PMU has it" : strerror(-trial->failure));
}

/*
 * Whether this event came from "default", and the list also has it under its own name or from an
 * earlier "default".
 */
static bool is_repeat(const struct event_list *list, const struct listed_event *event)
{
	vector_for_each(other, &list->events)
		if (event->optional && (other < event || !other->optional) &&
		    other->name == event->name)
			return true;
	return false;
}

static bool is_left_out(const struct listed_event *event, const struct trial *trial)
{
	return event->optional && !trial->working && !permission_denied(trial->failure);
}

static int add_source(struct counter_plan *plan, const struct listed_event *event,
		      struct trial *trial, uint32_t leader)
{
	struct event_source source = listed_event_source(event);
	trial->source = (uint32_t)plan->sources.count;
	source.id = plan->first_id + trial->source;
	source.leader = plan->first_id + leader;
	source.use = SOURCE_COUNTED;
	source.status = trial->working			    ? SOURCE_WORKING
			: permission_denied(trial->failure) ? SOURCE_NOT_PERMITTED
							    : SOURCE_NOT_SUPPORTED;
	if (trial->user_only)
		source.flags |= SOURCE_NO_KERNEL;
	if (listed_event_is_clock(event)) /* a clock's count ignores the modes */
		source.flags &= ~(uint32_t)(SOURCE_NO_KERNEL | SOURCE_NO_USER);
	TRY(vector_append(&plan->sources, source));
	return explain(plan, event, trial);
}

/* Whether the kernel accepts the members as one group. Each is known to work alone. */
static bool fits(const struct counter_group *group)
{
	int fds[EVENT_VALUES_MAX], last = 0;
	size_t opened = 0;
	vector_for_each(member, &group->members) {
		struct perf_event_attr attr = member->attr;
		attr.disabled = !opened;
		last = open_probe(&attr, group->pmu, opened ? fds[0] : -1);
		if (last < 0)
			break;
		fds[opened++] = last;
	}
	while (opened)
		close(fds[--opened]);
	return last >= 0;
}

static int add_group(struct counter_plan *plan, size_t leader, const struct trial *trials,
		     const struct pmu *pmu)
{
	const struct listed_event *events = &plan->list->events.items[leader];
	size_t count = event_list_group_end(plan->list, leader) - leader;
	TRY(vector_append(&plan->groups, (struct counter_group){.pmu = pmu}));
	struct counter_group *group = vector_last(&plan->groups);
	for (size_t i = 0; i < count; i++) {
		if (!trials[i].working)
			continue;
		group->some_core_types |= pmu && pmu->kind == PMU_CORE_TYPE &&
					  events[i].codes.items[0].pmu &&
					  trials[i].working < plan->core_types;
		struct counter_member member = {.source = trials[i].source};
		AUTO_CLOSE int fd = counter_plan_try(&events[i], pmu, &member.attr);
		if (fd >= 0)
			TRY(vector_append(&group->members, member));
	}
	if (group->members.count && fits(group))
		return 0;
	size_t members = group->members.count;
	vector_deinit(&group->members);
	plan->groups.count--;
	return members ? notes_add(
				 &plan->notes,
				 "the group of %s never ran, since the PMU cannot count its %zu events at once; split it",
				 events[0].name, members)
		       : 0;
}

static int select_group(struct counter_plan *plan, size_t leader)
{
	const struct event_list *list = plan->list;
	struct trial trials[EVENT_VALUES_MAX] = {0};
	uint32_t first_source = (uint32_t)plan->sources.count;
	for (size_t i = leader, end = event_list_group_end(list, leader); i < end; i++) {
		const struct listed_event *event = &list->events.items[i];
		if (is_repeat(list, event))
			continue;
		TRY(try_on_each_pmu(plan, event, &trials[i - leader]));
		if (!is_left_out(event, &trials[i - leader]))
			TRY(add_source(plan, event, &trials[i - leader], first_source));
	}
	size_t first_group = plan->groups.count;
	const struct pmu *pmu;
	for (size_t i = 0; event_list_group_pmu(list, leader, i, &pmu); i++)
		TRY(add_group(plan, leader, trials, pmu));
	for (size_t i = first_group + 1; i < plan->groups.count; i++) {
		struct counter_group *group = &plan->groups.items[i];
		group->repeats_time = group->pmu->kind == PMU_CORE_TYPE && !group->some_core_types;
	}
	return 0;
}

int counter_plan_make(struct counter_plan *plan)
{
	const struct event_list *list = plan->list;
	plan->notes.skips_repeats = true;
	vector_for_each(reason, &list->left_out)
		TRY(notes_add(&plan->notes, "a group of --count-config is not counted: %s",
			      *reason));
	for (size_t leader = 0; leader < list->events.count;
	     leader = event_list_group_end(list, leader))
		TRY(select_group(plan, leader));
	return 0;
}

void counter_plan_deinit(struct counter_plan *plan)
{
	vector_for_each(group, &plan->groups)
		vector_deinit(&group->members);
	vector_deinit(&plan->groups);
	vector_deinit(&plan->sources);
	probes_close(&plan->probes);
	notes_deinit(&plan->notes);
}
