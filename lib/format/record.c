#include "lib/format/record.h"

enum field_kind {
	FIELD_END,
	FIELD_NUMBER,
	FIELD_STRING,
	FIELD_TIME, /* stored as its distance before the event's own time */
	FIELD_BUILD_ID,
	FIELD_LEVELS,
};

struct field {
	enum field_kind kind;
	uint8_t offset;
	uint8_t size;
	uint64_t most;
};

#define FIELD(kind, member, most)                                             \
	{                                                                     \
		kind, offsetof(struct event, member),                         \
			sizeof(__typeof__(((struct event *)0)->member)), most \
	}
#define U32(member) FIELD(FIELD_NUMBER, member, UINT32_MAX)
#define U64(member) FIELD(FIELD_NUMBER, member, UINT64_MAX)
#define BELOW(member, limit) FIELD(FIELD_NUMBER, member, (limit)-1)
#define STRING(member) FIELD(FIELD_STRING, member, 0)
#define TIME(member) FIELD(FIELD_TIME, member, 0)

enum {
	FIELDS_MAX = 12,
	DECIMALS_LIMIT = 19
};

static const struct field record_fields[EVENT_TYPE_COUNT][FIELDS_MAX + 1] = {
	[EVENT_INFO] = {STRING(info.key), STRING(info.value)},
	[EVENT_SOURCE] = {BELOW(source.id, EVENT_SOURCES_MAX), STRING(source.name),
			  BELOW(source.use, SOURCE_USE_COUNT), BELOW(source.unit, UNIT_COUNT),
			  BELOW(source.status, SOURCE_STATUS_COUNT), U32(source.flags),
			  U32(source.leader), U64(source.frequency), U64(source.period),
			  BELOW(source.decimals, DECIMALS_LIMIT), STRING(source.scale),
			  STRING(source.label)},
	[EVENT_NOTE] = {STRING(note.text)},
	[EVENT_MODULE] = {BELOW(module.kind, MODULE_KIND_COUNT),
			  U32(module.flags),
			  STRING(module.path),
			  {.kind = FIELD_BUILD_ID},
			  U32(module.pid),
			  U64(module.instance)},
	[EVENT_LINES] = {U32(lines.module), U64(lines.address), {.kind = FIELD_LEVELS}},
	[EVENT_TALLY] = {STRING(tally.name), U64(tally.amount)},
	[EVENT_TASK] = {BELOW(task.reason, TASK_REASON_COUNT), U32(task.pid), U32(task.parent_tid),
			STRING(task.comm)},
	[EVENT_TASK_TIMES] = {TIME(task_times.since), U64(task_times.running),
			      U64(task_times.queued)},
	[EVENT_COUNTER] = {U32(counter.source), TIME(counter.since), U64(counter.value),
			   U64(counter.enabled), U64(counter.running)},
	[EVENT_LOSS] = {BELOW(loss.kind, LOSS_KIND_COUNT), TIME(loss.since), TIME(loss.until),
			U64(loss.count), BELOW(loss.lower_bound, 2)},
};

static void write_string(struct buffer *out, const char *text)
{
	buffer_add_text(out, text ? text : "");
	buffer_add_u8(out, 0);
}

static void write_field(struct buffer *out, const struct field *field, const struct event *event)
{
	const void *member = (const char *)event + field->offset;
	uint64_t number = 0;
	memcpy(&number, member, field->size);
	switch (field->kind) {
	case FIELD_NUMBER:
		buffer_add_varint(out, number);
		break;
	case FIELD_STRING:
		write_string(out, *(const char *const *)member);
		break;
	case FIELD_TIME:
		buffer_add_zigzag(out, (int64_t)(event->time - number));
		break;
	case FIELD_BUILD_ID:
		number = MIN(event->module.build_id_size, EVENT_BUILD_ID_MAX);
		buffer_add_varint(out, number);
		buffer_add(out, event->module.build_id, number);
		break;
	case FIELD_LEVELS:
		buffer_add_varint(out, event->lines.count);
		for (uint32_t i = 0; i < event->lines.count; i++) {
			write_string(out, event->lines.levels[i].function);
			write_string(out, event->lines.levels[i].file);
			buffer_add_varint(out, event->lines.levels[i].line);
		}
		break;
	case FIELD_END:
		break;
	}
}

void record_write(struct buffer *out, const struct event *event, struct buffer *scratch)
{
	buffer_clear(scratch);
	for (const struct field *field = record_fields[event->type]; field->kind; field++)
		write_field(scratch, field, event);
	buffer_add_varint(out, scratch->size);
	buffer_add(out, scratch->bytes, scratch->size);
	out->failed |= scratch->failed;
}

static void read_levels(struct cursor *in, struct event_lines *lines, struct event_line *levels)
{
	lines->count = (uint32_t)cursor_varint_upto(in, EVENT_LINES_MAX);
	lines->levels = levels;
	for (uint32_t i = 0; i < lines->count; i++) {
		levels[i].function = cursor_string(in);
		levels[i].file = cursor_string(in);
		levels[i].line = (uint32_t)cursor_varint_upto(in, UINT32_MAX);
	}
}

static void read_field(struct cursor *in, const struct field *field, struct event *event,
		       struct event_line *levels)
{
	void *member = (char *)event + field->offset;
	uint64_t number;
	switch (field->kind) {
	case FIELD_NUMBER:
		number = cursor_varint_upto(in, field->most);
		memcpy(member, &number, field->size);
		break;
	case FIELD_STRING:
		*(const char **)member = cursor_string(in);
		break;
	case FIELD_TIME:
		number = event->time - (uint64_t)cursor_zigzag(in);
		if (number > INT64_MAX)
			cursor_fail(in);
		memcpy(member, &number, sizeof(number));
		break;
	case FIELD_BUILD_ID:
		event->module.build_id_size = (uint32_t)cursor_varint_upto(in, EVENT_BUILD_ID_MAX);
		event->module.build_id = cursor_bytes(in, event->module.build_id_size);
		break;
	case FIELD_LEVELS:
		read_levels(in, &event->lines, levels);
		break;
	case FIELD_END:
		break;
	}
}

bool record_read(struct cursor *in, struct event *event, struct event_line levels[EVENT_LINES_MAX])
{
	struct cursor body = cursor_slice(in, cursor_varint(in));
	if (event->type < EVENT_TYPE_COUNT)
		for (const struct field *field = record_fields[event->type]; field->kind; field++)
			read_field(&body, field, event, levels);
	return !body.failed;
}
