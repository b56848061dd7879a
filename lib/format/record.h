/*
 * The rarer events, stored as plain records: a length, then each field in turn. One table drives
 * both directions. Fields that a later version appends are skipped.
 */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "event/event.h"

/* Appends the fields that are particular to the event's type. `scratch` is overwritten. */
void record_write(struct buffer *out, const struct event *event, struct buffer *scratch);

/*
 * Reads them for `event->type`, or only skips the record if the type is unknown. Strings point into
 * the cursor's bytes, and EVENT_LINES uses `levels`. Enums are checked, ids are not.
 */
bool record_read(struct cursor *in, struct event *event, struct event_line levels[EVENT_LINES_MAX]);
