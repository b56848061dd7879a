#include "lib/profile/jit_dates.h"

#include "base/sorted.h"

static bool is_jit_frame(const struct recording *recording, uint32_t frame)
{
	uint32_t module = stack_table_frame(&recording->stacks, frame)->module;
	return module && recording_module(recording, module)->kind == MODULE_JIT;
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

/* How many functions have been born or have died by `time`, counting each moment once. */
static size_t count_changes(struct jit_dates *dates, uint64_t time)
{
	__auto_type changes = &dates->recording->jit_changes;
	if (dates->sorted_changes != changes->count) {
		vector_sort(changes, sorted_compare_u64);
		sorted_drop_repeats(changes);
		dates->sorted_changes = changes->count;
	}
	size_t low = 0;
	for (size_t high = changes->count; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (changes->items[middle] <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

uint64_t jit_dates_epoch(struct jit_dates *dates, uint64_t time)
{
	size_t count = count_changes(dates, time);
	return count ? dates->recording->jit_changes.items[count - 1] : 0;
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
	if (!is_jit_frame(dates->recording, *id) || stack_table_frame(table, *id)->name)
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
	uint32_t epoch = (uint32_t)count_changes(dates, time);
	uint32_t dated = *id;
	dates->walk.count = 0;
	for (; dates->stack_has_jit.items[dated]; dated = stack_table_stack(table, dated)->parent) {
		const uint32_t *known = id_map_find(&dates->dated_stacks, id_map_key(epoch, dated));
		if (known) {
			dated = *known;
			break;
		}
		TRY(vector_append(&dates->walk, dated));
	}
	while (dates->walk.count) {
		uint32_t old = dates->walk.items[--dates->walk.count];
		uint32_t frame = stack_table_stack(table, old)->frame;
		TRY(date_frame(dates, &frame, time, error));
		TRY(stack_table_add_stack(table, dated, frame, &dated, error));
		TRY(id_map_set(&dates->dated_stacks, id_map_key(epoch, old), dated));
	}
	*id = dated;
	return 0;
}

void jit_dates_deinit(struct jit_dates *dates)
{
	vector_deinit(&dates->stack_has_jit);
	vector_deinit(&dates->frame_times);
	id_map_deinit(&dates->dated_stacks);
	vector_deinit(&dates->walk);
}
