/* Decides what each event of a perf.data provides: samples, switches, wake-ups or nothing. */
#include <elf.h>
#include <inttypes.h>

#include "base/units.h"
#include "capture/probe.h"
#include "event/generic.h"
#include "event/info.h"
#include "event/name.h"
#include "lib/import/perf_data/describe.h"
#include "lib/import/perf_data/safe_format.h"

#define NO_SOURCE UINT32_MAX

struct plan {
	const struct perf_header *header;
	const struct header_event *switches; /* the event whose stacks waits get, or NULL */
	bool has_switch_records;
	bool has_waits;
	bool has_wakers;
	uint32_t sources;
	uint32_t leader; /* the source whose samples carry the following events' values */
};

struct source_name {
	char text[256];
};

static bool is_software(const struct perf_event_attr *attr, uint64_t config)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config == config;
}

static bool is_tracepoint(const struct plan *plan, const struct header_event *event,
			  const char *name)
{
	const struct header_tracepoint *tracepoint = header_tracepoint(plan->header, &event->attr);
	return tracepoint && !strcmp(tracepoint->name, name) && event->attr.sample_period &&
	       event->attr.sample_type & PERF_SAMPLE_RAW &&
	       event->attr.sample_type & PERF_SAMPLE_TIME;
}

static bool samples_every_one(const struct perf_event_attr *attr)
{
	return !attr->freq && attr->sample_period == 1;
}

static void plan_waits(struct plan *plan)
{
	vector_for_each(event, &plan->header->events) {
		const struct perf_event_attr *attr = &event->attr;
		plan->has_switch_records |=
			attr->context_switch && attr->sample_type & PERF_SAMPLE_TIME;
		if (is_tracepoint(plan, event, "sched:sched_switch") ||
		    (!plan->switches && is_software(attr, PERF_COUNT_SW_CONTEXT_SWITCHES) &&
		     samples_every_one(attr)))
			plan->switches = event;
	}
	/*
	 * A thread's own sched_switch starts its wait, but the one that ends it belongs to the task
	 * that ran before. So without switch records, waits can be timed only if all tasks were
	 * seen.
	 */
	const struct perf_event_attr *attr = plan->switches ? &plan->switches->attr : NULL;
	plan->has_waits = plan->has_switch_records ||
			  (attr && attr->type == PERF_TYPE_TRACEPOINT && samples_every_one(attr) &&
			   describe_sees_all_tasks(plan->header));
}

static enum capture_role role_of(const struct plan *plan, const struct header_event *event)
{
	if (header_event_is_off_cpu(event))
		return CAPTURE_SAMPLES;
	if (is_software(&event->attr, PERF_COUNT_SW_DUMMY) || !event->attr.sample_period)
		return CAPTURE_TRACKING;
	if (!plan->has_waits)
		return CAPTURE_SAMPLES;
	if (event == plan->switches && !plan->has_switch_records)
		return CAPTURE_BARE_SWITCHES;
	if (event == plan->switches)
		return samples_every_one(&event->attr) ? CAPTURE_SWITCHES : CAPTURE_SUBSAMPLED;
	if (!plan->has_wakers && is_tracepoint(plan, event, "sched:sched_waking"))
		return plan->header->whole_cpus ? CAPTURE_ALL_WAKINGS : CAPTURE_WAKINGS;
	return CAPTURE_SAMPLES;
}

static bool is_generic(const char *name, size_t length, const struct perf_event_attr *attr)
{
	struct generic_event found;
	return generic_event_find(name, length, &found) &&
	       generic_event_equal(found, (struct generic_event){attr->type, attr->config});
}

/*
 * A file that perf did not finish has no names, so one is made from the event's type and config.
 * Where there are several types of core, the upper half of a generic event's config is the PMU.
 */
