/*
 * The recorded kernel and its modules. Addresses are passed on as offsets. Names come from the
 * running kernel, perf's cache or a vmlinux, whichever has the recorded build id. Zeroed is empty.
 */
#pragma once

#include "lib/import/perf_data/finder.h"
#include "object/functions.h"
#include "object/kallsyms.h"

struct recorded_kernel {
	VECTOR(struct recorded_part *) parts;
	struct recorded_part *image;
	char anchor[32]; /* the symbol by which perf says where the image was */
	bool searched;	 /* for its symbols, which is done once */
	bool noted;	 /* the note on missing names has been sent */
	struct kallsyms symbols;
	struct found_file vmlinux;
	struct function_finder *functions; /* of `vmlinux` */
};

/* Gives 0 or -ENOMEM. */
int recorded_kernel_map(struct recorded_kernel *kernel, const struct finder *finder,
			const struct perf_mapping *mapping);
int recorded_kernel_locate(struct recorded_kernel *kernel, const struct finder *finder,
			   uint64_t address, struct capture_kernel_place *place,
			   struct error *error);
int recorded_kernel_name(struct recorded_kernel *kernel, const struct finder *finder,
			 struct capture_module *module, uint64_t address, struct error *error);
void recorded_kernel_deinit(struct recorded_kernel *kernel);
