/*
 * libdw maps the files that it reads, some of which it opens by itself. If a build cuts one short
 * meanwhile, touching what is gone raises SIGBUS. This makes it read as zeros instead.
 */
#pragma once

/* Takes over SIGBUS for the whole process. */
void mappings_guard(void);

/* How many pages have gone so far. What was read while this rose is not to be trusted. */
int mappings_pages_lost(void);