static struct source_name make_name(const struct perf_event_attr *attr)
{
	bool is_of_core = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
	uint32_t pmu = is_of_core ? (uint32_t)(attr->config >> 32) : 0;
	struct perf_event_attr bare = *attr;
	bare.config -= (uint64_t)pmu << 32;
	struct source_name name;
	struct generic_name generic;
	for (size_t i = 0; generic_event_name(i, &generic); i++) {
		if (!is_generic(generic.text, strlen(generic.text), &bare))
			continue;
		if (pmu)
			(void)snprintf(name.text, sizeof(name.text), EVENT_NAME_CORE_PMU "%u/%s/",
				       pmu, generic.text);
		else
			(void)snprintf(name.text, sizeof(name.text), "%s", generic.text);
		return name;
	}
	(void)snprintf(name.text, sizeof(name.text), "type%u/config=%#" PRIx64 "/", attr->type,
		       (uint64_t)attr->config);
	return name;
}

/* Drops the terms from a generic event's name, so that "cpu-clock/freq=999/" is "cpu-clock". */
static struct source_name name_of(const struct plan *plan, const struct header_event *event)
{
	const struct header_tracepoint *tracepoint = header_tracepoint(plan->header, &event->attr);
	const char *given = tracepoint ? tracepoint->name : event->name;
	if (!given || !*given)
		return make_name(&event->attr);
	struct source_name name;
	size_t bare = strcspn(given, "/");
	size_t length = is_generic(given, bare, &event->attr) ? bare : sizeof(name.text) - 1;
	(void)snprintf(name.text, sizeof(name.text), "%.*s", (int)length, given);
	return name;
}

static bool count_alike(const struct perf_event_attr *a, const struct perf_event_attr *b)
{
	return a->type == b->type && a->config == b->config && a->config1 == b->config1 &&
	       a->exclude_user == b->exclude_user && a->exclude_kernel == b->exclude_kernel;
}

/*
 * perf can record one event several times under one name, and --event would add them all up. So a
 * repeat gets a number after the event's part of its name, as in "cycles#2:u".
 */
static int number_repeat(struct capture *capture, const struct plan *plan,
			 const struct header_event *event, struct source_name *name,
			 struct error *error)
{
	unsigned number = 1;
	for (const struct header_event *other = plan->header->events.items; other < event; other++)
		number += count_alike(&other->attr, &event->attr) &&
			  !strcmp(name_of(plan, other).text, name->text);
	if (number == 1)
		return 0;
	struct source_name plain = *name;
	struct cursor part = event_name_split(plain.text).event;
	const char *rest = (const char *)part.at + part.left;
	(void)snprintf(name->text, sizeof(name->text), "%.*s#%u%s", (int)(rest - plain.text),
		       plain.text, number, rest);
	char note[2 * sizeof(plain.text) + 64];
	(void)snprintf(note, sizeof(note),
		       "perf recorded %s more than once; a repeat is kept apart as %s", plain.text,
		       name->text);
	return capture_note(capture, note, error);
}

static int declare_source(struct capture *capture, struct plan *plan,
			  const struct header_event *event, enum source_use use,
			  struct error *error)
{
	const struct perf_event_attr *attr = &event->attr;
	bool is_clock = is_software(attr, PERF_COUNT_SW_CPU_CLOCK) ||
			is_software(attr, PERF_COUNT_SW_TASK_CLOCK);
	struct source_name name = name_of(plan, event);
	TRY(number_repeat(capture, plan, event, &name, error));
	struct event_source source = {
		.id = plan->sources++,
		.name = name.text,
		.use = use,
		.unit = is_clock ? UNIT_NANOSECONDS : UNIT_EVENTS,
		.flags = (attr->exclude_kernel ? SOURCE_NO_KERNEL : 0) |
			 (attr->exclude_user ? SOURCE_NO_USER : 0) |
			 (attr->sample_type & PERF_SAMPLE_TIME ? 0 : SOURCE_UNTIMED),
		.frequency = attr->freq ? attr->sample_freq : 0,
		.period = attr->freq ? 0 : attr->sample_period,
	};
	if (!strncmp(name.text, "sched:", strlen("sched:")))
		source.flags |= SOURCE_NEVER_ON_CPU;
	if (header_event_is_off_cpu(event)) {
		source.unit = UNIT_NANOSECONDS;
		source.flags = SOURCE_NEVER_ON_CPU;
		source.frequency = source.period = 0;
	}
	source.leader = use == SOURCE_MEMBER ? plan->leader : source.id;
	if (is_clock && source.frequency)
		source.period = NS_PER_S / source.frequency;
	return capture_declare(capture, &(struct event){.type = EVENT_SOURCE, .source = source},
			       error);
}

