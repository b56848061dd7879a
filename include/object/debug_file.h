/*
 * Finds files by their identity: a module's own file, its separate debug file, and the file that
 * dwz shares among debug files. Only regular files are opened, and one with a different build id is
 * never returned. Not finding a file is no error: these functions return 0 or -ENOMEM, and leave
 * the `object` of `found` NULL.
 *
 * A module of a copy (MODULE_PACKED) is looked for only in the debug folders and under the root, if
 * there is one, and never at its recorded path on this machine.
 */
#pragma once

#include "event/event.h"
#include "object/object.h"

struct debug_search {
	const char *root;	    /* where the module's "/" is; NULL for our own */
	const char *const *folders; /* tried before /usr/lib/debug under `root`, then our own */
	size_t folder_count;
	/*
	 * The largest debug file, in bytes, whose checksum is computed when there is no build id.
	 */
	uint64_t checksum_max;
};

/* The caller zeroes this before a search, and owns what is put in it. */
struct found_file {
	struct object *object;
	char *path;
	char *mismatch; /* the first file that was rejected as being of another build */
	/* A file could not be opened because there were too many open files. */
	bool lacked_descriptor;
};

void found_file_deinit(struct found_file *file);

/* Whether the module has a build id or a fingerprint, without which no file can match it. */
bool debug_file_can_identify(const struct event_module *module);

/* Opens `path` if it is a regular ELF file with that build id. */
MUST_CHECK int debug_file_open(const char *path, const uint8_t *build_id, size_t build_id_size,
			       struct found_file *found);

/* Finds the module's own file: at its path, or by its base name in the root or a folder. */
MUST_CHECK int debug_file_find_module(const struct debug_search *search,
				      const struct event_module *module, struct found_file *found);

/*
 * Finds a separate debug file: by build id, by the .gnu_debuglink of `object`, which may be NULL,
 * and by the module's name. Without `object`, any file at the top of a given folder may match. A
 * file with DWARF is preferred to one with symbols alone.
 */
MUST_CHECK int debug_file_find(const struct debug_search *search, const struct event_module *module,
			       const struct object *object, struct found_file *found);

/* Finds the file that is named `link` in the .gnu_debugaltlink of the debug file at `from`. */
MUST_CHECK int debug_file_find_shared(const struct debug_search *search, const char *from,
				      const char *link, const uint8_t *build_id,
				      size_t build_id_size, struct found_file *found);

bool debug_file_has_dwarf(const struct object *object);

/*
 * The `instance` of a module with no build id: a hash of its code, which copying and stripping
 * leave alone. It is stored in recordings. Never 0.
 */
uint64_t debug_file_fingerprint(const struct object *object);
