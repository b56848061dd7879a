/* Turns stacks into pprof's locations, and writes those with their functions and mappings. */
#pragma once

#include "profile/profile.h"
#include "report/formats/pprof/pprof_writer.h"

/* Set the first two members, and zero the rest. */
struct pprof_code {
	struct pprof_writer *writer;
	const struct profile *profile;
	VECTOR(uint64_t) locations; /* of the last stack, innermost first */
	struct profile_path path;   /* scratch */
	VECTOR(bool) places_written;
	VECTOR(uint32_t) function_ids;	/* by label */
	VECTOR(bool) functions_written; /* by id */
	VECTOR(struct pprof_module_use {
		uint64_t limit; /* one more than the highest address that was used */
		uint64_t frames;
	}) modules;
};

/* Fills `locations`, and writes those that are new. Gives 0 or -ENOMEM. */
MUST_CHECK int pprof_code_locate(struct pprof_code *code, uint32_t stack);

/* Call it once, after the last stack. */
void pprof_code_write_mappings(struct pprof_code *code);
void pprof_code_deinit(struct pprof_code *code);