static int add_event(struct capture *capture, struct plan *plan, const struct header_event *event,
		     struct error *error)
{
	const struct perf_event_attr *attr = &event->attr;
	const struct header_tracepoint *tracepoint = header_tracepoint(plan->header, attr);
	CLEANUP(buffer_deinit) struct buffer format = {0};
	if (tracepoint)
		TRY(safe_format_restate(tracepoint->format, &format));
	struct capture_event description = {attr, role_of(plan, event), plan->sources,
					    tracepoint ? buffer_text(&format) : NULL};
	uint32_t number;
	TRY(capture_add_event(capture, &description, &number, error));
	plan->has_wakers |=
		description.role == CAPTURE_WAKINGS || description.role == CAPTURE_ALL_WAKINGS;
	if (description.role == CAPTURE_SUBSAMPLED)
		capture_set_subsampling(capture, true, 0);
	/* With `{a,b}:S`, perf takes the period away from all but the leader. */
	if (!attr->sample_period && description.role == CAPTURE_TRACKING &&
	    plan->leader != NO_SOURCE)
		return declare_source(capture, plan, event, SOURCE_MEMBER, error);
	plan->leader = NO_SOURCE;
	if (description.role != CAPTURE_SAMPLES)
		return 0;
	if (attr->sample_type & PERF_SAMPLE_READ && attr->read_format & PERF_FORMAT_GROUP)
		plan->leader = plan->sources;
	return declare_source(capture, plan, event, SOURCE_SAMPLED, error);
}

static int describe_stacks(struct capture *capture, const struct perf_header *header,
			   struct error *error)
{
	uint32_t copy = 0;
	bool has_chains = false;
	vector_for_each(event, &header->events) {
		const struct perf_event_attr *attr = &event->attr;
		if (attr->sample_type & PERF_SAMPLE_STACK_USER)
			copy = MAX(copy, attr->sample_stack_user);
		has_chains |= (attr->sample_type & PERF_SAMPLE_CALLCHAIN) != 0;
		if (attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK)
			TRY(capture_note(
				capture,
				"Stacks from the CPU's branch records are not read; record with: perf record --call-graph dwarf",
				error));
	}
	const char *note = NULL;
	if (!copy && !has_chains)
		note = "perf recorded no callers, so each stack is one frame; record with: perf record --call-graph dwarf";
	else if (describe_machine(header) == EM_NONE)
		note = "The perf.data is from a CPU type that flamerec cannot unwind; for its stacks, use: perf script | flamerec report -";
	if (note)
		TRY(capture_note(capture, note, error));
	char dwarf[32];
	(void)snprintf(dwarf, sizeof(dwarf), "dwarf,%u", copy);
	const char *other = has_chains ? "fp" : "none";
	return capture_info(capture, INFO_CALL_GRAPH, copy ? dwarf : other, error);
}

static int describe_waits(struct capture *capture, const struct plan *plan, struct error *error)
{
	if (plan->switches && !plan->has_waits)
		TRY(capture_note(
			capture,
			"Nothing in the perf.data ends a wait, so its switches are only counted; to time waits, record with: perf record -g -e sched:sched_switch --switch-events",
			error));
	const char *sched = plan->switches ? "stacks" : "switches";
	TRY(capture_info(capture, INFO_SCHED, plan->has_waits ? sched : "off", error));
	const char *wakers = plan->header->whole_cpus ? "all" : "target";
	return capture_info(capture, INFO_WAKERS, plan->has_wakers ? wakers : "off", error);
}

int describe_events(struct capture *capture, const struct perf_header *header, struct error *error)
{
	struct plan plan = {.header = header, .leader = NO_SOURCE};
	plan_waits(&plan);
	vector_for_each(event, &header->events)
		TRY(add_event(capture, &plan, event, error));
	TRY(describe_stacks(capture, header, error));
	return describe_waits(capture, &plan, error);
}
