#include "lib/profile/refiner.h"

#include "profile/roles.h"

enum role {
	ROLE_NOT_LOOKED_UP,
	ROLE_OTHER,
	ROLE_TRACER,
	ROLE_INTERRUPT_ENTRY,
};

struct refiner *refiner_create(struct recording *recording)
{
	struct refiner *refiner = calloc(1, sizeof(*refiner));
	if (refiner)
		refiner->recording = refiner->dates.recording = recording;
	return refiner;
}

void refiner_destroy(struct refiner *refiner)
{
	if (!refiner)
		return;
	jit_dates_deinit(&refiner->dates);
	vector_deinit(&refiner->roles);
	id_map_deinit(&refiner->interrupts);
	vector_deinit(&refiner->frames);
	free(refiner);
}

static enum role role_of_name(const char *name)
{
	if (kernel_function_is_tracer(name))
		return ROLE_TRACER;
	return kernel_function_enters_interrupt(name) ? ROLE_INTERRUPT_ENTRY : ROLE_OTHER;
}

/* Finds the role of the stack's innermost frame. Gives 0 or -ENOMEM. */
static int find_role(struct refiner *refiner, uint32_t stack, enum role *role)
{
	const struct stack_table *table = &refiner->recording->stacks;
	uint32_t id = stack_table_stack(table, stack)->frame;
	const struct table_frame *stored = stack_table_frame(table, id);
	*role = ROLE_OTHER;
	if (!stored->module ||
	    recording_module(refiner->recording, stored->module)->kind != MODULE_KERNEL)
		return 0;
	if (id >= refiner->roles.count)
		TRY(vector_resize(&refiner->roles, table->frames.count + 1));
	if (refiner->roles.items[id] == ROLE_NOT_LOOKED_UP) {
		struct event_frame frame = {id, stored->module, stored->address,
					    string_pool_text(&table->names, stored->name)};
		struct symbol_resolution resolution;
		TRY(symbolizer_resolve(refiner->recording->symbolizer, &frame, 0, &resolution));
		refiner->roles.items[id] = (uint8_t)role_of_name(resolution.levels[0].name);
	}
	*role = refiner->roles.items[id];
	return 0;
}

static int drop_tracer(struct refiner *refiner, uint32_t *stack)
{
	while (*stack) {
		uint32_t parent = stack_table_stack(&refiner->recording->stacks, *stack)->parent;
		enum role role;
		TRY(find_role(refiner, *stack, &role));
		if (role != ROLE_TRACER || !parent)
			return 0;
		*stack = parent;
	}
	return 0;
}

/* Keeps the frames from the interrupt's entry inwards, and none if there is no such entry. */
static int drop_interrupted(struct refiner *refiner, uint32_t *stack, struct error *error)
{
	struct stack_table *table = &refiner->recording->stacks;
	uint32_t whole = *stack;
	const uint32_t *known = id_map_find(&refiner->interrupts, whole);
	if (known) {
		*stack = *known;
		return 0;
	}
	enum role role = ROLE_OTHER;
	refiner->frames.count = 0;
	for (uint32_t at = whole; at && role != ROLE_INTERRUPT_ENTRY;
	     at = stack_table_stack(table, at)->parent) {
		TRY(vector_append(&refiner->frames, stack_table_stack(table, at)->frame));
		TRY(find_role(refiner, at, &role));
	}
	*stack = 0;
	while (role == ROLE_INTERRUPT_ENTRY && refiner->frames.count)
		TRY(stack_table_add_stack(table, *stack,
					  refiner->frames.items[--refiner->frames.count], stack,
					  error));
	return id_map_set(&refiner->interrupts, whole, *stack);
}

int refine_wait(struct refiner *refiner, uint32_t *stack, struct sched_waker *waker, uint64_t time,
		struct error *error)
{
	TRY(jit_dates_apply(&refiner->dates, stack, time, error));
	TRY(jit_dates_apply(&refiner->dates, &waker->stack, time, error));
	TRY(drop_tracer(refiner, stack));
	TRY(drop_tracer(refiner, &waker->stack));
	if (waker->kind != SCHED_WAKER_INTERRUPT ||
	    waker->stack == refiner->recording->filtered_stack)
		return 0;
	return drop_interrupted(refiner, &waker->stack, error);
}
