#include "lib/recording/catalog.h"

#include "event/name.h"
#include "event/texts.h"
#include "recording/replay.h"

/* The recording's number for one of the segment's ids: 0 for none. */
#define MAPPED(map, id) ((id) < (map)->count ? (map)->items[id] : 0)

#define SET_MAPPED(map, id, value)                                                      \
	({                                                                              \
		int grown_ = (id) < (map)->count ? 0 : vector_resize(map, (id) + 1ULL); \
		if (grown_ == 0)                                                        \
			(map)->items[id] = (value);                                     \
		grown_;                                                                 \
	})

void catalog_deinit(struct catalog *catalog)
{
	vector_deinit(&catalog->modules);
	vector_deinit(&catalog->frames);
	vector_deinit(&catalog->stacks);
	vector_deinit(&catalog->sources);
	vector_deinit(&catalog->chain);
	id_map_deinit(&catalog->info_places);
	id_map_deinit(&catalog->tally_places);
	id_map_deinit(&catalog->note_places);
	vector_deinit(&catalog->info_recorders);
}

void catalog_restart(struct catalog *catalog)
{
	catalog->modules.count = 0;
	catalog->frames.count = 0;
	catalog->stacks.count = catalog->same_stacks = 0;
	catalog->sources.count = 0;
}

/* Finds where an interned string has its place, or gives it `next`. */
static int find_place(struct id_map *places, const char *text, size_t next, uint32_t *place)
{
	const uint32_t *known = id_map_find(places, (uintptr_t)text);
	*place = known ? *known : (uint32_t)next;
	return known ? 0 : id_map_set(places, (uintptr_t)text, *place);
}

static int define_info(struct catalog *catalog, struct event_info info)
{
	struct recording *recording = catalog->recording;
	uint32_t place;
	TRY(find_place(&catalog->info_places, info.key, recording->info.count, &place));
	if (place == recording->info.count) {
		TRY(vector_append(&catalog->info_recorders, catalog->recorder));
		return vector_append(&recording->info, info);
	}
	if (catalog->info_recorders.items[place] == catalog->recorder)
		recording->info.items[place] = info;
	return 0;
}

static int define_tally(struct catalog *catalog, struct event_tally tally)
{
	struct recording *recording = catalog->recording;
	uint32_t place;
	TRY(find_place(&catalog->tally_places, tally.name, recording->tallies.count, &place));
	if (place == recording->tallies.count)
		return vector_append(&recording->tallies, tally);
	recording->tallies.items[place].amount += tally.amount;
	return 0;
}

static int define_note(struct catalog *catalog, const char *text)
{
	struct recording *recording = catalog->recording;
	uint32_t place;
	TRY(find_place(&catalog->note_places, text, recording->notes.count, &place));
	return place == recording->notes.count ? vector_append(&recording->notes, text) : 0;
}

static bool same_setup(const struct recording_source *known, const struct event_source *b)
{
	const struct event_source *a = &known->is;
	return known->recorded_name == b->name && a->use == b->use && a->unit == b->unit &&
	       a->status == b->status && a->flags == b->flags && a->frequency == b->frequency &&
	       a->period == b->period && a->decimals == b->decimals && a->scale == b->scale &&
	       a->label == b->label;
}

/* Counts the segment's sources before `id` whose values come with `leader`'s samples. */
static uint32_t count_members(const struct catalog *catalog, uint32_t leader, uint32_t id)
{
	uint32_t count = 0;
	for (uint32_t other = 0; other < MIN(id, catalog->sources.count); other++) {
		uint32_t index = catalog_source(catalog, other);
		if (index == RECORDING_NONE)
			continue;
		const struct event_source *source = &catalog->recording->sources.items[index].is;
		count += source->use == SOURCE_MEMBER && source->leader == leader;
	}
	return count;
}

static int interpret_name(struct recording *recording, struct recording_source *source)
{
	struct event_name parts = event_name_split(source->is.name);
	source->is_off_cpu =
		source->is.unit == UNIT_NANOSECONDS &&
		(source_state_of_waits(source->is.flags) != TASK_UNKNOWN ||
		 event_name_parts_equal(parts.event, event_name_split(EVENT_NAME_OFF_CPU).event));
	if (!parts.core_type.left || source->is.use == SOURCE_COUNTED)
		return 0;
	CLEANUP(buffer_deinit) struct buffer name = {0};
	buffer_add(&name, parts.event.at, parts.event.left);
	if (parts.modifiers.left)
		buffer_printf(&name, ":%.*s", (int)parts.modifiers.left, parts.modifiers.at);
	const char *text = buffer_text(&name);
	TRY(buffer_status(&name));
	source->common_name = string_pool_copy(&recording->strings, text);
	return source->common_name ? 0 : -ENOMEM;
}

