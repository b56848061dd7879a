#include "lib/import/emitter.h"

#include "event/info.h"

/*
 * Source lines belong to an address, and an input may give none, or the same one for different
 * code. So each nest gets an address of its own, from a range in which no real code lies.
 */
#define FIRST_NEST_ADDRESS (1ULL << 62)

enum {
	RECYCLED_STACKS_MIN = 500000 /* as many as in a segment of the recorder */
};

void emitter_deinit(struct emitter *emitter)
{
	stack_table_deinit(&emitter->table);
	string_pool_deinit(&emitter->modules);
	vector_deinit(&emitter->spanned);
	string_pool_deinit(&emitter->files);
	string_pool_deinit(&emitter->nests);
	vector_deinit(&emitter->nest_frames);
	buffer_deinit(&emitter->text);
}

int emitter_start(struct emitter *emitter, const char *producer, uint64_t time, struct error *error)
{
	/* These inputs have no recording id, so one is made from the time of the first event. */
	struct event segment = {EVENT_SEGMENT, .cpu = EVENT_NO_CPU, .time = time,
				.segment.recording = hash_u64(time)};
	emitter->started = true;
	TRY(event_send(emitter->sink, &segment, error));
	return event_send(emitter->sink,
			  &(struct event){EVENT_INFO, .info = {INFO_PRODUCER, producer}}, error);
}

int emitter_finish(struct emitter *emitter, bool wants_lines, const char *remedy,
		   struct error *error)
{
	if (wants_lines && string_pool_count(&emitter->files) == 1)
		TRY(event_send_note(emitter->sink, error,
				    "--lines has no effect on an input with no source lines%s",
				    remedy));
	struct event end = {EVENT_END, .cpu = EVENT_NO_CPU, .time = emitter->end};
	return event_send(emitter->sink, &end, error);
}

enum module_kind emitter_module_kind(struct span path)
{
	struct span name = span_after_last(path, '/');
	if (!path.size || span_is(path, "[unknown]") || span_is(path, "inlined"))
		return MODULE_UNKNOWN;
	if (span_is(path, "[jit]") || span_starts(path, "[JIT]") || span_starts(name, "jitted-") ||
	    (span_starts(name, "perf-") && span_ends(name, ".map")))
		return MODULE_JIT;
	if (span_is(path, "[heap]") || span_starts(path, "[stack") || span_starts(path, "[anon"))
		return MODULE_UNKNOWN;
	/* This counts "[vdso]" as the kernel, as stackcollapse-perf.pl --kernel does. */
	if (span_starts(path, "[") || span_starts(name, "vmlinux") || span_ends(name, ".ko") ||
	    span_find(name, ".ko."))
		return MODULE_KERNEL;
	return span_ends(name, ".so") || span_find(name, ".so.") ? MODULE_LIBRARY : MODULE_PROGRAM;
}

int emitter_module(struct emitter *emitter, struct event_module module, struct span path,
		   uint32_t *id, struct error *error)
{
	struct buffer *key = &emitter->text;
	size_t known = string_pool_count(&emitter->modules);
	buffer_clear(key);
	buffer_add_u8(key, (uint8_t)module.kind);
	buffer_add_u8(key, (uint8_t)module.flags);
	buffer_add_u8(key, (uint8_t)module.build_id_size);
	buffer_add(key, module.build_id, module.build_id_size);
	size_t path_offset = key->size;
	buffer_add(key, path.at, path.size);
	if (key->failed ||
	    string_pool_add(&emitter->modules, (const char *)key->bytes, key->size, id))
		return error_no_memory(error);
	if (*id < known)
		return 0;
	module.id = *id;
	module.path = string_pool_text(&emitter->modules, *id) + path_offset;
	return event_send(emitter->sink, &(struct event){EVENT_MODULE, .module = module}, error);
}

int emitter_frame(struct emitter *emitter, uint32_t module, struct span name, uint64_t address,
		  uint32_t *frame, struct error *error)
{
	buffer_clear(&emitter->text);
	buffer_add(&emitter->text, name.at, name.size);
	const char *text = buffer_text(&emitter->text);
	if (emitter->text.failed)
		return error_no_memory(error);
	return stack_table_add_frame(&emitter->table, module, address, *text ? text : NULL, frame,
				     error);
}

/*
 * Readers take an address that no symbol covers for a function of its own. One nameless symbol over
 * all of a module's nests makes them tell its functions apart by name, as they do its other frames.
 */
static int span_module(struct emitter *emitter, uint32_t module, struct error *error)
{
	if (module >= emitter->spanned.count)
		TRY(vector_resize(&emitter->spanned, module + 1ULL));
	if (emitter->spanned.items[module])
		return 0;
	emitter->spanned.items[module] = true;
	struct event symbol = {EVENT_SYMBOL, .symbol = {module, .size = INT64_MAX}};
	return event_send(emitter->sink, &symbol, error);
}

static int define_nest(struct emitter *emitter, const struct emitter_level *levels, size_t count,
		       uint32_t *frame, struct error *error)
{
	struct stack_table *table = &emitter->table;
	uint32_t module = stack_table_frame(table, levels[count - 1].frame)->module;
	uint64_t address = FIRST_NEST_ADDRESS + emitter->nest_frames.count;
	struct event_line lines[EVENT_LINES_MAX];
	for (size_t i = 0; i < count; i++) {
		uint32_t name = stack_table_frame(table, levels[i].frame)->name;
		lines[i] = (struct event_line){
			.function = string_pool_text(&table->names, name),
			.file = string_pool_text(&emitter->files, levels[i].file),
			.line = levels[i].line};
	}
	TRY(span_module(emitter, module, error));
	TRY(stack_table_add_frame(table, module, address, NULL, frame, error));
	TRY(vector_append(&emitter->nest_frames, *frame));
	struct event event = {EVENT_LINES, .lines = {module, address, (uint32_t)count, lines}};
	return event_send(emitter->sink, &event, error);
}

int emitter_nest(struct emitter *emitter, const struct emitter_level *levels, size_t count,
		 uint32_t *frame, struct error *error)
{
	*frame = levels->frame;
	if (count == 1 && !levels->file)
		return 0;
	uint32_t id;
	TRY(string_pool_add(&emitter->nests, (const char *)levels, count * sizeof(*levels), &id));
	if (id > emitter->nest_frames.count)
		return define_nest(emitter, levels, count, frame, error);
	*frame = emitter->nest_frames.items[id - 1];
	return 0;
}

void emitter_recycle_stacks(struct emitter *emitter)
{
	if (emitter->table.stacks.count < RECYCLED_STACKS_MIN)
		return;
	emitter->table.stacks.count = 0;
	hash_index_clear(&emitter->table.stack_index);
}

int emitter_stack(struct emitter *emitter, const uint32_t *frames, size_t count, uint32_t *stack,
		  struct error *error)
{
	for (*stack = 0; count--;)
		TRY(stack_table_add_stack(&emitter->table, *stack, frames[count], stack, error));
	return 0;
}
