#include "record/counters/selection.h"

static int open_probe(const struct perf_event_attr *attr, const struct pmu *pmu, int leader)
{
	if (!pmu || pmu->kind != PMU_UNCORE)
		return perf_call_open_member(attr, 0, -1, leader, 0);
	return pmu->cpus.cpus.count
		       ? perf_call_open_member(attr, -1, (int)pmu->cpus.cpus.items[0], leader, 0)
		       : -ENODEV;
}

int selection_try(const struct listed_event *event, const struct pmu *pmu,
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
	/* A PMU that cannot tell the modes apart is there, but not for us. */
	return fd == -EINVAL || fd == -EOPNOTSUPP ? refusal : fd;
}

/* What trying an event on all of its PMUs showed. */
struct verdict {
	size_t working; /* codes */
	int failure;
	bool user_only; /* although more was asked for */
	uint32_t source;
};

static int judge(struct selection *selection, const struct listed_event *event,
		 struct verdict *verdict)
{
	*verdict = (struct verdict){.failure = event->unreachable};
	vector_for_each(code, &event->codes) {
		struct perf_event_attr attr;
		int fd = selection_try(event, code->pmu, &attr);
		if (fd < 0) {
			verdict->failure = fd;
			continue;
		}
		verdict->working++;
		verdict->user_only = attr.exclude_kernel && !event->user;
		TRY(probes_adopt(&selection->probes, &attr, fd));
	}
	return 0;
}

static int explain_denial(struct selection *selection, const char *what, enum permission_wish wish,
			  int result)
{
	struct error why;
	(void)permission_explain(selection->facts, wish, -result, &why);
	return notes_add(&selection->notes, "%s: %s", what, why.message);
}

static int explain(struct selection *selection, const struct listed_event *event,
		   const struct verdict *verdict)
{
	if (verdict->user_only && !listed_event_is_clock(event))
		TRY(explain_denial(selection, "counting in user mode only", WISH_KERNEL, -EACCES));
	if (!verdict->failure)
		return 0;
	if (verdict->working)
		return notes_add(&selection->notes,
				 "%s is counted on only %zu of its %zu PMUs (%s)", event->name,
				 verdict->working, event->codes.count, strerror(-verdict->failure));
	if (event->unreachable && permission_denied(event->unreachable))
		return notes_add(&selection->notes,
				 "%s is not permitted, since tracefs cannot be read; use sudo",
				 event->name);
	if (permission_denied(verdict->failure)) {
		char what[600];
		(void)snprintf(what, sizeof(what), "%s is not permitted", event->name);
		return explain_denial(selection, what, event->uncore ? WISH_MACHINE : WISH_KERNEL,
				      verdict->failure);
	}
	return notes_add(
		&selection->notes,
		"%s is not supported here (%s); see 'flamerec record --list-events'", event->name,
		verdict->failure == -ENOENT ? "no PMU has it" : strerror(-verdict->failure));
}

/* Whether "default" brought an event that the list has anyway. */
static bool is_repeat(const struct event_list *list, const struct listed_event *event)
{
	vector_for_each(other, &list->events)
		if (event->optional && (other < event || !other->optional) &&
		    other->name == event->name)
			return true;
	return false;
}

static bool is_left_out(const struct listed_event *event, const struct verdict *verdict)
{
	return event->optional && !verdict->working && !permission_denied(verdict->failure);
}

static int add_source(struct selection *selection, const struct listed_event *event,
		      struct verdict *verdict, uint32_t leader)
{
	struct event_source source = listed_event_source(event);
	verdict->source = (uint32_t)selection->sources.count;
	source.id = selection->first_id + verdict->source;
	source.leader = selection->first_id + leader;
	source.use = SOURCE_COUNTED;
	source.status = verdict->working		      ? SOURCE_WORKING
			: permission_denied(verdict->failure) ? SOURCE_NOT_PERMITTED
							      : SOURCE_NOT_SUPPORTED;
	if (verdict->user_only)
		source.flags |= SOURCE_NO_KERNEL;
	if (listed_event_is_clock(event)) /* a clock's count ignores the modes */
		source.flags &= ~(uint32_t)(SOURCE_NO_KERNEL | SOURCE_NO_USER);
	TRY(vector_append(&selection->sources, source));
	return explain(selection, event, verdict);
}

/* Whether the kernel takes the members together, as it has each alone. */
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

static int add_group(struct selection *selection, size_t leader, const struct verdict *verdicts,
		     const struct pmu *pmu)
{
	const struct listed_event *events = &selection->list->events.items[leader];
	size_t count = event_list_group_end(selection->list, leader) - leader;
	TRY(vector_append(&selection->groups, (struct counter_group){.pmu = pmu}));
	struct counter_group *group = vector_last(&selection->groups);
	for (size_t i = 0; i < count; i++) {
		if (!verdicts[i].working)
			continue;
		group->some_core_types |= pmu && pmu->kind == PMU_CORE_TYPE &&
					  events[i].codes.items[0].pmu &&
					  verdicts[i].working < selection->core_types;
		struct counter_member member = {.source = verdicts[i].source};
		AUTO_CLOSE int fd = selection_try(&events[i], pmu, &member.attr);
		if (fd >= 0)
			TRY(vector_append(&group->members, member));
	}
	if (group->members.count && fits(group))
		return 0;
	size_t members = group->members.count;
	vector_deinit(&group->members);
	selection->groups.count--;
	return members ? notes_add(
				 &selection->notes,
				 "the group of %s never ran, since the PMU cannot count its %zu events at once; split it",
				 events[0].name, members)
		       : 0;
}

static int select_group(struct selection *selection, size_t leader)
{
	const struct event_list *list = selection->list;
	struct verdict verdicts[EVENT_VALUES_MAX] = {0};
	uint32_t first_source = (uint32_t)selection->sources.count;
	for (size_t i = leader, end = event_list_group_end(list, leader); i < end; i++) {
		const struct listed_event *event = &list->events.items[i];
		if (is_repeat(list, event))
			continue;
		TRY(judge(selection, event, &verdicts[i - leader]));
		if (!is_left_out(event, &verdicts[i - leader]))
			TRY(add_source(selection, event, &verdicts[i - leader], first_source));
	}
	size_t first_group = selection->groups.count;
	const struct pmu *pmu;
	for (size_t i = 0; event_list_group_pmu(list, leader, i, &pmu); i++)
		TRY(add_group(selection, leader, verdicts, pmu));
	for (size_t i = first_group + 1; i < selection->groups.count; i++) {
		struct counter_group *group = &selection->groups.items[i];
		group->repeats_time = group->pmu->kind == PMU_CORE_TYPE && !group->some_core_types;
	}
	return 0;
}

int selection_make(struct selection *selection)
{
	const struct event_list *list = selection->list;
	selection->notes.skips_repeats = true;
	for (size_t leader = 0; leader < list->events.count;
	     leader = event_list_group_end(list, leader))
		TRY(select_group(selection, leader));
	return 0;
}

void selection_deinit(struct selection *selection)
{
	vector_for_each(group, &selection->groups)
		vector_deinit(&group->members);
	vector_deinit(&selection->groups);
	vector_deinit(&selection->sources);
	probes_close(&selection->probes);
	notes_deinit(&selection->notes);
}
