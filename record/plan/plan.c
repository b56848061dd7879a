#include "record/plan/plan.h"

#include <sched.h>

#include "base/units.h"
#include "record/events/tracefs.h"
#include "record/fds/calls.h"
#include "record/plan/samples.h"
#include "record/procfs.h"
#include "record/waits/storm.h"
#include "unwind/registers.h"

enum {
	COPIES_IN_A_RING = 32, /* by default; enough that a late recorder loses nothing */
	COPIES_IN_A_RING_MIN = 2,
};

static int probe_machine(void)
{
	struct perf_event_attr attr = perf_call_dummy();
	AUTO_CLOSE int fd = perf_call_open(&attr, -1, MAX(sched_getcpu(), 0), -1, 0);
	return MIN(fd, 0);
}

static int probe_basics(struct plan *plan, const struct options *options, struct error *error)
{
	struct perf_event_attr attr = perf_call_dummy();
	int result = options_follow_tasks(options) ? 0 : probe_machine();
	if (result)
		return permission_refuse(
			&plan->facts, NEED_MACHINE, result,
			options->target == TARGET_SYSTEM ? "the whole machine" : "a cgroup", error);
	result = probes_try(&plan->probes, &attr);
	if (result)
		return permission_refuse(&plan->facts, NEED_OWN_TASKS, result, "", error);
	attr.read_format = PERF_CALL_FORMAT_LOST;
	if (probes_try(&plan->probes, &attr))
		attr.read_format = 0;
	plan->common = attr;
	plan->common.inherit = options_follow_tasks(options);
	plan->common.enable_on_exec = options->target == TARGET_COMMAND && !options->own_cgroup;

	attr.exclude_kernel = 0;
	result = probes_try(&plan->probes, &attr);
	plan->kernel = !result;
	if (plan->kernel)
		return 0;
	return notes_add(&plan->notes, "recording without kernel stacks%s: %s",
			 options->no_sched		 ? ""
			 : options->wakers == WAKERS_OFF ? " or the stacks of short waits"
							 : ", wakers or the stacks of short waits",
			 permission_reason(&plan->facts, NEED_KERNEL, result).message);
}

static int plan_tracking(struct plan *plan, const struct options *options)
{
	struct planned_event event = {
		.attr = plan->common,
		.name = "dummy",
		.role = CAPTURE_TRACKING,
		.ring = RING_LIGHT,
	};
	struct perf_event_attr *attr = &event.attr;
	if (options->target != TARGET_COMMAND)
		attr->sample_type |= PERF_SAMPLE_IDENTIFIER;
	attr->mmap = attr->mmap2 = attr->build_id = 1;
	if (probes_try(&plan->probes, attr))
		attr->build_id = 0;
	event.scope = SCOPE_SIBLINGS;
	if (options->target == TARGET_THREADS)
		TRY(vector_append(&plan->events, event));

	/* A mapping made on any CPU may be needed for a sample on a selected one. */
	attr->comm = attr->comm_exec = attr->task = 1;
	event.scope = SCOPE_ELSEWHERE;
	if (options->cpu_text)
		TRY(vector_append(&plan->events, event));

	attr->context_switch = !options->no_sched;
	event.scope = SCOPE_TARGET;
	return vector_append(&plan->events, event);
}

/*
 * The event that wakes us at each new mapping, and so at each exec. Unless --argv needs it, it can
 * be shed, and is left out for -p and -t, where it costs a descriptor for every thread and CPU.
 */
static int plan_wakeup(struct plan *plan, const struct options *options)
{
	struct planned_event event = {
		.attr = plan->common,
		.name = "dummy",
		.ring = RING_WAKEUP,
		.scope = SCOPE_TARGET_ANYWHERE,
		.shed = plan->common.inherit && !options->argv ? SHED_CLOSES : SHED_KEEPS,
		.number = PERF_ANY_EVENT,
	};
	event.attr.mmap = 1;
	return options->ids.count && !options->argv ? 0 : vector_append(&plan->events, event);
}