/* Makes a new source one event with those that its segment has for other types of core. */
static void join_core_types(const struct catalog *catalog, struct recording_source *source)
{
	struct recording_source *first = NULL;
	for (uint32_t id = 0; source->common_name && id < catalog->sources.count; id++) {
		uint32_t index = catalog_source(catalog, id);
		struct recording_source *other =
			index == RECORDING_NONE ? NULL : &catalog->recording->sources.items[index];
		if (!other || other->common_name != source->common_name ||
		    other->is.use != source->is.use)
			continue;
		/* The same event twice on one type of core would count everything twice. */
		if (event_name_parts_equal(event_name_split(other->recorded_name).core_type,
					   event_name_split(source->recorded_name).core_type))
			return;
		first = first ? first : other;
	}
	if (!first)
		return;
	source->event = first->event;
	source->is.name = first->is.name = source->common_name;
}

static int define_source(struct catalog *catalog, struct event_source source, struct error *error)
{
	struct recording *recording = catalog->recording;
	uint32_t id = source.id;
	uint32_t leader =
		source.leader == id ? RECORDING_NONE : catalog_source(catalog, source.leader);
	uint32_t position = count_members(catalog, leader, id);
	/* Two sources of one segment stay apart, even if they were set up alike. */
	bool taken[1 + EVENT_SOURCES_MAX] = {0};
	for (uint32_t other = 0; other < catalog->sources.count; other++)
		taken[catalog->sources.items[other]] |= other != id;
	vector_for_each(known, &recording->sources) {
		const struct event_source *is = &known->is;
		if (same_setup(known, &source) && known->position == position &&
		    is->leader == (leader == RECORDING_NONE ? is->id : leader) &&
		    !taken[1 + is->id])
			return SET_MAPPED(&catalog->sources, id, is->id + 1);
	}
	if (recording->sources.count == EVENT_SOURCES_MAX || id >= EVENT_SOURCES_MAX)
		return error_set(
			error, E2BIG,
			"the inputs have more than the limit of %d different events between them; read fewer at a time",
			EVENT_SOURCES_MAX);
	source.id = (uint32_t)recording->sources.count;
	source.leader = leader == RECORDING_NONE ? source.id : leader;
	struct recording_source added = {.is = source,
					 .position = position,
					 .recorded_name = source.name,
					 .event = source.id};
	TRY(interpret_name(recording, &added));
	join_core_types(catalog, &added);
	TRY(vector_append(&recording->sources, added));
	return SET_MAPPED(&catalog->sources, id, source.id + 1);
}

static int define_module(struct catalog *catalog, struct event_module module)
{
	struct recording *recording = catalog->recording;
	uint32_t id = module.id;
	uint32_t build_id = 0;
	TRY(event_keep_text(&recording->strings, &module.path));
	if (module.build_id_size)
		TRY(string_pool_add(&recording->strings, (const char *)module.build_id,
				    module.build_id_size, &build_id));
	module.build_id = (const uint8_t *)string_pool_text(&recording->strings, build_id);

	uint64_t hash = hash_pair(hash_pair((uintptr_t)module.path, build_id),
				  hash_pair(module.pid, module.instance));
	hash_index_for_each(probe, &recording->module_index, hash) {
		const struct event_module *known = recording_module(recording, probe.id);
		if (known->path == module.path && known->build_id == module.build_id &&
		    known->kind == module.kind && known->flags == module.flags &&
		    known->pid == module.pid && known->instance == module.instance)
			return SET_MAPPED(&catalog->modules, id, probe.id);
	}
	module.id = (uint32_t)recording->modules.count + 1;
	recording->has_jit |= module.kind == MODULE_JIT;
	TRY(vector_append(&recording->modules, module));
	TRY(hash_index_add(&recording->module_index, hash, module.id));
	TRY(symbolizer_add_module(recording->symbolizer, &module));
	return SET_MAPPED(&catalog->modules, id, module.id);
}

static int define_frame(struct catalog *catalog, const struct event_frame *frame,
			struct error *error)
{
	uint32_t id;
	TRY(stack_table_add_frame(&catalog->recording->stacks,
				  MAPPED(&catalog->modules, frame->module), frame->address,
				  frame->name, &id, error));
	return SET_MAPPED(&catalog->frames, frame->id, id);
}

