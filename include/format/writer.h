/*
 * Writes an event stream as a .frec file on the calling thread, cutting chunks by size. Events that
 * are all alike pack so tightly that a reader would take the file for a bomb (base/budget.h), so
 * the writer pads such a file to the size that its events need.
 */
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

/* For a test that needs a file which readers refuse. */
void format_writer_ignore_budgets(struct format_writer *writer);

const struct event_sink *format_writer_sink(struct format_writer *writer);

/* Ends the chunk here and flushes the file. Call it after the last event. */
int format_writer_flush(struct format_writer *writer, struct error *error);

/* Pads the file until its budget allows for that many events, or nodes of a call tree. */
int format_writer_pad(struct format_writer *writer, uint64_t events, struct error *error);
