/*
 * What capture needs from the machine that ran the code: its files and its kernel's names. The
 * recorder answers from the live system, and an importer from what it can find. A callback fails
 * only for what should end the recording; a file that cannot be opened is a module with no object.
 */
#pragma once

#include "event/event.h"
#include "perf/record.h"

struct object;
struct rule_cache;

/*
 * A file or other source of code. The host allocates it, zeroed, and may return the same one for
 * many mappings. It may keep it after the last `unmap`, and what capture has cached stays with it.
 */
struct capture_module {
	struct event_module identity; /* capture sets `id`, before it first calls `frame` */
	/* The host's. It must not change once mapped. With NULL, frame pointers are followed. */
	struct object *object;
	/* The rest belongs to capture. */
	struct rule_cache *rules; /* unwind rules and frame ids, if there is an object */
	uint64_t id_generation;	  /* tells the segment in which `id` and those ids are valid */
};

/* Frees what capture keeps in a module. The host calls it before freeing one that has an object. */
void capture_module_deinit(struct capture_module *module);

/* The process that made a mapping. */
struct capture_mapper {
	uint32_t pid;
	uint32_t tid;
	uint64_t image; /* unique to this address space: a fork or an exec gives a new one */
	uint64_t time;
	bool program; /* the first file that it mapped */
};

struct capture_kernel_place {
	struct capture_module *module; /* lives as long as the host; NULL if addresses are hidden */
	uint64_t address;	       /* relative to the module */
};

struct capture_host {
	/*
	 * For each executable mapping. An address in the process, less `bias`, is the module's. A
	 * forked child shares its parent's mappings, but for MODULE_JIT ones, which are asked for
	 * anew.
	 */
	int (*map)(void *context, const struct capture_mapper *mapper,
		   const struct perf_mapping *mapping, struct capture_module **module,
		   uint64_t *bias, struct error *error);
	/* Once for each `map`, when no process has any of that mapping left. */
	void (*unmap)(void *context, struct capture_module *module);
	/* Once for each kernel address in a segment. `place` comes zeroed. */
	int (*locate_kernel)(void *context, uint64_t address, struct capture_kernel_place *place,
			     struct error *error);
	/* A frame is new in this segment, and has been sent. The host may send its EVENT_SYMBOL. */
	int (*frame)(void *context, struct capture_module *module, uint64_t address,
		     struct error *error);
	/* A segment is about to begin: the last chance to use the old ids. Also before the first.
	 */
	int (*segment)(void *context, struct error *error);
	/*
	 * Maps the untouched pages of a live thread's stack from `from` towards `to`, which may lie
	 * below it, as far as the stack goes. May be NULL.
	 */
	void (*map_stack)(void *context, uint32_t tid, uint64_t from, uint64_t to);
	void *context;
};
