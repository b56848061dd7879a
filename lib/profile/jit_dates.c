#include "lib/profile/jit_dates.h"

/* The address of a Python function is never used for another, so it needs no date. */
static bool is_jit_frame(const struct recording *recording, uint32_t frame)
{
	uint32_t id = stack_table_frame(&recording->stacks, frame)->module;
	const struct event_module *module = id ? recording_module(recording, id) : NULL;
	return module && module->kind == MODULE_JIT && !(module->flags & MODULE_PYTHON);
}

int jit_dates_update(struct jit_dates *dates)
{
	const struct recording *recording = dates->recording;
	size_t known = dates->stack_has_jit.count, count = recording->stacks.stacks.count;
	if (!recording->has_jit || known > count)
		return 0;
	TRY(vector_resize(&dates->stack_has_jit, count + 1));
	for (size_t id = MAX(known, 1); id <= count; id++) {
		const struct table_stack *stack =
			stack_table_stack(&recording->stacks, (uint32_t)id);
		dates->stack_has_jit.items[id] = dates->stack_has_jit.items[stack->parent] ||
						 is_jit_frame(recording, stack->frame);
	}
	return 0;
}

/* An imported frame may bring its own name, and one that has been dated has got one. */
static bool needs_date(const struct recording *recording, uint32_t frame)
{
	return is_jit_frame(recording, frame) &&
	       !stack_table_frame(&recording->stacks, frame)->name;
}

/* Makes `epochs` hold the one around `time`, for the stack and for all its callers that matter. */
static int find_epoch(struct jit_dates *dates, uint32_t id, uint64_t time)
{
	const struct recording *recording = dates->recording;
	const struct stack_table *table = &recording->stacks;
	if (dates->known_changes != recording->jit_changes)
		dates->epochs.count = 0;
	dates->known_changes = recording->jit_changes;
	TRY(vector_resize(&dates->epochs, dates->stack_has_jit.count));
	struct jit_epoch epoch = {.until = UINT64_MAX};
	dates->walk.count = 0;
	for (; dates->stack_has_jit.items[id]; id = stack_table_stack(table, id)->parent) {
		const struct jit_epoch *known = &dates->epochs.items[id];
		if (known->since <= time && time < known->until) {
			epoch = (struct jit_epoch){known->since, known->until, 0};
			break;
		}
		TRY(vector_append(&dates->walk, id));
	}
	while (dates->walk.count) {
		id = dates->walk.items[--dates->walk.count];
		uint32_t frame = stack_table_stack(table, id)->frame;
		const struct table_frame *code = stack_table_frame(table, frame);
		if (needs_date(recording, frame))
			symbolizer_narrow_span(recording->symbolizer, code->module, code->address,
					       time, &epoch.since, &epoch.until);
		dates->epochs.items[id] = epoch;
	}
	return 0;
}

int jit_dates_raise_to_epoch(struct jit_dates *dates, uint32_t stack, uint64_t time,
			     uint64_t *since)
{
	if (!jit_dates_matter(dates, stack))
		return 0;
	TRY(find_epoch(dates, stack, time));
	*since = MAX(*since, dates->epochs.items[stack].since);
	return 0;
}

uint64_t jit_dates_frame(const struct jit_dates *dates, uint32_t id, struct event_frame *frame)
{
	const struct stack_table *table = &dates->recording->stacks;
	const struct table_frame *stored = stack_table_frame(table, id);
	uint64_t dated = id < dates->frame_times.count ? dates->frame_times.items[id] : 0;
	*frame = (struct event_frame){
		.id = id,
		.module = stored->module,
		.address = stored->address,
		.name = dated ? "" : string_pool_text(&table->names, stored->name),
	};
	return dated - 1;
}

static int date_frame(struct jit_dates *dates, uint32_t *id, uint64_t time, struct error *error)
{
	struct stack_table *table = &dates->recording->stacks;
	if (!needs_date(dates->recording, *id))
		return 0;
	struct event_frame frame;
	struct symbol_resolution resolution;
	jit_dates_frame(dates, *id, &frame);
	TRY(symbolizer_resolve(dates->recording->symbolizer, &frame, time, &resolution));
	/* The name only tells the dated frames apart, from each other and from the undated one. */
	const struct symbol_level *function = &resolution.levels[0];
	TRY(stack_table_add_frame(table, frame.module, frame.address,
				  function->unnamed ? function->name : function->raw, id, error));
	if (*id >= dates->frame_times.count)
		TRY(vector_resize(&dates->frame_times, table->frames.count + 1));
	dates->frame_times.items[*id] = time + 1;
	return 0;
}

int jit_dates_apply(struct jit_dates *dates, uint32_t *id, uint64_t time, struct error *error)
{
	struct stack_table *table = &dates->recording->stacks;
	if (!jit_dates_matter(dates, *id))
		return 0;
	uint32_t dated = *id;
	dates->undated.count = 0;
	for (; dates->stack_has_jit.items[dated]; dated = stack_table_stack(table, dated)->parent) {
		TRY(find_epoch(dates, dated, time));
		if (dates->epochs.items[dated].dated) {
			dated = dates->epochs.items[dated].dated;
			break;
		}
		TRY(vector_append(&dates->undated, dated));
	}
	while (dates->undated.count) {
		uint32_t old = dates->undated.items[--dates->undated.count];
		uint32_t frame = stack_table_stack(table, old)->frame;
		TRY(date_frame(dates, &frame, time, error));
		TRY(stack_table_add_stack(table, dated, frame, &dated, error));
		dates->epochs.items[old].dated = dated;
	}
	*id = dated;
	return 0;
}

void jit_dates_deinit(struct jit_dates *dates)
{
	vector_deinit(&dates->stack_has_jit);
	vector_deinit(&dates->frame_times);
	vector_deinit(&dates->epochs);
	vector_deinit(&dates->walk);
	vector_deinit(&dates->undated);
}
