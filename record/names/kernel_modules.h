/*
 * The kernel's code as modules, with addresses that do not give away its layout: offsets into the
 * image or into a loadable module, and a number for each BPF program, with 0 for all other code
 * that the kernel generates. Names come from /proc/kallsyms, which another thread reads, and only
 * once an address has been recorded; it is read again for a module that is newer than the reading.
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

/* Sends the names that have become known. The second waits until all are. */
int kernel_modules_poll(struct kernel_modules *kernel, uint64_t now, struct error *error);
int kernel_modules_end_segment(struct kernel_modules *kernel, struct error *error);
