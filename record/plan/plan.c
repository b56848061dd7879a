#include "record/plan/plan.h"

#include <sched.h>
#include <stdarg.h>

#include "base/units.h"
#include "record/events/perf_call.h"
#include "record/events/tracefs.h"
#include "record/procfs.h"
#include "record/waits/waits.h"
#include "unwind/registers.h"

enum {
	COPIES_IN_A_RING = 32, /* so that a late recorder loses nothing */
	COPIES_IN_A_RING_MIN = 2,
};

int plan_add_note(struct plan *plan, const char *format, ...)
{
	char text[1536];
	va_list arguments;
	va_start(arguments, format);
	(void)vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	const char *note = string_pool_copy(&plan->strings, text);
	return note ? vector_append(&plan->notes, note) : -ENOMEM;
}

int plan_probe(struct plan *plan, const struct perf_event_attr *attr)
{
	AUTO_CLOSE int fd = perf_call_open(attr, 0, -1, 0);
	if (fd < 0 || attr->type != PERF_TYPE_TRACEPOINT)
		return MIN(fd, 0);
	TRY(vector_append(&plan->probes, fd));
	take_fd(&fd);
	return 0;
}

static int probe_machine(void)
{
	struct perf_event_attr attr = perf_call_dummy();
	AUTO_CLOSE int fd = perf_call_open(&attr, -1, MAX(sched_getcpu(), 0), 0);
	return MIN(fd, 0);
}

int plan_refuse(const struct plan *plan, enum permission_wish wish, int result, const char *what,
		struct error *error)
{
	result = permission_explain(&plan->facts, wish, -result, error);
	error_prefix(error, "cannot record%s%s", *what ? " " : "", what);
	return result;
}

static int probe_basics(struct plan *plan, const struct options *options, struct error *error)
{
	struct perf_event_attr attr = perf_call_dummy();
	int result = options_follow_tasks(options) ? 0 : probe_machine();
	if (result)
		return plan_refuse(plan, WISH_MACHINE, result,
				   options->cgroup ? "a cgroup" : "the whole machine", error);
	result = plan_probe(plan, &attr);
	if (result)
		return plan_refuse(plan, WISH_OWN_TASKS, result, "", error);
	attr.read_format = PERF_CALL_FORMAT_LOST;
	if (plan_probe(plan, &attr))
		attr.read_format = 0;
	plan->common = attr;
	plan->common.inherit = options_follow_tasks(options);
	plan->common.enable_on_exec = options->target == TARGET_COMMAND;

	attr.exclude_kernel = 0;
	result = plan_probe(plan, &attr);
	plan->kernel = !result;
	if (plan->kernel)
		return 0;
	struct error why;
	(void)permission_explain(&plan->facts, WISH_KERNEL, -result, &why);
	return plan_add_note(plan, "recording without kernel stacks%s: %s",
			     !options->sched ? ""
			     : options->wakers == WAKERS_OFF
				     ? " or the stacks of short waits"
				     : ", wakers or the stacks of short waits",
			     why.message);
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
	if (plan_probe(plan, attr))
		attr->build_id = 0;
	event.scope = SCOPE_SIBLINGS;
	if (options->target == TARGET_THREADS)
		TRY(vector_append(&plan->events, event));

	/* A mapping made on any CPU may be needed for a sample on a selected one. */
	attr->comm = attr->comm_exec = attr->task = 1;
	event.scope = SCOPE_ELSEWHERE;
	if (options->cpu_text)
		TRY(vector_append(&plan->events, event));

	attr->context_switch = options->sched;
	event.scope = SCOPE_TARGET;
	return vector_append(&plan->events, event);
}

/* Not for -p and -t, where it would cost a descriptor for every thread and CPU. */
static int plan_doorbell(struct plan *plan, const struct options *options)
{
	struct planned_event event = {
		.attr = plan->common,
		.name = "dummy",
		.ring = RING_BELL,
		.scope = SCOPE_TARGET_ANYWHERE,
		.number = PERF_ANY_EVENT,
	};
	event.attr.mmap = 1;
	return options->ids.count ? 0 : vector_append(&plan->events, event);
}

struct planned_event plan_heavy_event(const struct plan *plan, const struct options *options,
				      enum capture_role role)
{
	struct planned_event event = {
		.attr = plan->common,
		.role = role,
		.ring = RING_HEAVY,
		.scope = SCOPE_TARGET,
	};
	struct perf_event_attr *attr = &event.attr;
	attr->sample_period = 1;
	attr->exclude_kernel = !plan->kernel;
	attr->sample_type |= PERF_SAMPLE_IDENTIFIER;
	if (options->call_graph == CALL_GRAPH_NONE) {
		attr->sample_type |= PERF_SAMPLE_IP;
		return event;
	}
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr->exclude_callchain_kernel = !plan->kernel;
	if (plan->stack_copy) {
		attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr->sample_regs_user = unwind_perf_mask(UNWIND_HOST_MACHINE);
		attr->sample_stack_user = plan->stack_copy;
	}
	return event;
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
	return event->format ? plan_probe(plan, &event->attr) : -ENOMEM;
}