/* The event that wakes us at each switch. With -a, our own switches would keep us awake. */
static int plan_switch_wakeup(struct plan *plan, const struct options *options)
{
	struct planned_event event = {
		.attr = plan->common,
		.name = "dummy",
		.ring = RING_WAKEUP,
		.scope = SCOPE_TARGET,
		.pause = PAUSE_SWITCH_WAKEUPS,
		.number = PERF_ANY_EVENT,
	};
	event.attr.context_switch = 1;
	return options->fds && options->target != TARGET_SYSTEM
		       ? vector_append(&plan->events, event)
		       : 0;
}

/* `tracefs` may be the negative errno of opening it. */
static int use_tracepoint(struct plan *plan, int tracefs, const char *path,
			  struct planned_event *event)
{
	TRY(tracefs);
	CLEANUP(buffer_deinit) struct buffer format = {0};
	uint64_t id;
	TRY(tracefs_read_event(tracefs, path, &id, &format));
	event->name = path;
	event->attr.type = PERF_TYPE_TRACEPOINT;
	event->attr.config = id;
	event->attr.sample_type |= PERF_SAMPLE_RAW;
	event->format = string_pool_copy(&plan->strings, buffer_text(&format));
	return event->format ? probes_try(&plan->probes, &event->attr) : -ENOMEM;
}

static const char *tracepoint_advice(int result)
{
	return permission_denied(result) ? "use sudo, or give the container CAP_SYS_ADMIN"
					 : "it needs a kernel with CONFIG_EVENT_TRACING";
}

/* Turns an event for sched_switch into the software event that fires at the same switches. */
static void use_software_event(struct planned_event *event)
{
	event->name = "context-switches";
	event->attr.type = PERF_TYPE_SOFTWARE;
	event->attr.config = PERF_COUNT_SW_CONTEXT_SWITCHES;
	event->attr.sample_type &= ~(uint64_t)PERF_SAMPLE_RAW;
	event->format = NULL;
}

static bool can_use_software_event(const struct plan *plan, const struct options *options)
{
	/*
	 * When two software events sample one switch, some kernels from 6.3 on give the second
	 * sample the id and the sizes of the first. So ours must not meet one that the user asked
	 * for.
	 */
	vector_for_each(event, &plan->events)
		if (event->attr.type == PERF_TYPE_SOFTWARE &&
		    event->attr.config == PERF_COUNT_SW_CONTEXT_SWITCHES && !event->is_member)
			return false;
	/* In a PID namespace, only the tracepoint tells which thread a waking is about. */
	return options->call_graph != CALL_GRAPH_NONE &&
	       (options->wakers == WAKERS_OFF || !procfs_in_pid_namespace());
}

static void start_disabled(struct planned_event *event)
{
	event->attr.disabled = 1;
	event->attr.enable_on_exec = 0;
}

/*
 * The tracepoint gives the kind of each wait, which the software event leaves to be inferred from
 * the kernel's call chain. But the tracepoint costs ten times as much to inherit. So it comes
 * first, and the software event stands by.
 */
static int plan_switches(struct plan *plan, const struct options *options, int tracefs)
{
	struct planned_event event = plan_heavy_event(plan, options, CAPTURE_SWITCHES);
	int result = use_tracepoint(plan, tracefs, "sched/sched_switch", &event);
	if (result == -ENOMEM)
		return result;
	plan->switch_stacks = true;
	plan->software_switches = can_use_software_event(plan, options);
	if (result) {
		use_software_event(&event);
		TRY(notes_add(
			&plan->notes,
			"%s waits show as [blocked], since sched:sched_switch is out of reach (%s); %s",
			options->call_graph == CALL_GRAPH_NONE ? "all" : "some", strerror(-result),
			tracepoint_advice(result)));
	} else if (plan->software_switches && plan->common.inherit) {
		event.shed = SHED_CLOSES;
		TRY(vector_append(&plan->events, event));
		use_software_event(&event);
		start_disabled(&event);
		event.shed = SHED_STARTS;
	}
	return vector_append(&plan->events, event);
}

