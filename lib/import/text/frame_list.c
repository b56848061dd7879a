#include "lib/import/text/frame_list.h"

int frame_list_flush(struct frame_list *list, struct error *error)
{
	uint32_t frame;
	if (!list->nest.count)
		return 0;
	TRY(emitter_nest(list->emitter, list->nest.items, list->nest.count, &frame, error));
	list->nest.count = 0;
	return vector_append(&list->frames, frame);
}

int frame_list_add(struct frame_list *list, uint32_t frame, uint64_t address, bool inlined,
		   struct error *error)
{
	/*
	 * perf also calls a function inlined when its debug info and its symbol spell it
	 * differently. The next frame is then its caller, which is at another address.
	 */
	bool holds = list->awaits_holder && (!list->nest_address || address == list->nest_address);
	bool is_named = stack_table_frame(&list->emitter->table, frame)->name;
	if (!holds || !is_named || list->nest.count == EVENT_LINES_MAX)
		TRY(frame_list_flush(list, error));
	list->nest_address = address;
	list->awaits_holder = inlined && is_named;
	return vector_append(&list->nest, (struct emitter_level){.frame = frame});
}

int frame_list_set_source(struct frame_list *list, struct span place, bool inlined)
{
	/* A reader may have put the frame straight into `frames`, expecting no source line. */
	if (!list->nest.count) {
		uint32_t frame = list->frames.items[--list->frames.count];
		list->nest_address = 0;
		list->awaits_holder = false;
		TRY(vector_append(&list->nest, (struct emitter_level){.frame = frame}));
	}
	struct emitter_level *level = vector_last(&list->nest);
	if (!stack_table_frame(&list->emitter->table, level->frame)->name)
		return 0;
	list->awaits_holder |= inlined;
	struct span digits = span_after_last(place, ':');
	struct span file = span_before(place, digits.at);
	uint64_t line;
	if (file.size < 2 || span_is(file, "??:") || !span_take_number(&digits, &line) ||
	    digits.size || line > UINT32_MAX)
		return 0;
	level->line = (uint32_t)line;
	return string_pool_add(&list->emitter->files, file.at, file.size - 1, &level->file);
}

void frame_list_deinit(struct frame_list *list)
{
	vector_deinit(&list->frames);
	vector_deinit(&list->nest);
}
