/*
 * Writes and reads an event's fields as its row in the table of records (event/record_table.h)
 * lists them. The ranges of numbers are checked here; whether an id has been defined is not.
 */
#pragma once

#include "base/buffer.h"
#include "event/event.h"
#include "lib/format/layout.h"

/*
 * Appends the record to the column of definitions or to that of details, and overwrites `scratch`.
 * Returns 0, or -EINVAL if a number is out of its field's range.
 */
int record_write(struct buffer columns[COLUMNS_MAX], const struct record_type *type,
		 const struct event *event, struct buffer *scratch);

/*
 * Reads the record into a zeroed event, and skips any fields after those of the row. Strings point
 * into the columns, and an EVENT_LINES points to `levels`. Returns false if it is malformed.
 */
bool record_read(struct cursor columns[COLUMNS_MAX], const struct record_type *type,
		 struct event *event, struct event_line levels[EVENT_LINES_MAX]);

/* Such a type stores nothing here, and its events are frequent enough to be spared the call. */
static inline bool record_is_empty(const struct record_type *type)
{
	return type->storage != RECORD_SIZED && !type->field_count;
}
