/* What the calling convention of each CPU type says about its registers, by DWARF number. */
#pragma once

#include <stdint.h>

enum {
	ABI_NO_REGISTER = 0xff
};

struct abi {
	uint8_t word_size;
	uint8_t register_count;
	uint8_t sp;
	uint8_t fp;
	uint8_t link;	       /* where a call leaves the return address, or ABI_NO_REGISTER */
	uint32_t callee_saved; /* a bit for each register */
};

extern const struct abi abi_x86_64;
extern const struct abi abi_i386;
extern const struct abi abi_aarch64;

/* NULL for a CPU type that we cannot unwind. */
const struct abi *abi_of_machine(uint16_t machine);
