/* What waits were on, as the views show it for a recording that was made with --fds. */
#pragma once

#include "report/report.h"
#include "report/text/page.h"

/* Describes one of the recording's `fds`. Gives a new object, or NULL on failure. */
json_t *fd_rows_describe(const struct profile *profile, uint32_t id);

/* Appends such an object as text: "/tmp/in, other end in cat/1234". */
void fd_rows_add_text(struct buffer *out, const json_t *fd);

/* Adds "waited_on" with at most `limit` rows. It is null for a recording without --fds. */
int fd_rows_add(const struct report *report, size_t limit, json_t *result);

void fd_rows_print(struct page *page, const json_t *result);
