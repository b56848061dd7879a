#include "lib/pack/definer.h"

void definer_restart(struct definer *definer)
{
	stack_table_clear(&definer->table);
	id_map_clear(&definer->modules);
	id_map_clear(&definer->stacks);
	symbolizer_pack_restart(definer->profile->recording->symbolizer);
}

static int send_source(struct definer *definer, uint32_t module, uint32_t id, struct error *error)
{
	if (!definer->source || id_map_find(&definer->has_source, module))
		return 0;
	vector_for_each(line, &definer->source->lines) {
		if (line->module != module)
			continue;
		struct event event = {.type = EVENT_LINE_TEXT, .line_text = *line};
		event.line_text.module = id;
		TRY(event_send(definer->table.sink, &event, error));
	}
	return id_map_set(&definer->has_source, module, true);
}

static int define_module(struct definer *definer, uint32_t module, uint32_t *id,
			 struct error *error)
{
	const uint32_t *known = id_map_find(&definer->modules, module);
	*id = known ? *known : (uint32_t)definer->modules.count + 1;
	if (known)
		return 0;
	struct event event = {.type = EVENT_MODULE,
			      .module = *recording_module(definer->profile->recording, module)};
	event.module.id = *id;
	event.module.flags |= MODULE_PACKED;
	/* Two modules may become alike once both are packed and their paths are redacted. */
	event.module.instance += (uint64_t)module << MODULE_COPIED_BITS;
	TRY(id_map_set(&definer->modules, module, *id));
	TRY(event_send(definer->table.sink, &event, error));
	return send_source(definer, module, *id, error);
}

static int define_frame(struct definer *definer, uint32_t *id, struct error *error)
{
	struct event_frame frame;
	uint32_t module = 0;
	profile_frame(definer->profile, *id, &frame);
	if (frame.module)
		TRY(define_module(definer, frame.module, &module, error));
	int added = stack_table_add_frame(&definer->table, module, frame.address, frame.name, id,
					  error);
	if (added <= 0)
		return added;
	return symbolizer_pack_frame(definer->profile->recording->symbolizer, &frame, module,
				     definer->table.sink, error);
}

static int define_filtered(struct definer *definer, uint32_t *stack, struct error *error)
{
	uint32_t frame;
	TRY(stack_table_add_frame(&definer->table, 0, MARKER_FILTERED, NULL, &frame, error));
	return stack_table_add_stack(&definer->table, 0, frame, stack, error);
}

int definer_define(struct definer *definer, uint32_t *stack, struct error *error)
{
	const struct stack_table *stacks = &definer->profile->recording->stacks;
	if (*stack == STACK_FILTERED)
		return define_filtered(definer, stack, error);
	const uint32_t *known = NULL;
	definer->walk.count = 0;
	for (uint32_t at = *stack; at && !(known = id_map_find(&definer->stacks, at));
	     at = stack_table_stack(stacks, at)->parent)
		TRY(vector_append(&definer->walk, at));
	*stack = known ? *known : 0;
	while (definer->walk.count) {
		uint32_t at = definer->walk.items[--definer->walk.count];
		uint32_t frame = stack_table_stack(stacks, at)->frame;
		TRY(define_frame(definer, &frame, error));
		TRY(stack_table_add_stack(&definer->table, *stack, frame, stack, error));
		TRY(id_map_set(&definer->stacks, at, *stack));
	}
	return 0;
}

void definer_deinit(struct definer *definer)
{
	stack_table_deinit(&definer->table);
	id_map_deinit(&definer->modules);
	id_map_deinit(&definer->has_source);
	id_map_deinit(&definer->stacks);
	vector_deinit(&definer->walk);
}
