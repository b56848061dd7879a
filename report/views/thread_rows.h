/* Threads with their times, as `threads`, `sched` and the summary list them. */
#pragma once

#include "report/text/table.h"
#include "report/views/view.h"

/* Sets the keys that go with the list "threads". Fails, saying why, if there are none. */
int thread_rows_add(struct report *report, json_t *result, struct error *error);

/* The `produce` of that list. */
int thread_rows_list(struct report *report, const struct item_sink *sink, struct error *error);

/* Prints that list as one table, under `heading` unless that is NULL. */
int thread_rows_print(struct page *page, const char *heading, const struct column *columns,
		      const struct item_list *rows);
void thread_rows_print_unlisted(struct page *page, const json_t *result);

/* Sets the result's "starved" and "thread_count". Gives 0 or -ENOMEM. */
int thread_rows_add_starved(struct report *report, json_t *result);
void thread_rows_print_starved(struct page *page, const json_t *result);

/* Appends the sentence on one of those threads. */
void thread_rows_add_starving(struct buffer *out, const json_t *thread);
