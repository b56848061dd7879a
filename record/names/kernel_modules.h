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

#include "capture/host.h"

struct kernel_modules;

/* Borrows `sink`. Gives NULL when memory runs out. */
struct kernel_modules *kernel_modules_create(const struct event_sink *sink);
void kernel_modules_destroy(struct kernel_modules *kernel);

int kernel_modules_locate(struct kernel_modules *kernel, uint64_t address,
			  struct capture_kernel_place *place, struct error *error);
int kernel_modules_frame(struct kernel_modules *kernel, struct capture_module *module,
			 uint64_t address, struct error *error);

/* Both send the names that have become known. The second first waits until all are. */
int kernel_modules_poll(struct kernel_modules *kernel, uint64_t now, struct error *error);
int kernel_modules_end_segment(struct kernel_modules *kernel, struct error *error);
