#include "lib/profile/load/catalog.h"

#include "event/texts.h"

/* The profile's number for a segment's id: 0 for none. */
#define MAPPED(map, id) ((id) < (map)->count ? (map)->items[id] : 0)

#define SET_MAPPED(map, id, value)                                                      \
	(likely((id) == (map)->count) ? vector_append(map, value) : ({                  \
		int grown_ = (id) < (map)->count ? 0 : vector_resize(map, (id) + 1ULL); \
		if (grown_ == 0)                                                        \
			(map)->items[id] = (value);                                     \
		grown_;                                                                 \
	}))

int catalog_init(struct catalog *catalog, struct profile *profile)
{
	const struct profile_naming *naming = &profile->options->naming;
	catalog->profile = profile;
	catalog->symbolizer = symbolizer_create(&(struct symbolizer_options){
		.no_inline = naming->no_inline,
		.lines = naming->lines,
		.no_demangle = naming->no_demangle,
		.symfs = naming->symfs,
		.debug_dirs = naming->debug_dirs.items,
		.debug_dir_count = naming->debug_dirs.count,
	});
	return catalog->symbolizer ? 0 : -ENOMEM;
}

void catalog_deinit(struct catalog *catalog)
{
	symbolizer_destroy(catalog->symbolizer);
	vector_deinit(&catalog->modules);
	vector_deinit(&catalog->frames);
	vector_deinit(&catalog->stacks);
	vector_deinit(&catalog->sources);
	hash_index_deinit(&catalog->module_index);
	id_map_deinit(&catalog->info_places);
	id_map_deinit(&catalog->tally_places);
	id_map_deinit(&catalog->note_places);
	vector_deinit(&catalog->info_recordings);
}

/* Those with names are indexed already. */
static int index_frames(struct stack_table *table, struct error *error)
{
	size_t count = table->frames.count;
	for (uint32_t i = 0; i < count; i++) {
		struct table_frame frame = table->frames.items[i];
		uint32_t id;
		table->frames.count = i;
		if (!frame.name)
			TRY(stack_table_add_frame(table, frame.module, frame.address, NULL, &id,
						  error));
	}
	table->frames.count = count;
	return 0;
}

/* A stack that comes twice keeps its second number too. */
static int index_stacks(struct stack_table *table, struct error *error)
{
	size_t count = table->stacks.count;
	for (uint32_t i = 0; i < count; i++) {
		struct table_stack stack = table->stacks.items[i];
		uint32_t id;
		table->stacks.count = i;
		TRY(stack_table_add_stack(table, stack.parent, stack.frame, &id, error));
	}
	table->stacks.count = count;
	return 0;
}

int catalog_restart(struct catalog *catalog, struct error *error)
{
	catalog->modules.count = 0;
	catalog->frames.count = 0;
	catalog->stacks.count = 0;
	catalog->same_stacks = 0;
	catalog->sources.count = 0;
	if (catalog->seeks_repeats || !catalog->profile->stacks.stacks.count)
		return 0;
	catalog->seeks_repeats = true;
	TRY(index_frames(&catalog->profile->stacks, error));
	return index_stacks(&catalog->profile->stacks, error);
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
	struct profile *profile = catalog->profile;
	uint32_t place;
	TRY(event_keep_text(&catalog->profile->strings, &info.key));
	TRY(event_keep_text(&catalog->profile->strings, &info.value));
	TRY(find_place(&catalog->info_places, info.key, profile->info.count, &place));
	if (place == profile->info.count) {
		TRY(vector_append(&catalog->info_recordings, catalog->recording));
		return vector_append(&profile->info, info);
	}
	if (catalog->info_recordings.items[place] == catalog->recording)
		profile->info.items[place] = info;
	return 0;
}

static int define_tally(struct catalog *catalog, struct event_tally tally)
{
	struct profile *profile = catalog->profile;
	uint32_t place;
	TRY(event_keep_text(&catalog->profile->strings, &tally.name));
	TRY(find_place(&catalog->tally_places, tally.name, profile->tallies.count, &place));
	if (place == profile->tallies.count)
		return vector_append(&profile->tallies, tally);
	profile->tallies.items[place].amount += tally.amount;
	return 0;
}

static int define_note(struct catalog *catalog, const char *text)
{
	struct profile *profile = catalog->profile;
	uint32_t place;
	TRY(event_keep_text(&catalog->profile->strings, &text));
	TRY(find_place(&catalog->note_places, text, profile->notes.count, &place));
	return place == profile->notes.count ? vector_append(&profile->notes, text) : 0;
}

