/* What the three kinds of module share: where to look for files, and where names and notes go. */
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

/* From the mapping if it has one, or else from the header's table. Its size may be 0. */
struct header_build_id finder_build_id(const struct finder *finder,
				       const struct perf_mapping *mapping, const char *path);

/* Where perf's cache, ~/.debug, would keep the file `kind` of a module. False if nowhere. */
bool finder_cache_path(const struct event_module *module, const char *kind, char path[PATH_MAX]);

/* Opens that file, unless `found` has one already. Gives 0 or -ENOMEM. */
int finder_try_cache(const struct event_module *module, const char *kind, struct found_file *found);

/* Whether the file is from this machine and kernel release, if it says. */
bool finder_is_local(const struct finder *finder);
