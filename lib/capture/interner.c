#include "lib/capture/interner.h"

#include "lib/capture/mappings.h"
#include "unwind/rule_cache.h"

void interner_init(struct interner *interner, struct sender *sender,
		   const struct capture_host *host, struct python *const *python)
{
	interner->sender = sender;
	interner->host = interner->kernel.host = host;
	interner->unknown_module.identity =
		(struct event_module){.kind = MODULE_UNKNOWN, .path = "[unknown]"};
	interner->named_kernel.identity =
		(struct event_module){.kind = MODULE_KERNEL, .path = "[kernel]"};
	interner->python = python;
	interner->scripts.identity =
		(struct event_module){.kind = MODULE_JIT,
				      .flags = MODULE_NAMES_FINAL | MODULE_PYTHON,
				      .path = "[python]",
				      .instance = sender->recording >> (64 - MODULE_COPIED_BITS)};
}

/* Returns 1 if the frame is new, as stack_table_add_frame() does. */
static int add_frame(struct interner *interner, struct capture_module *module, uint64_t address,
		     const char *name, uint32_t *id, struct error *error)
{
	if (unlikely(!interner_knows(interner, module))) {
		module->id_generation = interner->sender->segments + 1;
		module->identity.id = ++interner->module_count;
		if (module->rules)
			rule_cache_clear_tags(module->rules);
		struct event event = {.type = EVENT_MODULE, .module = module->identity};
		TRY(sender_send(interner->sender, &event, error));
	}
	return stack_table_add_frame(&interner->table, module->identity.id, address, name, id,
				     error);
}

/*
 * For a frame in one of the host's modules. The host is told of a new one, so that it can name it.
 */
static int add_host_frame(struct interner *interner, struct capture_module *module,
			  uint64_t address, uint32_t *id, struct error *error)
{
	int added = add_frame(interner, module, address, NULL, id, error);
	TRY(added);
	/* The next time that the unwinder looks up this address, it gets the id with the rule. */
	if (module->rules)
		rule_cache_set_tag(module->rules, address, *id);
	if (!added || !interner->sender->segments)
		return 0;
	return interner->host->frame(interner->host->context, module, address, error);
}

/* A function's name and file are sent once in each segment that has it. */
static int add_script_frame(struct interner *interner, uint64_t value, uint32_t *id,
			    struct error *error)
{
	struct sender *sender = interner->sender;
	struct python_function *function = python_function(*interner->python, value >> 32);
	TRY(add_frame(interner, &interner->scripts, function->start + (uint32_t)value, NULL, id,
		      error));
	if (function->tag == sender->segments)
		return 0;
	function->tag = sender->segments;
	uint32_t module = interner->scripts.identity.id;
	struct event event = {.type = EVENT_SYMBOL,
			      .symbol = {.module = module,
					 .start = function->start,
					 .size = function->line_count + 1,
					 .name = function->name}};
	TRY(sender_send(sender, &event, error));
	struct event_line level = {"", function->file, 0, function->first_line, function->file};
	event = (struct event){.type = EVENT_LINES, .lines = {module, function->start, 1, &level}};
	return sender_send(sender, &event, error);
}

static int intern_frame(struct interner *interner, struct proc_space *space,
			const struct frame *frame, uint32_t *id, struct error *error)
{
	uint64_t value = frame->value;
	if (frame->kind == FRAME_USER && space) {
		const struct mapping *mapping = mappings_find(space, value);
		if (!mapping)
			return add_frame(interner, &interner->unknown_module, value, NULL, id,
					 error);
		return add_host_frame(interner, mapping->module, value - mapping->bias, id, error);
	}
	if (frame->kind == FRAME_SCRIPT)
		return add_script_frame(interner, value, id, error);
	if (frame->kind == FRAME_KERNEL) {
		const struct capture_kernel_place *place;
		TRY(kernel_code_locate(&interner->kernel, value, &place, error));
		if (place->module)
			return add_host_frame(interner, place->module, place->address, id, error);
		value = MARKER_KERNEL;
	}
	if (frame->kind == FRAME_KERNEL_NAME)
		return add_frame(interner, &interner->named_kernel, 0,
				 string_pool_text(&interner->kernel.names, (uint32_t)value), id,
				 error);
	return stack_table_add_frame(&interner->table, 0, value, NULL, id, error);
}

/* Both terms only ever rise, so their sum changes whenever either does. */
static uint64_t generation_of(const struct interner *interner, const struct proc_space *space)
{
	return interner->sender->segments + (space ? space->generation : 0);
}

/* Interns the frames of `last` from index `known` up to `count`, and makes that its length. */
static int extend(struct interner *interner, struct proc_space *space, struct last_stack *last,
		  size_t known, size_t count, uint32_t *stack, struct error *error)
{
	const struct frame *frames = last->frames.items;
	uint32_t *ids = interner->frame_ids, *stacks = last->stacks.items;
	last->frames.count = known;
	last->generation = generation_of(interner, space);
	for (size_t at = known; at < count; at++) {
		ids[at] = frames[at].id;
		if (!ids[at])
			TRY(intern_frame(interner, space, &frames[at], &ids[at], error));
	}
	TRY(stack_table_add_path(&interner->table, known ? stacks[known - 1] : 0, ids + known,
				 (uint32_t)(count - known), stacks + known, error));
	last->frames.count = count;
	*stack = stacks[count - 1];
	return 0;
}

int interner_add(struct interner *interner, const struct frames *frames, struct proc_space *space,
		 struct last_stack *last, uint32_t *stack, struct error *error)
{
	size_t count = frames->count, known = 0;
	*stack = 0;
	if (!count)
		return 0;
	last = last ?: &interner->threadless;
	TRY(vector_reserve(&last->frames, count));
	TRY(vector_reserve(&last->stacks, count));
	struct frame *kept = last->frames.items;
	bool is_valid = last->generation == generation_of(interner, space);
	size_t comparable = is_valid ? MIN(count, last->frames.count) : 0;
	while (known < comparable && kept[known].value == frames->items[known].value &&
	       kept[known].kind == frames->items[known].kind)
		known++;
	memcpy(kept + known, frames->items + known, (count - known) * sizeof(*kept));
	return extend(interner, space, last, known, count, stack, error);
}

void interner_clear(struct interner *interner)
{
	stack_table_clear(&interner->table);
	interner->table.sink = interner->sender->sink; /* it has none during the warm-up */
	interner->module_count = 0;
	kernel_code_clear(&interner->kernel);
}

int interner_restate(struct interner *interner, struct proc_space *space, struct last_stack *last,
		     uint32_t *stack, struct error *error)
{
	size_t count = last->frames.count;
	if (!count || last->stacks.items[count - 1] != *stack) {
		*stack = 0;
		return 0;
	}
	vector_for_each(frame, &last->frames)
		frame->id = 0;
	return extend(interner, space, last, 0, count, stack, error);
}

void last_stack_deinit(struct last_stack *last)
{
	vector_deinit(&last->frames);
	vector_deinit(&last->stacks);
}

void interner_deinit(struct interner *interner)
{
	stack_table_deinit(&interner->table);
	kernel_code_deinit(&interner->kernel);
	last_stack_deinit(&interner->threadless);
}
