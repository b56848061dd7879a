/* What files.c, generated.c and kernel.c share: where to look for files, and where names go. */
#pragma once

#include <limits.h>

#include "capture/host.h"
#include "lib/import/perf_data/header.h"
#include "object/debug_file.h"

struct finder {
	const struct perf_header *header;
	struct debug_search search;
	const struct event_sink *sink;
};

/* The mapping's own build id, or else the one in the header's table. Its size is 0 if neither. */
struct header_build_id finder_build_id(const struct finder *finder,
				       const struct perf_mapping *mapping, const char *path);

/* Where perf's cache, ~/.debug, would keep the file `kind` of a module. False if nowhere. */
bool finder_cache_path(const struct event_module *module, const char *kind, char path[PATH_MAX]);

/* Opens that file, unless `found` has one already. Gives 0 or -ENOMEM. */
int finder_try_cache(const struct event_module *module, const char *kind, struct found_file *found);

/* False if the perf.data names a host or a kernel release other than this machine's. */
bool finder_is_local(const struct finder *finder);
