/*
 * What a module's debug info, and the servers that hold it, know about one of its source files.
 * Finding and reading the file is the job of report/analysis/source_files.h.
 */
#pragma once

#include <time.h>

#include "symbol/symbolizer.h"

enum {
	SOURCE_MD5_SIZE = 16
};

struct source_origin {
	/* Debug info on this machine names the file. Otherwise only the recording does. */
	bool in_debug_info;
	bool has_md5; /* of the file as it was compiled, which DWARF 5 may give */
	uint8_t md5[SOURCE_MD5_SIZE];
	struct timespec built; /* when the module's file was last written; 0 if unknown */
};

/* `file` is that of one of the frame's levels. Gives 0 or -ENOMEM. */
MUST_CHECK int source_find_origin(struct symbolizer *symbolizer, const struct event_frame *frame,
				  const char *file, struct source_origin *origin);

/* Asks debuginfod for the file. Gives the path of its download, which the caller frees, or NULL. */
char *source_fetch(struct symbolizer *symbolizer, uint32_t module, const char *file);
