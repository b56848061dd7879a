/* The generated code of each process, named from its perf map or jitdump. Zeroed is empty. */
#pragma once

#include "lib/import/perf_data/finder.h"

struct generated {
	VECTOR(struct generated_code *) all;
	struct id_map by_image;
};

/* These give 0 or -ENOMEM. */
int generated_map(struct generated *generated, const struct capture_mapper *mapper,
		  const struct perf_mapping *mapping, struct capture_module **module);
int generated_record(struct capture_module *module, uint64_t address);

/* Reads the files, and sends the names of the addresses that were recorded. */
int generated_name(struct generated *generated, const struct finder *finder, struct error *error);
void generated_deinit(struct generated *generated);
