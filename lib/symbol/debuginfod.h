/*
 * Fetches files by build id from the servers in $DEBUGINFOD_URLS, and does nothing when that is
 * unset. elfutils' client library is loaded on first use, so it and its HTTP stack are optional,
 * and cost nothing otherwise. A zeroed struct is ready for use.
 */
#pragma once

#include "object/debug_file.h"

enum debuginfod_kind {
	DEBUGINFOD_DEBUG_INFO,
	DEBUGINFOD_EXECUTABLE,
	DEBUGINFOD_KIND_COUNT,
};

struct debuginfod {
	bool started;
	bool lacks_library; /* servers are named, but the client library is missing */
	int failure;	    /* a negative errno, once the servers proved unreachable */
	void *client;
	int (*find[DEBUGINFOD_KIND_COUNT])(void *client, const unsigned char *build_id, int size,
					   char **path);
	int (*find_source)(void *client, const unsigned char *build_id, int size, const char *file,
			   char **path);
	void (*end)(void *client);
};

/* Leaves `found` alone if no server has the file. Returns 0 or -ENOMEM. */
MUST_CHECK int debuginfod_fetch(struct debuginfod *servers, enum debuginfod_kind kind,
				const uint8_t *build_id, size_t size, struct found_file *found);

/* Gives the path of the downloaded source file, which the caller frees, or NULL. */
char *debuginfod_fetch_source(struct debuginfod *servers, const uint8_t *build_id, size_t size,
			      const char *file);
void debuginfod_deinit(struct debuginfod *servers);
