/*
 * The folder that `perf record --threads` writes. Its file "data" is a perf.data with the header
 * and the records that perf makes up. Each of perf's threads puts the kernel's records from its own
 * rings in a file "data.N", which has no header and marks no rounds.
 */
#pragma once

#include "lib/import/perf_data/records.h"

/* Reads all the files "data.N" in `folder` side by side, as if they followed `first`. */
int folder_read_parts(const char *folder, struct records *first, struct error *error);
