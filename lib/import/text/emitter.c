#include "lib/import/text/emitter.h"

#include <inttypes.h>

#include "base/units.h"
#include "event/info.h"

void emitter_deinit(struct emitter *emitter)
{
	stack_table_deinit(&emitter->table);
	string_pool_deinit(&emitter->modules);
	buffer_deinit(&emitter->text);
}

int emitter_start(struct emitter *emitter, const char *producer, uint64_t time, struct error *error)
{
	/* Text has no recording id, so one is made from the time of its first event. */
	struct event segment = {EVENT_SEGMENT, .cpu = EVENT_NO_CPU, .time = time,
				.segment.recording = hash_u64(time)};
	emitter->started = true;
	TRY(event_send(emitter->sink, &segment, error));
	return event_send(emitter->sink,
			  &(struct event){EVENT_INFO, .info = {INFO_PRODUCER, producer}}, error);
}

static int note_unread_lines(struct emitter *emitter, const struct lines *lines,
			     struct error *error)
{
	struct buffer *text = &emitter->text;
	struct event event = {.type = EVENT_NOTE};
	bool one = lines->unread == 1;
	buffer_clear(text);
	buffer_printf(text, "%s line%s could not be read and %s left out; %sline %" PRIu64,
		      units_count(lines->unread).text, one ? "" : "s", one ? "was" : "were",
		      one ? "" : "the first is ", lines->first_unread_number);
	event.note.quote_offset = (uint32_t)text->size;
	buffer_printf(text, ": %s", lines->first_unread);
	event.note.text = buffer_text(text);
	return text->failed ? error_no_memory(error) : event_send(emitter->sink, &event, error);
}

int emitter_finish(struct emitter *emitter, const struct lines *lines, uint64_t time,
		   struct error *error)
{
	if (lines->unread)
		TRY(note_unread_lines(emitter, lines, error));
	return event_send(emitter->sink,
			  &(struct event){EVENT_END, .cpu = EVENT_NO_CPU, .time = time}, error);
}

static int find_module(struct emitter *emitter, enum module_kind kind, struct span path,
		       uint32_t *module, struct error *error)
{
	struct buffer *key = &emitter->text;
	size_t known = string_pool_count(&emitter->modules);
	buffer_clear(key);
	buffer_add_u8(key, (uint8_t)('0' + kind));
	buffer_add(key, path.at, path.size);
	if (key->failed ||
	    string_pool_add(&emitter->modules, (const char *)key->bytes, key->size, module))
		return error_no_memory(error);
	if (*module < known)
		return 0;
	struct event event = {EVENT_MODULE,
			      .module = {*module, kind, MODULE_NAMES_FINAL,
					 .path = string_pool_text(&emitter->modules, *module) + 1}};
	return event_send(emitter->sink, &event, error);
}

int emitter_frame(struct emitter *emitter, enum module_kind kind, struct span path,
		  struct span name, uint64_t address, uint32_t *frame, struct error *error)
{
	uint32_t module;
	TRY(find_module(emitter, kind, path, &module, error));
	buffer_clear(&emitter->text);
	buffer_add(&emitter->text, name.at, name.size);
	const char *text = buffer_text(&emitter->text);
	if (emitter->text.failed)
		return error_no_memory(error);
	return stack_table_add_frame(&emitter->table, module, address, *text ? text : NULL, frame,
				     error);
}

int emitter_too_deep(const struct lines *lines, struct error *error)
{
	return error_set(error, E2BIG,
			 "line %" PRIu64 ": the stack is deeper than the limit of %d frames",
			 lines->number, EVENT_DEPTH_MAX);
}
