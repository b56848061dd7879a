#include "lib/profile/load/trim.h"

#include "base/id_map.h"

enum role {
	ROLE_UNASKED,
	ROLE_OTHER,
	ROLE_TRACER,
	ROLE_INTERRUPT_ENTRY,
};

static const struct {
	const char *prefix;
	enum role role;
} known_functions[] = {
	{"perf_trace_", ROLE_TRACER},
	{"do_perf_trace_", ROLE_TRACER},
	{"__traceiter_", ROLE_TRACER},
	{"trace_event_", ROLE_TRACER},
	{"perf_tp_event", ROLE_TRACER},
	{"perf_swevent", ROLE_TRACER},
	{"__perf_sw_event", ROLE_TRACER},
	{"___perf_sw_event", ROLE_TRACER},
	{"asm_sysvec_", ROLE_INTERRUPT_ENTRY},
	{"asm_common_interrupt", ROLE_INTERRUPT_ENTRY},
	{"asm_exc_nmi", ROLE_INTERRUPT_ENTRY},
	{"asm_fred_entrypoint", ROLE_INTERRUPT_ENTRY},
	{"el1h_64_irq", ROLE_INTERRUPT_ENTRY},
	{"el0t_64_irq", ROLE_INTERRUPT_ENTRY},
	{"el1_irq", ROLE_INTERRUPT_ENTRY},
	{"el0_irq", ROLE_INTERRUPT_ENTRY},
	{"do_softirq", ROLE_INTERRUPT_ENTRY},
	{"__do_softirq", ROLE_INTERRUPT_ENTRY},
	{"handle_softirqs", ROLE_INTERRUPT_ENTRY},
};

struct trimmer {
	struct profile *profile;
	struct symbolizer *symbolizer;
	VECTOR(uint8_t) roles; /* by frame */
	struct id_map interrupts;
	VECTOR(uint32_t) frames;
	bool changed;
};

static void trimmer_deinit(struct trimmer *trimmer)
{
	vector_deinit(&trimmer->roles);
	id_map_deinit(&trimmer->interrupts);
	vector_deinit(&trimmer->frames);
}

static enum role role_of_name(const char *name)
{
	for (size_t i = 0; i < ARRAY_LENGTH(known_functions); i++)
		if (strncmp(name, known_functions[i].prefix, strlen(known_functions[i].prefix)) ==
		    0)
			return known_functions[i].role;
	return ROLE_OTHER;
}

/* Gives the role of the stack's innermost frame, or -ENOMEM. */
static int find_role(struct trimmer *trimmer, uint32_t stack)
{
	const struct stack_table *table = &trimmer->profile->stacks;
	uint32_t id = stack_table_stack(table, stack)->frame;
	const struct table_frame *stored = stack_table_frame(table, id);
	uint8_t *role = &trimmer->roles.items[id];
	if (!stored->module ||
	    profile_module(trimmer->profile, stored->module)->kind != MODULE_KERNEL)
		return ROLE_OTHER;
	if (*role == ROLE_UNASKED) {
		struct event_frame frame = {id, stored->module, stored->address,
					    string_pool_text(&table->names, stored->name)};
		struct symbol_resolution resolution;
		TRY(symbolizer_resolve(trimmer->symbolizer, &frame, 0, &resolution));
		*role = (uint8_t)role_of_name(resolution.levels[0].name);
	}
	return *role;
}

static int drop_tracer(struct trimmer *trimmer, uint32_t *stack)
{
	while (*stack) {
		uint32_t parent = stack_table_stack(&trimmer->profile->stacks, *stack)->parent;
		int role = find_role(trimmer, *stack);
		if (role != ROLE_TRACER || !parent)
			return MIN(role, 0);
		*stack = parent;
		trimmer->changed = true;
	}
	return 0;
}

/* If the entry cannot be found, no frame is known to be the interrupt's own. */
static int drop_interrupted(struct trimmer *trimmer, uint32_t *stack, struct error *error)
{
	struct stack_table *table = &trimmer->profile->stacks;
	uint32_t whole = *stack;
	const uint32_t *known = id_map_find(&trimmer->interrupts, whole);
	if (known) {
		*stack = *known;
		return 0;
	}
	int role = ROLE_OTHER;
	trimmer->frames.count = 0;
	for (uint32_t at = whole; at && role != ROLE_INTERRUPT_ENTRY;
	     at = stack_table_stack(table, at)->parent) {
		TRY(vector_append(&trimmer->frames, stack_table_stack(table, at)->frame));
		role = find_role(trimmer, at);
		TRY(role);
	}
	*stack = 0;
	while (role == ROLE_INTERRUPT_ENTRY && trimmer->frames.count)
		TRY(stack_table_add_stack(table, *stack,
					  trimmer->frames.items[--trimmer->frames.count], stack,
					  error));
	trimmer->changed |= *stack != whole;
	return id_map_set(&trimmer->interrupts, whole, *stack);
}

static int trim(struct trimmer *trimmer, uint32_t *stack, struct sched_waker *waker,
		struct error *error)
{
	TRY(drop_tracer(trimmer, stack));
	TRY(drop_tracer(trimmer, &waker->stack));
	if (waker->kind != SCHED_WAKER_INTERRUPT)
		return 0;
	return drop_interrupted(trimmer, &waker->stack, error);
}

int trim_wait_stacks(struct profile *profile, struct symbolizer *symbolizer, struct sums *sums,
		     struct error *error)
{
	CLEANUP(trimmer_deinit)
	struct trimmer trimmer = {.profile = profile, .symbolizer = symbolizer};
	TRY(vector_resize(&trimmer.roles, profile->stacks.frames.count + 1));
	vector_for_each(sum, &sums->all)
		if (sum->entry.kind == ENTRY_WAITS)
			TRY(trim(&trimmer, &sum->entry.stack, &sum->entry.waker, error));
	vector_for_each(interval, &profile->intervals)
		TRY(trim(&trimmer, &interval->stack, &interval->waker, error));
	return trimmer.changed ? sums_merge(sums) : 0;
}
