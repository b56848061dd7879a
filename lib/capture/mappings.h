/*
 * Ties each executable region of an address space to the module that the host finds for it. The
 * regions own the mappings, and the last region to go gives the module back to the host.
 */
#pragma once

#include "capture/host.h"
#include "proc/tasks.h"

struct mapping {
	struct proc_backing backing;
	const struct capture_host *host;
	struct capture_module *module;
	uint64_t bias; /* an address in the process, minus this, is an address in the module */
};

/* The mapping at an address in the process, or NULL. */
static inline const struct mapping *mappings_find(struct proc_space *space, uint64_t address)
{
	const struct proc_region *region = proc_space_find(space, address);
	return region ? (const struct mapping *)region->backing : NULL;
}

/* Thread `tid` has mapped something. It is ignored unless it is executable. */
int mappings_add(const struct capture_host *host, struct proc_process *process, uint32_t tid,
		 const struct perf_mapping *mapped, uint64_t time, struct error *error);

/* A forked child generates code of its own, so this asks anew for each JIT region's module. */
int mappings_inherit(const struct capture_host *host, const struct proc_thread *child,
		     uint64_t time, struct error *error);
