/*
 * The capture_host for a perf.data. It looks on this machine for the programs, libraries, kernel
 * and JIT maps that the file names.
 */
#pragma once

#include "capture/host.h"
#include "import/import.h"
#include "lib/import/perf_data/header.h"

struct modules;

/* Borrows all three. Gives NULL when memory runs out. */
struct modules *modules_create(const struct perf_header *header,
			       const struct import_options *options, const struct event_sink *sink);
void modules_destroy(struct modules *modules);
struct capture_host modules_host(struct modules *modules);

/* Adds the mapping of the kernel's image or of a loadable module. Gives 0 or -ENOMEM. */
int modules_map_kernel(struct modules *modules, const struct perf_mapping *mapping);

/* Sends the names of generated code. */
int modules_finish(struct modules *modules, struct error *error);
