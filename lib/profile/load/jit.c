#include "lib/profile/load/jit.h"

#include "base/sorted.h"

enum {
	/* Half of this is how many samples late a name may come: 30 s of one CPU by default. */
	HELD_MAX = 1 << 16
};

static bool is_jit_frame(const struct profile *profile, uint32_t frame)
{
	uint32_t module = stack_table_frame(&profile->stacks, frame)->module;
	return module && profile_module(profile, module)->kind == MODULE_JIT;
}

/* Most recordings have no JIT code, and their stacks need no look. */
static bool has_jit_module(struct jit_epochs *jit)
{
	const struct profile *profile = jit->profile;
	while (jit->plain_modules < profile->modules.count &&
	       profile->modules.items[jit->plain_modules].kind != MODULE_JIT)
		jit->plain_modules++;
	return jit->plain_modules < profile->modules.count;
}

static int mark_new_stacks(struct jit_epochs *jit)
{
	const struct stack_table *table = &jit->profile->stacks;
	size_t known = jit->stack_has_jit.count;
	if (likely(known > table->stacks.count))
		return 0;
	TRY(vector_resize(&jit->stack_has_jit, table->stacks.count + 1));
	for (size_t id = MAX(known, 1); id <= table->stacks.count; id++) {
		const struct table_stack *stack = stack_table_stack(table, (uint32_t)id);
		jit->stack_has_jit.items[id] = jit->stack_has_jit.items[stack->parent] ||
					       is_jit_frame(jit->profile, stack->frame);
	}
	return 0;
}

int jit_epochs_note_symbol(struct jit_epochs *jit, const struct event_symbol *symbol)
{
	if (symbol->born)
		TRY(vector_append(&jit->starts, symbol->born));
	return symbol->died ? vector_append(&jit->starts, symbol->died) : 0;
}

static void sort_starts(struct jit_epochs *jit)
{
	if (jit->sorted_starts == jit->starts.count)
		return;
	vector_sort(&jit->starts, sorted_compare_u64);
	sorted_drop_repeats(&jit->starts);
	jit->sorted_starts = jit->starts.count;
}

/* How many epochs have started by `time`. */
static size_t count_starts(const struct jit_epochs *jit, uint64_t time)
{
	size_t low = 0;
	for (size_t high = jit->starts.count; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (jit->starts.items[middle] <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static int release(struct jit_epochs *jit, size_t count)
{
	sort_starts(jit);
	for (size_t i = 0; i < count; i++) {
		struct sum *sum = &jit->held.items[i];
		size_t started = count_starts(jit, sum->when);
		sum->epoch = started ? jit->starts.items[started - 1] : 0;
		TRY(sums_add(jit->sums, sum, NULL));
	}
	jit->held.count -= count;
	if (jit->held.count)
		memmove(jit->held.items, jit->held.items + count,
			jit->held.count * sizeof(*jit->held.items));
	return 0;
}

int jit_epochs_add(struct jit_epochs *jit, const struct sum *sum, const uint64_t *values)
{
	if (!has_jit_module(jit))
		return sums_add(jit->sums, sum, values);
	TRY(mark_new_stacks(jit));
	const bool *has_jit = jit->stack_has_jit.items;
	if (likely(!has_jit[sum->entry.stack] && !has_jit[sum->entry.waker.stack]))
		return sums_add(jit->sums, sum, values);
	if (sum->entry.value_count) {
		/* Its values cannot be held back, so it is an epoch of its own. */
		struct sum alone = *sum;
		alone.epoch = alone.when;
		return sums_add(jit->sums, &alone, values);
	}
	if (jit->held.count == HELD_MAX)
		TRY(release(jit, HELD_MAX / 2));
	return vector_append(&jit->held, *sum);
}

uint64_t jit_epochs_frame(const struct jit_epochs *jit, uint32_t id, struct event_frame *frame)
{
	const struct stack_table *table = &jit->profile->stacks;
	const struct table_frame *stored = stack_table_frame(table, id);
	uint64_t dated = id < jit->frame_times.count ? jit->frame_times.items[id] : 0;
	*frame = (struct event_frame){
		.id = id,
		.module = stored->module,
		.address = stored->address,
		.name = dated ? "" : string_pool_text(&table->names, stored->name),
	};
	return dated - 1;
}

static int date_frame(struct jit_epochs *jit, uint32_t *id, uint64_t time, struct error *error)
{
	struct stack_table *table = &jit->profile->stacks;
	if (!is_jit_frame(jit->profile, *id) || stack_table_frame(table, *id)->name)
		return 0;
	struct event_frame frame;
	struct symbol_resolution resolution;
	jit_epochs_frame(jit, *id, &frame);
	TRY(symbolizer_resolve(jit->symbolizer, &frame, time, &resolution));
	TRY(stack_table_add_frame(table, frame.module, frame.address, resolution.levels[0].raw, id,
				  error));
	if (*id >= jit->frame_times.count)
		TRY(vector_resize(&jit->frame_times, table->frames.count + 1));
	jit->frame_times.items[*id] = time + 1;
	return 0;
}

static int date_stack(struct jit_epochs *jit, uint32_t *id, uint64_t time, struct error *error)
{
	struct stack_table *table = &jit->profile->stacks;
	if (!jit->stack_has_jit.items[*id])
		return 0;
	uint32_t epoch = (uint32_t)count_starts(jit, time);
	uint32_t dated = *id;
	jit->walk.count = 0;
	for (; jit->stack_has_jit.items[dated]; dated = stack_table_stack(table, dated)->parent) {
		const uint32_t *known = id_map_find(&jit->dated_stacks, id_map_key(epoch, dated));
		if (known) {
			dated = *known;
			break;
		}
		TRY(vector_append(&jit->walk, dated));
	}
	while (jit->walk.count) {
		uint32_t old = jit->walk.items[--jit->walk.count];
		uint32_t frame = stack_table_stack(table, old)->frame;
		TRY(date_frame(jit, &frame, time, error));
		TRY(stack_table_add_stack(table, dated, frame, &dated, error));
		TRY(id_map_set(&jit->dated_stacks, id_map_key(epoch, old), dated));
	}
	*id = dated;
	return 0;
}

int jit_epochs_finish(struct jit_epochs *jit, struct error *error)
{
	if (!has_jit_module(jit))
		return 0;
	TRY(mark_new_stacks(jit));
	TRY(release(jit, jit->held.count));
	vector_deinit(&jit->held);
	vector_for_each(sum, &jit->sums->all) {
		TRY(date_stack(jit, &sum->entry.stack, sum->when, error));
		TRY(date_stack(jit, &sum->entry.waker.stack, sum->when, error));
		sum->epoch = 0;
	}
	vector_for_each(sample, &jit->profile->samples)
		TRY(date_stack(jit, &sample->stack, sample->time, error));
	vector_for_each(interval, &jit->profile->intervals) {
		TRY(date_stack(jit, &interval->stack, interval->end - 1, error));
		TRY(date_stack(jit, &interval->waker.stack, interval->end - 1, error));
	}
	return jit->dated_stacks.count ? sums_merge(jit->sums) : 0;
}

void jit_epochs_deinit(struct jit_epochs *jit)
{
	vector_deinit(&jit->stack_has_jit);
	vector_deinit(&jit->held);
	vector_deinit(&jit->starts);
	vector_deinit(&jit->frame_times);
	id_map_deinit(&jit->dated_stacks);
	vector_deinit(&jit->walk);
}
