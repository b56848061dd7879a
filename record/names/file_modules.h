/*
 * The modules that are ELF files, the vdso among them. Each is opened once, however many processes
 * map it, and its symbols are read when its first frame is recorded. A module that nothing maps any
 * more is kept for the next process, within limits on time, memory and descriptors.
 */
#pragma once

#include "base/id_map.h"
#include "base/vector.h"
#include "record/names/process_view.h"

enum {
	FILE_MODULES_IDLE_MAX = 96
};

/* The caller sets `sink`, which is borrowed, and zeroes the rest. */
struct file_modules {
	const struct event_sink *sink;
	VECTOR(struct file_module *) all;
	struct id_map by_key; /* to indexes in `all` */
	struct process_roots roots;
	uint64_t added; /* ever */
	size_t idle_count;
	size_t idle_bytes;
	uint64_t last_poll;
};

void file_modules_deinit(struct file_modules *modules);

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
