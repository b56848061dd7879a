/* The programs and libraries of a perf.data, each opened once. Zeroed is empty. */
#pragma once

#include "lib/import/perf_data/finder.h"

struct files {
	VECTOR(struct mapped_file *) all;
	struct id_map by_key;
};

/* Finds a mapping's module, or leaves `module` alone if it is no ELF file. Gives 0 or -ENOMEM. */
int files_map(struct files *files, const struct finder *finder, const struct capture_mapper *mapper,
	      const struct perf_mapping *mapping, struct capture_module **module, uint64_t *bias);

/* Sends the symbol of the function at `address`, if it has one. */
int files_name(const struct finder *finder, struct capture_module *module, uint64_t address,
	       struct error *error);
void files_deinit(struct files *files);