int catalog_define_chain(struct catalog *catalog, const struct event_chain *chain,
			 struct error *error)
{
	struct stack_table *table = &catalog->recording->stacks;
	uint32_t parent = catalog_stack(catalog, chain->parent);
	TRY(vector_reserve(&catalog->chain, chain->count));
	uint32_t *frames = catalog->chain.items;
	for (uint32_t i = 0; i < chain->count; i++) {
		frames[i] = MAPPED(&catalog->frames, chain->frames[i]);
		if (!frames[i])
			return error_set(error, EINVAL, "it has a frame that it does not define");
	}
	catalog->same_stacks = MIN(catalog->same_stacks, chain->first - 1);
	uint32_t place = chain->first - catalog->same_stacks, last = chain->count - 1;
	TRY(SET_MAPPED(&catalog->stacks, place + last, 0));
	uint32_t *stacks = &catalog->stacks.items[place];
	TRY(stack_table_add_path(table, parent, frames, chain->count, stacks, error));
	/* A stack's number is above its parent's, so the two ends of a chain speak for all of it.
	 */
	if (place == 1 && stacks[0] == chain->first && stacks[last] == chain->first + last)
		catalog->same_stacks += chain->count;
	const struct table_frame *outermost = stack_table_frame(table, frames[0]);
	if (!parent && !outermost->module && !outermost->name &&
	    outermost->address == MARKER_FILTERED)
		catalog->recording->filtered_stack = stacks[0];
	return 0;
}

static int define_symbol(struct catalog *catalog, struct event_symbol symbol)
{
	struct recording *recording = catalog->recording;
	recording->jit_changes += symbol.born || symbol.died;
	symbol.module = MAPPED(&catalog->modules, symbol.module);
	return symbol.module ? symbolizer_add_symbol(recording->symbolizer, &symbol) : 0;
}

static int define_lines(struct catalog *catalog, struct event_lines lines)
{
	lines.module = MAPPED(&catalog->modules, lines.module);
	return lines.module ? symbolizer_add_lines(catalog->recording->symbolizer, &lines) : 0;
}

static int define_line_text(struct catalog *catalog, struct event_line_text line)
{
	line.module = MAPPED(&catalog->modules, line.module);
	return line.module ? line_texts_add(&catalog->recording->line_texts, &line) : 0;
}

/* Takes a definition that has no id for later events to use. */
static int define_fact(struct catalog *catalog, const struct event *event)
{
	switch (event->type) {
	case EVENT_SYMBOL:
		return define_symbol(catalog, event->symbol);
	case EVENT_LINES:
		return define_lines(catalog, event->lines);
	case EVENT_LINE_TEXT:
		return define_line_text(catalog, event->line_text);
	case EVENT_INFO:
		return define_info(catalog, event->info);
	case EVENT_NOTE:
		return define_note(catalog, event->note.text);
	case EVENT_TALLY:
		return define_tally(catalog, event->tally);
	default:
		return 0;
	}
}

int catalog_define(struct catalog *catalog, const struct event *event, struct error *error)
{
	const struct event_stack *stack = &event->stack;
	switch (event->type) {
	case EVENT_MODULE:
		return define_module(catalog, event->module);
	case EVENT_FRAME:
		return define_frame(catalog, &event->frame, error);
	case EVENT_STACK:
		return catalog_define_chain(
			catalog, &(struct event_chain){stack->id, stack->parent, 1, &stack->frame},
			error);
	case EVENT_SOURCE:
		return define_source(catalog, event->source, error);
	default:
		return catalog->again ? 0 : define_fact(catalog, event);
	}
}

uint32_t catalog_source(const struct catalog *catalog, uint32_t source)
{
	uint32_t mapped = MAPPED(&catalog->sources, source);
	return mapped ? mapped - 1 : RECORDING_NONE;
}

uint32_t *event_stack_field(struct event *event)
{
	switch (event->type) {
	case EVENT_SAMPLE:
		return &event->sample.stack;
	case EVENT_SWITCH_OUT:
	case EVENT_WAIT_STACK:
		return &event->wait.stack;
	case EVENT_WAKE:
		return &event->wake.stack;
	case EVENT_TASK:
		return &event->task.now.stack;
	default:
		return NULL;
	}
}

void catalog_translate_stack(const struct catalog *catalog, struct event *event)
{
	uint32_t *stack = event_stack_field(event);
	if (stack)
		*stack = catalog_stack(catalog, *stack);
}
