/*
 * Recognises a file's code that a live process has copied into other memory at the same address,
 * as programs do to get it onto huge pages. The evidence is the bytes themselves, since the same
 * addresses may just as well hold generated code, after a library was unloaded.
 */
#pragma once

#include "base/buffer.h"
#include "record/names/file_modules.h"

/* One process's /proc/PID/maps, kept while its mappings are being seeded. A zeroed one is empty. */
struct moved_text_maps {
	uint64_t image;
	struct buffer text;
	VECTOR(struct perf_mapping) lines; /* their paths point into `text` */
};

/* Leaves it empty. */
void moved_text_maps_deinit(struct moved_text_maps *maps);

/* The `compare_code` of capture/host.h. */
enum capture_likeness moved_text_compare(void *context, const struct capture_code *code);

/*
 * For a mapping that was made before we attached, so that what it replaced was never seen. If it
 * holds the code of the file that is mapped next to it, this does what file_modules_map does for
 * that file. Otherwise it leaves `module` alone. Gives 0 or -ENOMEM.
 */
MUST_CHECK int moved_text_map(struct moved_text_maps *maps, struct file_modules *files,
			      const struct capture_mapper *mapper,
			      const struct perf_mapping *mapping, struct capture_module **module,
			      uint64_t *bias);
