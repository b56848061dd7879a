/*
 * Decodes x86 and arm64 instructions with Capstone, on any machine. The library takes longer to
 * load than the rest of flamerec-report takes to start, so a dynamic build loads it on first use.
 */
#pragma once

#include "base/buffer.h"
#include "base/cleanup.h"
#include "base/error.h"

/* Where the processor goes after an instruction. */
enum flow {
	FLOW_NEXT,
	FLOW_CALL,
	FLOW_BRANCH, /* to its target or to the next instruction */
	FLOW_JUMP,
	FLOW_STOP, /* a return or a trap */
};

struct decoded {
	uint32_t size;
	enum flow flow;
	uint64_t target;   /* of a direct call, branch or jump; otherwise 0 */
	uint64_t referent; /* an address relative to the instruction's own that it uses; or 0 */
	bool is_unknown;   /* to Capstone, so that its text is only its bytes */
};

struct disassembler;

/* `machine` is ELF's number for it. Gives -ENOTSUP for another one, or if Capstone is missing. */
int disassembler_create(uint16_t machine, struct disassembler **created, struct error *error);
void disassembler_destroy(struct disassembler *capstone);
DEFINE_DESTROY_GUARD(disassembler)

/* Decodes the first instruction of at least one byte, and appends its text, as objdump orders it.
 */
struct decoded disassembler_next(struct disassembler *capstone, const uint8_t *bytes, size_t size,
				 uint64_t address, struct buffer *text);
