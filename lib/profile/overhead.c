#include "profile/overhead.h"

#include "event/info.h"
#include "lib/profile/remedies.h"
#include "profile/roles.h"
#include "profile/running.h"

/* What a kernel function, or a stack, is doing. It continues enum overhead_cause. */
enum activity {
	ACTIVITY_OTHER = OVERHEAD_CAUSE_COUNT,
	ACTIVITY_SWITCHING,
	ACTIVITY_INTERRUPT,
	ACTIVITY_USING_PERF, /* a system call on a perf event of the target's own */
	ACTIVITY_COUNT,
};

/*
 * The first prefix that matches counts. Compilers add suffixes such as ".isra.0", and inline
 * different functions in different kernels, so some ways into the perf code are listed at two
 * depths.
 */
static const struct {
	const char *prefix;
	int activity;
} known_functions[] = {
	{"perf_event_init_task", OVERHEAD_INHERITANCE},
	{"inherit_task_group", OVERHEAD_INHERITANCE},
	{"inherit_event", OVERHEAD_INHERITANCE},
	{"perf_event_exit_task", OVERHEAD_INHERITANCE},
	{"perf_event_exit_event", OVERHEAD_INHERITANCE},
	{"free_event_rcu", OVERHEAD_INHERITANCE},
	{"perf_event_mmap", OVERHEAD_TRACKING},
	{"perf_event_fork", OVERHEAD_TRACKING},
	{"perf_event_comm", OVERHEAD_TRACKING},
	{"perf_event_exec", OVERHEAD_TRACKING},
	{"perf_event_task_output", OVERHEAD_TRACKING},
	{"__perf_event_task_sched_", OVERHEAD_SWITCHES},
	{"perf_event_context_sched_", OVERHEAD_SWITCHES},
	{"perf_event_switch", OVERHEAD_SWITCHES},
	{"perf_trace_sched_switch", OVERHEAD_SWITCHES},
	{"perf_trace_sched_wakeup_template", OVERHEAD_WAKERS},
	{"perf_trace_sys_enter", OVERHEAD_CALLS},
	{"perf_trace_sys_exit", OVERHEAD_CALLS},
	{"perf_output_sample", OVERHEAD_STACK_COPIES},
	{"perf_trace_", OVERHEAD_EVENTS},
	{"perf_syscall_", OVERHEAD_EVENTS},
	{"perf_tp_event", OVERHEAD_EVENTS},
	{"__perf_sw_event", OVERHEAD_EVENTS},
	{"___perf_sw_event", OVERHEAD_EVENTS},
	{"__schedule", ACTIVITY_SWITCHING},
	{"finish_task_switch", ACTIVITY_SWITCHING},
	{"__do_sys_perf_event_open", ACTIVITY_USING_PERF},
	{"__se_sys_perf_event_open", ACTIVITY_USING_PERF},
	{"__x64_sys_perf_event_open", ACTIVITY_USING_PERF},
	{"__arm64_sys_perf_event_open", ACTIVITY_USING_PERF},
	{"perf_ioctl", ACTIVITY_USING_PERF},
	{"perf_mmap", ACTIVITY_USING_PERF},
	{"perf_poll", ACTIVITY_USING_PERF},
	{"perf_read", ACTIVITY_USING_PERF},
	{"perf_release", ACTIVITY_USING_PERF},
};

static int activity_of_function(const char *name)
{
	for (size_t i = 0; i < ARRAY_LENGTH(known_functions); i++)
		if (!strncmp(name, known_functions[i].prefix, strlen(known_functions[i].prefix)))
			return known_functions[i].activity;
	return kernel_function_enters_interrupt(name) ? ACTIVITY_INTERRUPT : ACTIVITY_OTHER;
}

/* The activity of a stack, from that of its callers and that of its innermost function. */
static int nest(int outer, int inner)
{
	if (outer == ACTIVITY_USING_PERF || inner == ACTIVITY_OTHER)
		return outer;
	/* An interrupt does not work for the code that it interrupts. */
	if (inner == ACTIVITY_INTERRUPT)
		return ACTIVITY_OTHER;
	if (outer < OVERHEAD_CAUSE_COUNT)
		return inner == OVERHEAD_STACK_COPIES && outer != OVERHEAD_CALLS ? inner : outer;
	return outer == ACTIVITY_SWITCHING && inner == OVERHEAD_EVENTS ? OVERHEAD_SWITCHES : inner;
}

struct stack_activity {
	uint8_t activity;
	bool has_kernel_name;
};