static int plan_wakings(struct plan *plan, const struct options *options, int tracefs)
{
	struct planned_event event = plan_heavy_event(plan, options, CAPTURE_WAKINGS);
	int result = use_tracepoint(plan, tracefs, "sched/sched_waking", &event);
	if (result == -ENOMEM)
		return result;
	if (result)
		return notes_add(&plan->notes,
				 "no wakers, since sched:sched_waking is out of reach (%s); %s",
				 strerror(-result), tracepoint_advice(result));
	plan->wakers = WAKERS_TARGET;
	if (options->wakers == WAKERS_TARGET && options->target != TARGET_SYSTEM)
		return vector_append(&plan->events, event);

	result = probe_machine();
	if (result) {
		TRY(notes_add(&plan->notes, "recording only the wakers inside the target: %s",
			      permission_reason(&plan->facts, NEED_MACHINE, result).message));
	} else {
		plan->wakers = WAKERS_ALL;
		event.role = CAPTURE_ALL_WAKINGS;
		event.scope = SCOPE_MACHINE;
		event.attr.inherit = event.attr.enable_on_exec = 0;
	}
	return vector_append(&plan->events, event);
}

static int plan_calls(struct plan *plan, int tracefs)
{
	CLEANUP(buffer_deinit) struct buffer filter = {0};
	fd_calls_add_filter(&filter);
	struct planned_event exits = {
		.attr = plan->common,
		.role = CAPTURE_CALL_EXITS,
		.ring = RING_HEAVY,
		.scope = SCOPE_TARGET_ANYWHERE,
		.filter = string_pool_copy(&plan->strings, buffer_text(&filter)),
		.pause = PAUSE_CALLS,
	};
	if (!exits.filter || filter.failed)
		return -ENOMEM;
	exits.attr.sample_period = 1;
	exits.attr.exclude_kernel = 0;
	exits.attr.sample_type |= PERF_SAMPLE_IDENTIFIER;
	struct planned_event entries = exits;
	entries.role = CAPTURE_CALL_ENTRIES;
	/* Any one register brings the word that says whether the program is a 64-bit one. */
	entries.attr.sample_type |= PERF_SAMPLE_REGS_USER;
	entries.attr.sample_regs_user = 1;
	int result = use_tracepoint(plan, tracefs, "raw_syscalls/sys_enter", &entries)
			     ?: use_tracepoint(plan, tracefs, "raw_syscalls/sys_exit", &exits);
	if (result == -ENOMEM)
		return result;
	if (result)
		return notes_add(
			&plan->notes,
			"--fds names fewer waits, since raw_syscalls:sys_enter is out of reach (%s); %s",
			strerror(-result), tracepoint_advice(result));
	TRY(vector_append(&plan->events, entries));
	return vector_append(&plan->events, exits);
}

int plan_make(struct plan *plan, const struct options *options, struct error *error)
{
	*plan = (struct plan){.facts = permission_read_facts()};
	if (options->call_graph == CALL_GRAPH_DWARF && !unwind_perf_mask(UNWIND_HOST_MACHINE))
		return error_set(error, ENOTSUP,
				 "cannot unwind stacks on this CPU type; use --call-graph fp");
	if (options->call_graph == CALL_GRAPH_DWARF)
		plan->stack_copy =
			options->stack_copy ? options->stack_copy : OPTIONS_STACK_COPY_MAX;
	TRY(probe_basics(plan, options, error));
	TRY(plan_tracking(plan, options));
	TRY(plan_wakeup(plan, options));
	TRY(plan_switch_wakeup(plan, options));
	TRY(plan_samples(plan, options, error));
	if (options->no_sched || !plan->kernel)
		return 0;
	AUTO_CLOSE int tracefs = tracefs_open();
	TRY(plan_switches(plan, options, tracefs));
	/* With -t, another thread could replace a descriptor with no record. */
	if (options->fds && options->target != TARGET_THREADS)
		TRY(plan_calls(plan, tracefs));
	return options->wakers == WAKERS_OFF ? 0 : plan_wakings(plan, options, tracefs);
}

