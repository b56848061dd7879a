/*
 * A made-up later version of flamerec: a table of records that has every kind of addition that
 * docs/format.md allows, and a copier that adds such facts to a recording with the real writer.
 */
#pragma once

#include <stdio.h>

#include "base/buffer.h"
#include "event/event.h"

/* The new types, with the wire ids 199 and 200. */
#define LATER_DEFINITION ((enum event_type)EVENT_TYPE_COUNT)
#define LATER_TIMED ((enum event_type)(EVENT_TYPE_COUNT + 1))

/*
 * The new fields need members of struct event. These two lie beyond the end of a task, a wait and a
 * sample, so an event of those types can carry them as well.
 */
#define LATER_NUMBER source.period
#define LATER_TEXT source.label

/*
 * Beside the new types, a task has an optional LATER_TEXT at the end of its record, and a sample
 * and a switch-out each have a LATER_NUMBER in a new column.
 */
const struct record_table *later_table(void);

enum later_facts {
	LATER_NOTHING, /* a plain copy, by the built-in table */
	LATER_RECORDS, /* all of the additions above, with "later fact" as each text */
	LATER_MARKER,  /* the first frame of each segment becomes a marker named "[gap]" */
};

/* Copies a whole recording to `out`. Each LATER_NUMBER of a timed event is its tid plus 1000. */
int later_copy(const struct buffer *recording, enum later_facts facts, FILE *out,
	       struct error *error);
