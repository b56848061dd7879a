/*
 * The kernel's code as modules, with addresses that do not give away its layout: offsets into the
 * image or into a loadable module, and a number for each BPF program, with 0 for all other code
 * that the kernel generates.
 *
 * A name is looked up only once its address has been recorded: by asking the kernel
 * (kernel_query.h), or else in /proc/kallsyms, which another thread scans. That is scanned again
 * for a module that was loaded after the last scan.
 */
#pragma once

#include <pthread.h>

#include "capture/host.h"
#include "record/names/bpf_programs.h"
#include "record/names/kernel_query.h"

struct unnamed_frame {
	struct kernel_module *module;
	uint64_t address;
};

/* One scan of /proc/kallsyms. While `running`, `table` and `result` belong to its thread. */
struct kallsyms_scan {
	pthread_t thread;
	bool running;
	struct kallsyms table;
	int result;
	uint64_t started;
};

/* The caller sets `sink`, which is borrowed, and zeroes the rest. */
struct kernel_modules {
	const struct event_sink *sink;
	bool searched;
	bool noted_hidden;
	struct kernel_module *image; /* NULL if addresses are hidden */
	struct kernel_module *generated;
	VECTOR(struct kernel_module *) all;
	uint64_t listed; /* when modules and programs were last listed */
	struct bpf_programs programs;

	struct kernel_query query;
	/* frames that wait for a scan, since the query failed */
	VECTOR(struct unnamed_frame) unnamed;
	struct kallsyms_scan scan;
	uint64_t scans; /* finished */
	struct kallsyms table;
};

void kernel_modules_deinit(struct kernel_modules *kernel);

int kernel_modules_locate(struct kernel_modules *kernel, uint64_t address,
			  struct capture_kernel_place *place, struct error *error);
int kernel_modules_frame(struct kernel_modules *kernel, struct capture_module *module,
			 uint64_t address, struct error *error);

/* See capture_host's name_kernel. The first call may have to wait for a scan. */
int kernel_modules_name(struct kernel_modules *kernel, uint64_t address, const char **name,
			struct error *error);

/* Both send the names that have become known. The second first waits until all are. */
int kernel_modules_poll(struct kernel_modules *kernel, uint64_t now, struct error *error);
int kernel_modules_end_segment(struct kernel_modules *kernel, struct error *error);
