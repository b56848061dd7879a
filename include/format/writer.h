/* Writes an event stream as a .frec file on the calling thread, cutting chunks by size. */
#pragma once

#include <stdio.h>

#include "base/cleanup.h"
#include "event/event.h"

struct format_writer;

/* Borrows `file`, and never seeks in it. Gives NULL when memory runs out. */
struct format_writer *format_writer_create(FILE *file);
void format_writer_destroy(struct format_writer *writer);
DEFINE_DESTROY_GUARD(format_writer)

/* Follows a borrowed `table` in place of the built-in one. Call it before the first event. */
void format_writer_set_table(struct format_writer *writer, const struct record_table *table);

const struct event_sink *format_writer_sink(struct format_writer *writer);

/* Ends the chunk here and flushes the file. Call it after the last event. */
int format_writer_flush(struct format_writer *writer, struct error *error);
