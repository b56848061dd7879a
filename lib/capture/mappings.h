/*
 * Ties each executable region of an address space to the module that the host finds for it. The
 * regions own the mappings, and the last region to go gives the module back to the host.
 *
 * Generated code is different, as it belongs to one process while its regions may be shared with
 * forked children. Those regions have no module, and stand for the one that their space holds.
 *
 * A program may copy its code into other memory and put that in the place of the file's, to have it
 * on huge pages. Such a region goes back to the file's mapping once there is evidence of the copy:
 * the host finds the same bytes there, or it cannot look and the file is the program itself, which
 * unlike a library is never unloaded.
 */
#pragma once

#include "capture/host.h"
#include "proc/tasks.h"

struct mapping {
	struct proc_backing backing;
	const struct capture_host *host;
	struct capture_module *module; /* NULL in a region of generated code */
	uint64_t bias; /* an address in the process, minus this, is an address in the module */
	/* The mapping whose code this one may turn out to be a copy of, or NULL. */
	struct mapping *original;
	uint32_t pid;
	uint32_t comparisons;
};

/* For mappings_find(): looks behind a region that may be a copy, or that is generated code. */
const struct mapping *mappings_resolve(struct proc_space *space, uint64_t address);

/* The mapping at an address in the process, or NULL. It has a module. */
static inline const struct mapping *mappings_find(struct proc_space *space, uint64_t address)
{
	const struct proc_region *region = proc_space_find(space, address);
	const struct mapping *mapping = region ? (const struct mapping *)region->backing : NULL;
	return mapping && unlikely(mapping->original || !mapping->module)
		       ? mappings_resolve(space, address)
		       : mapping;
}

/* Thread `tid` has mapped something. It is ignored unless it is executable. */
int mappings_add(const struct capture_host *host, struct proc_process *process, uint32_t tid,
		 const struct perf_mapping *mapped, uint64_t time, struct error *error);

/* If the parent has a module of generated code, this asks the host for one for the child. */
int mappings_inherit(const struct capture_host *host, const struct proc_process *parent,
		     const struct proc_thread *child, uint64_t time, struct error *error);
