#include "lib/format/record.h"

static enum column column_of(const struct record_type *type)
{
	return type->timed ? COLUMN_DETAILS : COLUMN_DEFINITIONS;
}

static void write_string(struct buffer *out, const char *text)
{
	buffer_add_text(out, text ? text : "");
	buffer_add_u8(out, 0);
}

/* A function is nearly always defined in the file that has its code, which is then not repeated. */
static void write_decls(struct buffer *out, const struct event_lines *lines)
{
	for (uint32_t i = 0; i < lines->count; i++) {
		const struct event_line *level = &lines->levels[i];
		buffer_add_varint(out, level->decl_line);
		if (level->decl_line)
			write_string(out, strcmp(level->decl_file, level->file ?: "")
						  ? level->decl_file
						  : "");
	}
}

static bool has_decls(const struct event_lines *lines)
{
	for (uint32_t i = 0; i < lines->count; i++)
		if (lines->levels[i].decl_line)
			return true;
	return false;
}

static int write_field(struct buffer *out, const struct record_field *field,
		       const struct event *event)
{
	const void *member = (const char *)event + field->offset;
	uint64_t number = 0;
	memcpy(&number, member, field->size);
	switch (field->kind) {
	case FIELD_NUMBER:
		if (number > field->max && !field->has_fallback)
			return -EINVAL;
		buffer_add_varint(out, number > field->max ? field->fallback : number);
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
	case FIELD_DECLS:
		write_decls(out, &event->lines);
		break;
	}
	return 0;
}

static bool is_set(const struct record_field *field, const struct event *event)
{
	if (field->kind == FIELD_DECLS)
		return has_decls(&event->lines);
	const void *member = (const char *)event + field->offset;
	if (!memcmp(member, &(uint64_t){0}, field->size))
		return false;
	return field->kind != FIELD_STRING || **(const char *const *)member;
}

int record_write(struct buffer columns[COLUMNS_MAX], const struct record_type *type,
		 const struct event *event, struct buffer *scratch)
{
	struct buffer *out = &columns[column_of(type)];
	size_t size = 0; /* up to the last field that has to be written */
	buffer_clear(scratch);
	for (size_t i = 0; i < type->field_count; i++) {
		const struct record_field *field = &type->fields[i];
		TRY(write_field(field->column ? &columns[field->column] : scratch, field, event));
		if (!field->optional || (!field->column && is_set(field, event)))
			size = scratch->size;
	}
	if (type->storage != RECORD_SIZED)
		return 0;
	buffer_add_varint(out, size);
	buffer_add(out, scratch->bytes, size);
	out->failed |= scratch->failed;
	return 0;
}

static void read_levels(struct cursor *in, struct event_lines *lines, struct event_line *levels)
{
	lines->count = (uint32_t)cursor_varint_upto(in, EVENT_LINES_MAX);
	lines->levels = levels;
	for (uint32_t i = 0; i < lines->count; i++) {
		levels[i] = (struct event_line){.function = cursor_string(in)};
		levels[i].file = cursor_string(in);
		levels[i].line = (uint32_t)cursor_varint_upto(in, UINT32_MAX);
	}
}

static void read_decls(struct cursor *in, uint32_t count, struct event_line *levels)
{
	for (struct event_line *level = levels; level < levels + count; level++) {
		level->decl_line = (uint32_t)cursor_varint_upto(in, UINT32_MAX);
		if (!level->decl_line)
			continue;
		const char *file = cursor_string(in);
		level->decl_file = *file ? file : level->file;
	}
}

static void read_number(struct cursor *in, const struct record_field *field, void *member)
{
	uint64_t number = cursor_varint(in);
	if (number <= field->max)
		memcpy(member, &number, field->size);
	else if (field->has_fallback)
		memcpy(member, &(uint64_t){field->fallback}, field->size);
	else if (!field->optional)
		cursor_fail(in);
}

static void read_field(struct cursor *in, const struct record_field *field, struct event *event,
		       struct event_line *levels)
{
	void *member = (char *)event + field->offset;
	bool absent = field->optional && !in->left;
	if (absent && field->kind != FIELD_STRING)
		return;
	switch (field->kind) {
	case FIELD_NUMBER:
		read_number(in, field, member);
		break;
	case FIELD_STRING:
		*(const char **)member = absent ? "" : cursor_string(in);
		break;
	case FIELD_TIME:
		*(uint64_t *)member = event->time - (uint64_t)cursor_zigzag(in);
		if (*(uint64_t *)member > INT64_MAX)
			cursor_fail(in);
		break;
	case FIELD_BUILD_ID:
		event->module.build_id_size = (uint32_t)cursor_varint_upto(in, EVENT_BUILD_ID_MAX);
		event->module.build_id = cursor_bytes(in, event->module.build_id_size);
		break;
	case FIELD_LEVELS:
		read_levels(in, &event->lines, levels);
		break;
	case FIELD_DECLS:
		read_decls(in, event->lines.count, levels);
		break;
	}
}

bool record_read(struct cursor columns[COLUMNS_MAX], const struct record_type *type,
		 struct event *event, struct event_line levels[EVENT_LINES_MAX])
{
	struct cursor *column = &columns[column_of(type)], record = {0};
	if (type->storage == RECORD_SIZED)
		record = cursor_slice(column, cursor_varint(column));
	for (size_t i = 0; i < type->field_count; i++) {
		const struct record_field *field = &type->fields[i];
		struct cursor *in = field->column ? &columns[field->column] : &record;
		read_field(in, field, event, levels);
		if (in->failed)
			return false;
	}
	return !record.failed;
}
