/*
 * libdw maps the files that it reads, some of which it opens by itself. If a build cuts one short
 * meanwhile, touching a page past its new end raises SIGBUS. This module makes such a page read as
 * zeros instead.
 */
#pragma once

/* Takes over SIGBUS for the whole process. */
void mappings_guard(void);

/*
 * Returns how many pages were replaced by zeros so far. If the number rises during a read, then
 * what was read cannot be trusted.
 */
int mappings_pages_lost(void);