/* Fills `stacks`, which is indexed by stack. Gives 0 or -ENOMEM. */
static int classify_stacks(const struct profile *profile, struct stack_activity *stacks)
{
	AUTO_FREE struct stack_activity *labels =
		calloc(profile->labels.count + 1, sizeof(*labels));
	if (!labels)
		return -ENOMEM;
	for (size_t id = 0; id < profile->labels.count; id++) {
		const struct profile_label *label = &profile->labels.items[id];
		bool named = label->kind == LABEL_KERNEL && !label->unnamed;
		int activity = named ? activity_of_function(label->function) : ACTIVITY_OTHER;
		/* Where a sample has a copy of the stack, that is nearly all that is written. */
		if (activity == OVERHEAD_STACK_COPIES && !remedy_stack_copy(profile))
			activity = ACTIVITY_OTHER;
		if (activity == OVERHEAD_CALLS &&
		    !remedy_has_info(profile, INFO_FDS, INFO_FDS_TRACED))
			activity = OVERHEAD_EVENTS;
		labels[id] = (struct stack_activity){activity, named};
	}
	stacks[0].activity = ACTIVITY_OTHER;
	for (uint32_t id = 1; id <= profile->stack_count; id++) {
		const struct table_stack *stack = profile_stack(profile, id);
		struct profile_frame_names names = profile->frame_names.items[stack->frame];
		stacks[id] = stacks[stack->parent];
		for (uint32_t i = names.first; i < names.first + names.count; i++) {
			struct stack_activity label = labels[profile->frame_labels.items[i]];
			stacks[id].activity = nest(stacks[id].activity, label.activity);
			stacks[id].has_kernel_name |= label.has_kernel_name;
		}
	}
	return 0;
}

/* Whether our events can be behind it. If not, another tool on the machine is. */
static bool is_ours(const struct profile *profile, enum overhead_cause cause)
{
	switch (cause) {
	case OVERHEAD_INHERITANCE:
		return remedy_events_were_inherited(profile);
	case OVERHEAD_WAKERS:
		return !remedy_has_info(profile, INFO_WAKERS, "off");
	case OVERHEAD_EVENTS:
		return profile->sources.count > 1;
	default:
		return true;
	}
}

static bool can_be_measured(const struct profile *profile, const struct profile_weights *weights)
{
	const char *producer = recording_info(profile->recording, INFO_PRODUCER);
	return producer && !strncmp(producer, "flamerec", strlen("flamerec")) &&
	       !remedy_has_info(profile, INFO_CALL_GRAPH, "none") &&
	       (profile_weight_is_wall(weights->weight) ||
		(weights->weight == WEIGHT_ON_CPU && weights_measure_running(weights)));
}

struct activity_sum {
	double ns;
	double period;
	uint64_t samples;
};

/*
 * A thread's running time is shared among its samples, however few they are. For a lower bound, a
 * clock's sample counts for no more than its period.
 */
static uint64_t time_seen(const struct profile *profile, const struct profile_entry *entry)
{
	bool is_clock = entry->kind == ENTRY_SAMPLES &&
			profile->sources.items[entry->source].is.unit == UNIT_NANOSECONDS;
	return is_clock ? MIN(entry->ns, entry->period) : entry->ns;
}

static void add_entry(struct activity_sum *sum, const struct profile_entry *entry, uint64_t ns)
{
	sum->ns += (double)ns;
	sum->period += (double)entry->period;
	sum->samples = add_saturating(sum->samples, entry->count);
}

/* Cycles that were recorded without switches have no times, and go by their periods. */
static double share_of(struct activity_sum part, struct activity_sum all)
{
	return all.ns > 0 ? part.ns / all.ns : all.period > 0 ? part.period / all.period : 0;
}

int overhead_measure(const struct profile *profile, const struct profile_weights *weights,
		     struct profile_overhead *overhead)
{
	*overhead = (struct profile_overhead){0};
	if (!can_be_measured(profile, weights))
		return 0;
	AUTO_FREE struct stack_activity *stacks = calloc(profile->stack_count + 1, sizeof(*stacks));
	if (!stacks)
		return -ENOMEM;
	TRY(classify_stacks(profile, stacks));
	struct activity_sum sums[ACTIVITY_COUNT] = {0}, all = {0};
	bool has_kernel_names = false;
	vector_for_each(entry, &profile->entries) {
		struct stack_activity stack = stacks[entry->stack];
		if (stack.activity == ACTIVITY_USING_PERF)
			return 0;
		if (!entry->on_cpu)
			continue;
		has_kernel_names |= stack.has_kernel_name;
		add_entry(&sums[stack.activity], entry, time_seen(profile, entry));
		add_entry(&all, entry, entry->ns);
	}
	overhead->measured = has_kernel_names;
	double largest = 0;
	for (enum overhead_cause cause = 0; cause < OVERHEAD_CAUSE_COUNT; cause++) {
		if (!is_ours(profile, cause))
			continue;
		double share = share_of(sums[cause], all);
		overhead->share += share;
		overhead->samples = add_saturating(overhead->samples, sums[cause].samples);
		if (share > largest)
			overhead->main_cause = cause;
		largest = MAX(largest, share);
	}
	if (profile->recording->has_switches) {
		overhead->switch_share = share_of(sums[ACTIVITY_SWITCHING], all);
		overhead->switch_samples = sums[ACTIVITY_SWITCHING].samples;
	}
	return 0;
}

const char *overhead_cause_name(enum overhead_cause cause)
{
	static const char *const names[OVERHEAD_CAUSE_COUNT] = {
		[OVERHEAD_INHERITANCE] = "inheritance",
		[OVERHEAD_TRACKING] = "tracking",
		[OVERHEAD_SWITCHES] = "switches",
		[OVERHEAD_WAKERS] = "wakers",
		[OVERHEAD_STACK_COPIES] = "stack_copies",
		[OVERHEAD_EVENTS] = "events",
		[OVERHEAD_CALLS] = "calls",
	};
	return names[cause];
}
