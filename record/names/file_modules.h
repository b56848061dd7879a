/*
 * The modules that are ELF files, the vdso among them. Each is opened once, however many processes
 * map it, and its symbols are read when its first frame is recorded. A module that nothing maps any
 * more is kept for the next process, within limits on time, memory and descriptors.
 */
#pragma once

#include "capture/host.h"

enum {
	FILE_MODULES_IDLE_MAX = 96
};

struct file_modules;

/* Borrows `sink`. Gives NULL when memory runs out. */
struct file_modules *file_modules_create(const struct event_sink *sink);
void file_modules_destroy(struct file_modules *modules);

/* Leaves `module` alone if what is mapped is no ELF file. Gives 0 or -ENOMEM. */
MUST_CHECK int file_modules_map(struct file_modules *modules, const struct capture_mapper *mapper,
				const struct perf_mapping *mapping, struct capture_module **module,
				uint64_t *bias);
void file_modules_unmap(struct file_modules *modules, struct capture_module *module);

int file_modules_frame(struct file_modules *modules, struct capture_module *module,
		       uint64_t address, struct error *error);
/* Closes what has not been used for a while. */
void file_modules_poll(struct file_modules *modules, uint64_t now);
void file_modules_end_segment(struct file_modules *modules);
