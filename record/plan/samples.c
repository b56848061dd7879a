#include "record/plan/samples.h"

#include "base/units.h"
#include "record/procfs.h"
#include "unwind/registers.h"

enum {
	CLOCK_PERIOD_MIN = 10000 /* ns; the kernel's timers go no faster */
};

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

static uint64_t max_sample_rate(void)
{
	long setting = procfs_setting("perf_event_max_sample_rate", 100000);
	return (uint64_t)MAX(setting, 1);
}

static int note_rate_limit(struct plan *plan)
{
	return notes_add(
		&plan->notes,
		"sampling at only %llu Hz, the value of kernel.perf_event_max_sample_rate; raise it with sysctl",
		(unsigned long long)max_sample_rate());
}

/*
 * The kernel would turn a clock's frequency into a period too. Doing that here means that we know
 * the period exactly.
 */
static int fix_clock_period(struct plan *plan, struct event_source *source)
{
	uint64_t allowed = NS_PER_S / max_sample_rate();
	uint64_t shortest = MAX(allowed, CLOCK_PERIOD_MIN);
	if (source->frequency)
		source->period = NS_PER_S / source->frequency;
	if (source->period >= shortest)
		return 0;
	source->period = shortest;
	if (source->frequency)
		source->frequency = NS_PER_S / shortest;
	if (allowed <= CLOCK_PERIOD_MIN)
		return notes_add(&plan->notes,
				 "sampling at 100,000 Hz, the most that the kernel's clocks give");
	return note_rate_limit(plan);
}

static int choose_rate(struct plan *plan, const struct options *options,
		       const struct listed_event *listed, struct event_source *source)
{
	bool own_rate = listed->period || listed->frequency;
	source->period = own_rate ? listed->period : options->period;
	source->frequency = source->period ? 0 : own_rate ? listed->frequency : options->frequency;
	if (source->unit == UNIT_NANOSECONDS)
		return fix_clock_period(plan, source);
	/* As in perf, every hit of a tracepoint is taken unless a rate is asked for. */
	if (listed->codes.items[0].type == PERF_TYPE_TRACEPOINT && !own_rate && !options->period &&
	    !options->frequency_given) {
		source->frequency = 0;
		source->period = 1;
	}
	if (source->frequency <= max_sample_rate())
		return 0;
	source->frequency = max_sample_rate();
	return note_rate_limit(plan);
}

static int refuse_event(const struct plan *plan, const struct listed_event *listed, int result,
			struct error *error)
{
	if (result == -ENOMEM)
		return error_no_memory(error);
	if (permission_denied(result) && !listed->unreachable)
		return permission_refuse(&plan->facts,
					 listed_event_needs_kernel(listed) ? NEED_KERNEL
									   : NEED_OWN_TASKS,
					 result, listed->name, error);
	if (listed->unreachable)
		return error_set(error, -result,
				 "cannot sample %s: tracefs cannot be read (%s); use sudo",
				 listed->name, strerror(-result));
	if (result == -ENOENT)
		return error_set(
			error, ENOENT,
			"cannot sample %s: this machine has no counter for it; leave out -e to sample cpu-clock, or see 'flamerec record --list-events'",
			listed->name);
	if (listed->precise && !listed->most_precise)
		return error_set(
			error, -result,
			"cannot sample %s (%s); the PMU may not be that precise, and :P takes the best that it has",
			listed->name, strerror(-result));
	return error_set(error, -result, "cannot sample %s (%s); --count %s may still count it",
			 listed->name, strerror(-result), listed->name);
}

static int add_source(struct plan *plan, const struct options *options,
		      const struct listed_event *listed, uint32_t leader, struct error *error)
{
	if (listed->unreachable)
		return refuse_event(plan, listed, listed->unreachable, error);
	if (listed->uncore)
		return error_set(error, EINVAL,
				 "%s belongs to no task, so it has no stacks; use --count",
				 listed->name);
	if (!plan->kernel && listed_event_needs_kernel(listed))
		return refuse_event(plan, listed, -EACCES, error);
	struct event_source source = listed_event_source(listed);
	source.id = (uint32_t)plan->sources.count;
	source.leader = leader;
	source.use = leader == source.id ? SOURCE_SAMPLED : SOURCE_MEMBER;
	source.flags |= plan->kernel ? 0 : SOURCE_NO_KERNEL;
	if (source.use == SOURCE_SAMPLED)
		TRY(choose_rate(plan, options, listed, &source));
	return vector_append(&plan->sources, source);
}

