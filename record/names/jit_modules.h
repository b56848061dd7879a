/*
 * The modules of generated code: one for each process image that has executable memory with no ELF
 * file behind it. Its files are read only once it has a recorded frame, and for a few seconds after
 * the process has ended.
 */
#pragma once

#include "base/vector.h"
#include "capture/host.h"

/* The caller sets `sink`, which is borrowed, and zeroes the rest. */
struct jit_modules {
	const struct event_sink *sink;
	VECTOR(struct jit_module *) all;
	uint64_t added; /* ever */
	uint64_t last_read;
	uint64_t last_send;
};

void jit_modules_deinit(struct jit_modules *modules);

/* These two give 0 or -ENOMEM. */
MUST_CHECK int jit_modules_map(struct jit_modules *modules, const struct capture_mapper *mapper,
			       const struct perf_mapping *mapping, struct capture_module **module);
MUST_CHECK int jit_modules_frame(struct capture_module *module, uint64_t address);
void jit_modules_unmap(struct jit_modules *modules, struct capture_module *module);

int jit_modules_poll(struct jit_modules *modules, uint64_t now, struct error *error);
int jit_modules_end_segment(struct jit_modules *modules, bool is_last, struct error *error);

/*
 * The rest is for names that come after the recording's end, as from a process that writes its map
 * when it exits. Call these after the last segment has ended at `end`.
 */

/* From now on, the processes whose recorded code still lacks names are awaited. */
void jit_modules_await_names(struct jit_modules *modules, uint64_t end);

/*
 * Reads the files of the awaited processes that have ended, and stops awaiting those. `awaiting`
 * says whether any are left.
 */
int jit_modules_poll_late(struct jit_modules *modules, bool *awaiting, struct error *error);

/*
 * Reads the remaining files, and sends the names that have come, if any. Their modules are defined
 * anew, with the ids that follow `last_id`.
 */
int jit_modules_send_late(struct jit_modules *modules, uint32_t last_id, struct error *error);