static bool same_setup(const struct event_source *a, const struct event_source *b)
{
	return a->name == b->name && a->use == b->use && a->unit == b->unit &&
	       a->status == b->status && a->flags == b->flags && a->frequency == b->frequency &&
	       a->period == b->period && a->decimals == b->decimals && a->scale == b->scale &&
	       a->label == b->label;
}

/* Sets taken[1 + index] for each of the profile's sources that another id stands for. */
static void mark_taken(const struct catalog *catalog, uint32_t but_for, bool *taken)
{
	for (uint32_t id = 0; id < catalog->sources.count; id++)
		taken[catalog->sources.items[id]] |= id != but_for;
}

/* Those of the segment's sources before `id` that are read with `leader`'s samples. */
static uint32_t count_members(const struct catalog *catalog, uint32_t leader, uint32_t id)
{
	uint32_t count = 0;
	for (uint32_t other = 0; other < MIN(id, catalog->sources.count); other++) {
		uint32_t index = catalog_source(catalog, other);
		if (index == PROFILE_NONE)
			continue;
		const struct event_source *source = &catalog->profile->sources.items[index].is;
		count += source->use == SOURCE_MEMBER && source->leader == leader;
	}
	return count;
}

static int define_source(struct catalog *catalog, struct event_source source, struct error *error)
{
	struct profile *profile = catalog->profile;
	uint32_t id = source.id;
	uint32_t leader =
		source.leader == id ? PROFILE_NONE : catalog_source(catalog, source.leader);
	TRY(event_keep_source_texts(&catalog->profile->strings, &source));
	uint32_t position = count_members(catalog, leader, id);
	bool taken[1 + EVENT_SOURCES_MAX] = {0};
	mark_taken(catalog, id, taken);
	vector_for_each(known, &profile->sources) {
		const struct event_source *is = &known->is;
		if (same_setup(is, &source) && known->position == position &&
		    is->leader == (leader == PROFILE_NONE ? is->id : leader) && !taken[1 + is->id])
			return SET_MAPPED(&catalog->sources, id, is->id + 1);
	}
	if (profile->sources.count == EVENT_SOURCES_MAX || id >= EVENT_SOURCES_MAX)
		return error_set(error, E2BIG, "there are more than %d different events",
				 EVENT_SOURCES_MAX);
	source.id = (uint32_t)profile->sources.count;
	source.leader = leader == PROFILE_NONE ? source.id : leader;
	TRY(vector_append(&profile->sources,
			  (struct profile_source){.is = source, .position = position}));
	return SET_MAPPED(&catalog->sources, id, source.id + 1);
}

static int define_module(struct catalog *catalog, struct event_module module)
{
	struct profile *profile = catalog->profile;
	uint32_t id = module.id;
	uint32_t build_id = 0;
	TRY(event_keep_text(&catalog->profile->strings, &module.path));
	if (module.build_id_size)
		TRY(string_pool_add(&profile->strings, (const char *)module.build_id,
				    module.build_id_size, &build_id));
	module.build_id = (const uint8_t *)string_pool_text(&profile->strings, build_id);

	uint64_t hash = hash_pair(hash_pair((uintptr_t)module.path, build_id),
				  hash_pair(module.pid, module.instance));
	hash_index_for_each(probe, &catalog->module_index, hash) {
		const struct event_module *known = profile_module(profile, probe.id);
		if (known->path == module.path && known->build_id == module.build_id &&
		    known->kind == module.kind && known->flags == module.flags &&
		    known->pid == module.pid && known->instance == module.instance)
			return SET_MAPPED(&catalog->modules, id, probe.id);
	}
	module.id = (uint32_t)profile->modules.count + 1;
	TRY(vector_append(&profile->modules, module));
	TRY(hash_index_add(&catalog->module_index, hash, module.id));
	TRY(symbolizer_add_module(catalog->symbolizer, &module));
	return SET_MAPPED(&catalog->modules, id, module.id);
}

static int define_frame(struct catalog *catalog, const struct event_frame *frame,
			struct error *error)
{
	struct stack_table *table = &catalog->profile->stacks;
	uint32_t module = MAPPED(&catalog->modules, frame->module);
	uint32_t id = (uint32_t)table->frames.count + 1;
	if (catalog->seeks_repeats || (frame->name && *frame->name))
		TRY(stack_table_add_frame(table, module, frame->address, frame->name, &id, error));
	else
		TRY(vector_append(&table->frames, (struct table_frame){frame->address, module, 0}));
	return SET_MAPPED(&catalog->frames, frame->id, id);
}

