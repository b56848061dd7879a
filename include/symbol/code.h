/*
 * The machine code of a recorded module, and the names of the places that it refers to. The code
 * comes only from a file with the recorded build id or, for a module with none, the recorded
 * fingerprint. Addresses are as the recording has them.
 *
 * The code borrows the symbolizer. The functions that return an int give 0 or -ENOMEM.
 */
#pragma once

#include "base/buffer.h"
#include "symbol/symbolizer.h"

enum code_status {
	CODE_FOUND,
	CODE_GENERATED,	  /* it was in no file: a JIT compiler's, or a script's function */
	CODE_NO_IDENTITY, /* the input does not say which build it was */
	CODE_IN_KERNEL,	  /* and no vmlinux has it */
	CODE_NO_FILE,
	CODE_OTHER_BUILD, /* the file at its path has been replaced */
};

struct module_code;

/* Sets `code` only if `status` becomes CODE_FOUND. */
MUST_CHECK int module_code_open(struct symbolizer *symbolizer, uint32_t module,
				struct module_code **code, enum code_status *status);
void module_code_destroy(struct module_code *code);
DEFINE_DESTROY_GUARD(module_code)

/* EM_X86_64, EM_AARCH64... */
uint16_t module_code_machine(const struct module_code *code);

/* Finds the function around `address`, by symbols or unwind tables. It is empty if there is none.
 */
MUST_CHECK int module_code_extent(struct module_code *code, uint64_t address,
				  struct object_extent *extent);

/* Replaces `bytes` with the code in `extent`, or with as much of it as the file has. */
MUST_CHECK int module_code_read(struct module_code *code, struct object_extent extent,
				struct buffer *bytes);

/* Appends a name such as "parse", "parse+0x1c" or "puts@plt", or nothing if none is known. */
MUST_CHECK int module_code_add_name(struct module_code *code, uint64_t address, struct buffer *out);

/* The same for the function whose address the loader puts in the slot at `address`. */
MUST_CHECK int module_code_add_slot_name(struct module_code *code, uint64_t address,
					 struct buffer *out);