static void set_rate(struct perf_event_attr *attr, const struct event_source *source)
{
	attr->freq = !source->period;
	attr->sample_period = source->period ? source->period : source->frequency;
	attr->exclude_idle = source->unit == UNIT_NANOSECONDS;
	/*
	 * With PERF_SAMPLE_PERIOD, a software event is sampled at every hit, whatever its period.
	 * So it is asked for only with a frequency or a period of 1, where a sample's weight
	 * varies.
	 */
	if (source->period <= 1)
		attr->sample_type |= PERF_SAMPLE_PERIOD;
}

/* Gives 0 if the kernel accepts the event, which for :P may be at a lower precision. */
static int try_precision(struct plan *plan, const struct listed_event *listed,
			 struct perf_event_attr *attr)
{
	/* Only this field has the precise address. The call chain starts at the interrupt. */
	if (attr->precise_ip)
		attr->sample_type |= PERF_SAMPLE_IP;
	int result = probes_try(&plan->probes, attr);
	while (result && listed->most_precise && attr->precise_ip) {
		attr->precise_ip--;
		result = probes_try(&plan->probes, attr);
	}
	return result;
}

static int add_event(struct plan *plan, const struct options *options,
		     const struct listed_event *listed, const struct pmu *pmu, uint32_t source,
		     struct error *error)
{
	struct planned_event event = plan_heavy_event(plan, options, CAPTURE_SAMPLES);
	struct perf_event_attr *attr = &event.attr;
	event.name = listed->name;
	event.source = source;
	event.cpus = pmu ? &pmu->cpus : NULL;
	event.is_member = plan->sources.items[source].use == SOURCE_MEMBER;
	if (event.is_member) {
		*attr = plan->common;
		attr->disabled = attr->enable_on_exec = 0;
		attr->read_format = 0;
	} else {
		set_rate(attr, &plan->sources.items[source]);
	}
	if (!listed_event_encode(listed, pmu, attr))
		return error_set(
			error, EINVAL,
			"%s is not on every core type that its group is; sample it on its own",
			listed->name);
	attr->exclude_kernel |= !plan->kernel;
	attr->exclude_hv |= !plan->kernel;
	/* A PMU refuses precision for an event that takes no samples. */
	if (event.is_member)
		attr->precise_ip = 0;
	int result = try_precision(plan, listed, attr);
	return result ? refuse_event(plan, listed, result, error)
		      : vector_append(&plan->events, event);
}

static void read_group_in_samples(struct perf_event_attr *attr)
{
	attr->sample_type |= PERF_SAMPLE_READ;
	attr->read_format |= PERF_FORMAT_GROUP;
}

/* Plans `count` events from `first` on, of which all but the first are read with its samples. */
static int add_group(struct plan *plan, const struct options *options, size_t first, size_t count,
		     struct error *error)
{
	const struct event_list *list = &options->sampled;
	const struct listed_event *listed = &list->events.items[first];
	uint32_t leader = (uint32_t)plan->sources.count;
	for (size_t i = 0; i < count; i++)
		TRY(add_source(plan, options, &listed[i], leader, error));
	vector_for_each(code, &listed->codes) {
		const struct pmu *pmu = code->pmu;
		/* A software leader goes wherever its members do. */
		bool follows = !pmu && count > 1;
		for (size_t n = 0; follows ? event_list_group_pmu(list, first, n, &pmu) : n == 0;
		     n++) {
			for (uint32_t i = 0; i < count; i++)
				TRY(add_event(plan, options, &listed[i], pmu, leader + i, error));
			if (count > 1)
				read_group_in_samples(
					&plan->events.items[plan->events.count - count].attr);
		}
	}
	return 0;
}

/* Whether a sample can carry its group's counts. Inherited events can since Linux 6.12. */
static bool can_read_groups(struct plan *plan)
{
	struct perf_event_attr attr = plan->common;
	read_group_in_samples(&attr);
	return probes_try(&plan->probes, &attr) == 0;
}

int plan_samples(struct plan *plan, const struct options *options, struct error *error)
{
	const struct event_list *list = &options->sampled;
	for (size_t first = 0, end; first < list->events.count; first = end) {
		end = event_list_group_end(list, first);
		if (end - first == 1 || can_read_groups(plan)) {
			TRY(add_group(plan, options, first, end - first, error));
			continue;
		}
		TRY(notes_add(
			&plan->notes,
			"sampling each event of the group of %s on its own, since this kernel cannot read a group in a task's samples (Linux 6.12 can, as can -a and -G)",
			list->events.items[first].name));
		for (size_t i = first; i < end; i++)
			TRY(add_group(plan, options, i, 1, error));
	}
	return 0;
}