static bool is_filtered_marker(const struct table_frame *frame)
{
	return !frame->module && !frame->name && frame->address == MARKER_FILTERED;
}

static uint32_t mapped_stack(const struct catalog *catalog, uint32_t id)
{
	return id <= catalog->same_stacks ? id : MAPPED(&catalog->stacks, id);
}

int catalog_define_stack(struct catalog *catalog, const struct event_stack *stack,
			 struct error *error)
{
	struct stack_table *table = &catalog->profile->stacks;
	uint32_t frame = MAPPED(&catalog->frames, stack->frame);
	uint32_t parent = mapped_stack(catalog, stack->parent);
	uint32_t id = 0;
	if (frame && catalog->seeks_repeats) {
		TRY(stack_table_add_stack(table, parent, frame, &id, error));
	} else if (frame) {
		TRY(vector_append(&table->stacks, (struct table_stack){parent, frame}));
		id = (uint32_t)table->stacks.count;
	}
	if (id && !parent && is_filtered_marker(stack_table_frame(table, frame)))
		catalog->profile->filtered_stack = id;
	if (id != stack->id || id != catalog->same_stacks + 1)
		return SET_MAPPED(&catalog->stacks, stack->id, id);
	catalog->same_stacks = id;
	return 0;
}

int catalog_append_chain(struct catalog *catalog, const struct event_chain *run)
{
	__auto_type stacks = &catalog->profile->stacks.stacks;
	if (catalog->seeks_repeats || !run->parent || run->parent >= run->first ||
	    stacks->count != catalog->same_stacks || run->first != stacks->count + 1)
		return 0;
	TRY(vector_reserve(stacks, stacks->count + run->count));
	struct table_stack *added = stacks->items + stacks->count;
	const struct event_chain given = *run;
	for (uint32_t i = 0, parent = given.parent; i < given.count; parent = given.first + i++) {
		added[i] = (struct table_stack){parent, MAPPED(&catalog->frames, given.frames[i])};
		if (!added[i].frame)
			return 0;
	}
	stacks->count = catalog->same_stacks += given.count;
	return 1;
}

static int define_symbol(struct catalog *catalog, struct event_symbol symbol)
{
	symbol.module = MAPPED(&catalog->modules, symbol.module);
	return symbol.module ? symbolizer_add_symbol(catalog->symbolizer, &symbol) : 0;
}

static int define_lines(struct catalog *catalog, struct event_lines lines)
{
	lines.module = MAPPED(&catalog->modules, lines.module);
	return lines.module ? symbolizer_add_lines(catalog->symbolizer, &lines) : 0;
}

int catalog_define(struct catalog *catalog, const struct event *event, struct error *error)
{
	switch (event->type) {
	case EVENT_INFO:
		return define_info(catalog, event->info);
	case EVENT_SOURCE:
		return define_source(catalog, event->source, error);
	case EVENT_NOTE:
		return define_note(catalog, event->note.text);
	case EVENT_MODULE:
		return define_module(catalog, event->module);
	case EVENT_FRAME:
		return define_frame(catalog, &event->frame, error);
	case EVENT_STACK:
		return catalog_define_stack(catalog, &event->stack, error);
	case EVENT_SYMBOL:
		return define_symbol(catalog, event->symbol);
	case EVENT_LINES:
		return define_lines(catalog, event->lines);
	case EVENT_TALLY:
		return define_tally(catalog, event->tally);
	default:
		return 0;
	}
}

uint32_t catalog_source(const struct catalog *catalog, uint32_t source)
{
	uint32_t mapped = MAPPED(&catalog->sources, source);
	return mapped ? mapped - 1 : PROFILE_NONE;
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
		*stack = mapped_stack(catalog, *stack);
}

int catalog_translate_source(const struct catalog *catalog, struct event *event,
			     struct error *error)
{
	if (event->type != EVENT_SAMPLE && event->type != EVENT_COUNTER)
		return 0;
	uint32_t *source =
		event->type == EVENT_SAMPLE ? &event->sample.source : &event->counter.source;
	*source = catalog_source(catalog, *source);
	if (*source == PROFILE_NONE)
		return error_set(error, EINVAL, "it has data for an event that it does not define");
	return 0;
}