static int fit_stack_copy(struct plan *plan, const struct options *options, uint64_t heavy_ring)
{
	uint64_t fits =
		heavy_ring / (options->stack_copy ? COPIES_IN_A_RING_MIN : COPIES_IN_A_RING);
	if (plan->stack_copy <= fits)
		return 0;
	plan->stack_copy = (uint32_t)fits;
	return notes_add(
		&plan->notes, "stacks deeper than %s may be truncated, since a ring is only %s; %s",
		units_size(fits).text, units_size(heavy_ring).text,
		heavy_ring == options->ring_size ? "raise -m" : "use sudo, or raise 'ulimit -l'");
}

static struct planned_event storm_event_for(struct planned_event event)
{
	start_disabled(&event);
	event.storm = STORM_STARTS;
	event.shed = SHED_KEEPS;
	return event;
}

static struct planned_event subsample_of(struct planned_event full)
{
	struct planned_event event = storm_event_for(full);
	event.attr.sample_period = STORM_PERIOD;
	return event;
}

static struct planned_event without_stacks(struct planned_event full)
{
	struct planned_event event = storm_event_for(full);
	event.attr.sample_type &=
		~(uint64_t)(PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
	event.attr.sample_regs_user = 0;
	event.attr.sample_stack_user = 0;
	return event;
}

/* Adds the cheaper events that replace `full` during a storm. */
static int add_storm_events(struct plan *plan, struct planned_event full)
{
	struct planned_event subsample = subsample_of(full);
	if (full.role == CAPTURE_SWITCHES) {
		subsample.role = CAPTURE_SUBSAMPLED;
		if (plan->software_switches)
			use_software_event(&subsample);
		return full.shed == SHED_STARTS ? 0 : vector_append(&plan->events, subsample);
	}
	/*
	 * In a storm every waking is still seen, since any may end a long wait. Of the events on
	 * one tracepoint, the kernel serves the newest first. So the subsample is opened last, and
	 * a waking in it is reported with its stack before it is reported without.
	 */
	TRY(vector_append(&plan->events, without_stacks(full)));
	return vector_append(&plan->events, subsample);
}

int plan_fit(struct plan *plan, const struct options *options, uint64_t heavy_ring,
	     struct error *error)
{
	int result = fit_stack_copy(plan, options, heavy_ring);
	for (size_t i = 0, count = plan->events.count; !result && i < count; i++) {
		struct planned_event *event = &plan->events.items[i];
		if (event->attr.sample_stack_user)
			event->attr.sample_stack_user = plan->stack_copy;
		if (event->ring != RING_HEAVY || event->role == CAPTURE_SAMPLES ||
		    event->pause != PAUSE_NEVER || options->call_graph == CALL_GRAPH_NONE)
			continue;
		event->storm = STORM_PAUSES;
		result = add_storm_events(plan, *event);
	}
	return result ? error_no_memory(error) : 0;
}

bool plan_reacts_to_storms(const struct plan *plan)
{
	vector_for_each(event, &plan->events)
		if (event->storm != STORM_KEEPS)
			return true;
	return false;
}

bool plan_can_pause(const struct plan *plan, enum pause_part part)
{
	vector_for_each(event, &plan->events)
		if (event->pause == part)
			return true;
	return false;
}

int plan_declare(struct plan *plan, struct capture *capture, struct error *error)
{
	vector_for_each(event, &plan->events) {
		struct capture_event description = {
			.attr = &event->attr,
			.role = event->role,
			.source = event->source,
			.format = event->format,
		};
		if (event->ring != RING_WAKEUP && !event->is_member)
			TRY(capture_add_event(capture, &description, &event->number, error));
	}
	vector_for_each(source, &plan->sources)
		TRY(capture_declare(
			capture, &(struct event){.type = EVENT_SOURCE, .source = *source}, error));
	return 0;
}

void plan_deinit(struct plan *plan)
{
	probes_close(&plan->probes);
	vector_deinit(&plan->events);
	vector_deinit(&plan->sources);
	notes_deinit(&plan->notes);
	string_pool_deinit(&plan->strings);
}