static const char *tracepoint_mend(int result)
{
	return permission_denied(result) ? "use sudo, or give the container CAP_SYS_ADMIN"
					 : "it needs a kernel with CONFIG_EVENT_TRACING";
}

static int plan_switches(struct plan *plan, const struct options *options, int tracefs)
{
	struct planned_event event = plan_heavy_event(plan, options, CAPTURE_SWITCHES);
	int result = use_tracepoint(plan, tracefs, "sched/sched_switch", &event);
	if (result == -ENOMEM)
		return result;
	if (result) {
		event = plan_heavy_event(plan, options, CAPTURE_SWITCHES);
		event.name = "context-switches";
		event.attr.config = PERF_COUNT_SW_CONTEXT_SWITCHES;
		TRY(plan_add_note(
			plan,
			"waits show as [blocked], since sched:sched_switch is out of reach (%s); %s",
			strerror(-result), tracepoint_mend(result)));
	}
	plan->switch_stacks = true;
	return vector_append(&plan->events, event);
}

static int plan_wakings(struct plan *plan, const struct options *options, int tracefs)
{
	struct planned_event event = plan_heavy_event(plan, options, CAPTURE_WAKINGS);
	int result = use_tracepoint(plan, tracefs, "sched/sched_waking", &event);
	if (result == -ENOMEM)
		return result;
	if (result)
		return plan_add_note(plan,
				     "no wakers, since sched:sched_waking is out of reach (%s); %s",
				     strerror(-result), tracepoint_mend(result));
	plan->wakers = WAKERS_TARGET;
	if (options->wakers == WAKERS_TARGET && options->target != TARGET_SYSTEM)
		return vector_append(&plan->events, event);

	result = probe_machine();
	if (result) {
		struct error why;
		(void)permission_explain(&plan->facts, WISH_MACHINE, -result, &why);
		TRY(plan_add_note(plan, "recording only the wakers inside the target: %s",
				  why.message));
	} else {
		plan->wakers = WAKERS_ALL;
		event.role = CAPTURE_ALL_WAKINGS;
		event.scope = SCOPE_MACHINE;
		event.attr.inherit = event.attr.enable_on_exec = 0;
	}
	return vector_append(&plan->events, event);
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
	TRY(plan_doorbell(plan, options));
	TRY(plan_samples(plan, options, error));
	if (!options->sched || !plan->kernel)
		return 0;
	AUTO_CLOSE int tracefs = tracefs_open();
	TRY(plan_switches(plan, options, tracefs));
	return options->wakers == WAKERS_OFF ? 0 : plan_wakings(plan, options, tracefs);
}

static int fit_stack_copy(struct plan *plan, const struct options *options, uint64_t heavy_ring)
{
	uint64_t fits =
		heavy_ring / (options->stack_copy ? COPIES_IN_A_RING_MIN : COPIES_IN_A_RING);
	if (plan->stack_copy <= fits)
		return 0;
	plan->stack_copy = (uint32_t)fits;
	return plan_add_note(
		plan, "stacks deeper than %s may be truncated, since a ring is only %s; %s",
		units_size(fits).text, units_size(heavy_ring).text,
		heavy_ring == options->ring_size ? "raise -m" : "use sudo, or raise 'ulimit -l'");
}

static int add_twin(struct plan *plan, size_t index)
{
	struct planned_event twin = plan->events.items[index];
	waits_make_twin(&twin.attr, &twin.role);
	twin.attr.enable_on_exec = 0;
	twin.is_twin = true;
	TRY(vector_append(&plan->events, twin));
	struct planned_event *place = &plan->events.items[index + 1];
	memmove(place + 1, place, (plan->events.count - index - 2) * sizeof(twin));
	*place = twin;
	return 0;
}

int plan_fit(struct plan *plan, const struct options *options, uint64_t heavy_ring,
	     struct error *error)
{
	int result = fit_stack_copy(plan, options, heavy_ring);
	for (size_t i = 0; !result && i < plan->events.count; i++) {
		struct planned_event *event = &plan->events.items[i];
		if (event->attr.sample_stack_user)
			event->attr.sample_stack_user = plan->stack_copy;
		if (event->ring == RING_HEAVY && event->role != CAPTURE_SAMPLES)
			result = add_twin(plan, i++);
	}
	return result ? error_no_memory(error) : 0;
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
		if (event->ring != RING_BELL && !event->is_member)
			TRY(capture_add_event(capture, &description, &event->number, error));
	}
	vector_for_each(source, &plan->sources)
		TRY(capture_declare(
			capture, &(struct event){.type = EVENT_SOURCE, .source = *source}, error));
	return 0;
}

void plan_close_probes(struct plan *plan)
{
	vector_for_each(fd, &plan->probes)
		close(*fd);
	vector_deinit(&plan->probes);
}

void plan_deinit(struct plan *plan)
{
	plan_close_probes(plan);
	vector_deinit(&plan->events);
	vector_deinit(&plan->sources);
	vector_deinit(&plan->notes);
	string_pool_deinit(&plan->strings);
}
