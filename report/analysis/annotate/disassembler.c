#include "report/analysis/annotate/disassembler.h"

#include <capstone.h>
#include <dlfcn.h>
#include <elf.h>

#include "report/analysis/annotate/x86_length.h"

#define TEXT_OF(number) #number
#define LIBRARY_NAME(major) "libcapstone.so." TEXT_OF(major)
#define LIBRARY LIBRARY_NAME(CS_API_MAJOR)

/* Only a static build links these. In any other they are NULL. */
#pragma weak cs_open
#pragma weak cs_option
#pragma weak cs_malloc
#pragma weak cs_disasm_iter
#pragma weak cs_free
#pragma weak cs_close

struct disassembler {
	__typeof__(cs_open) *open;
	__typeof__(cs_option) *option;
	__typeof__(cs_malloc) *malloc;
	__typeof__(cs_disasm_iter) *disasm_iter;
	__typeof__(cs_free) *free;
	__typeof__(cs_close) *close;
	uint16_t machine;
	csh handle;
	cs_insn *instruction;
};

static bool find_functions(struct disassembler *capstone)
{
	void *library = cs_open ? NULL : dlopen(LIBRARY, RTLD_NOW);
#define FIND(name) (capstone->name = library ? dlsym(library, "cs_" #name) : (void *)cs_##name)
	return FIND(open) && FIND(option) && FIND(malloc) && FIND(disasm_iter) && FIND(free) &&
	       FIND(close);
#undef FIND
}

int disassembler_create(uint16_t machine, struct disassembler **created, struct error *error)
{
	if (machine != EM_X86_64 && machine != EM_386 && machine != EM_AARCH64)
		return error_set(error, ENOTSUP, "its code is for neither x86 nor arm64");
	CLEANUP(disassembler_destroyp) struct disassembler *capstone = calloc(1, sizeof(*capstone));
	if (!capstone)
		return -ENOMEM;
	if (!find_functions(capstone))
		return error_set(error, ENOTSUP, LIBRARY " cannot be loaded; install Capstone");
	capstone->machine = machine;
	cs_err result =
		machine == EM_AARCH64
			? capstone->open(CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, &capstone->handle)
			: capstone->open(CS_ARCH_X86, machine == EM_386 ? CS_MODE_32 : CS_MODE_64,
					 &capstone->handle);
	if (result != CS_ERR_OK)
		return error_set(error, result == CS_ERR_MEM ? ENOMEM : ENOTSUP,
				 "this build of Capstone cannot decode its code");
	capstone->option(capstone->handle, CS_OPT_DETAIL, CS_OPT_ON);
	if (machine != EM_AARCH64)
		capstone->option(capstone->handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
	capstone->instruction = capstone->malloc(capstone->handle);
	if (!capstone->instruction)
		return -ENOMEM;
	*created = TAKE(capstone);
	return 0;
}

void disassembler_destroy(struct disassembler *capstone)
{
	if (capstone && capstone->instruction)
		capstone->free(capstone->instruction, 1);
	if (capstone && capstone->handle)
		capstone->close(&capstone->handle);
	free(capstone);
}

static bool is_in_group(const cs_insn *instruction, uint8_t group)
{
	return memchr(instruction->detail->groups, group, instruction->detail->groups_count);
}

static void describe_x86(const cs_insn *instruction, struct decoded *decoded)
{
	unsigned id = instruction->id;
	if (is_in_group(instruction, CS_GRP_CALL))
		decoded->flow = FLOW_CALL;
	else if (id == X86_INS_JMP)
		decoded->flow = FLOW_JUMP;
	else if (is_in_group(instruction, CS_GRP_JUMP) || id == X86_INS_LOOP)
		decoded->flow = FLOW_BRANCH;
	else if (is_in_group(instruction, CS_GRP_RET) || id == X86_INS_UD2 || id == X86_INS_HLT ||
		 id == X86_INS_INT3)
		decoded->flow = FLOW_STOP;
	const cs_x86 *x86 = &instruction->detail->x86;
	for (const cs_x86_op *operand = x86->operands; operand < x86->operands + x86->op_count;
	     operand++) {
		if (operand->type == X86_OP_IMM && decoded->flow != FLOW_NEXT &&
		    decoded->flow != FLOW_STOP)
			decoded->target = (uint64_t)operand->imm;
		if (operand->type == X86_OP_MEM && operand->mem.base == X86_REG_RIP)
			decoded->referent = instruction->address + instruction->size +
					    (uint64_t)operand->mem.disp;
	}
}

static void describe_arm64(const cs_insn *instruction, struct decoded *decoded)
{
	const cs_arm64 *arm64 = &instruction->detail->arm64;
	unsigned id = instruction->id;
	bool is_conditional = arm64->cc != ARM64_CC_INVALID && arm64->cc != ARM64_CC_AL;
	if (id == ARM64_INS_BL || id == ARM64_INS_BLR)
		decoded->flow = FLOW_CALL;
	else if (id == ARM64_INS_RET || id == ARM64_INS_BRK)
		decoded->flow = FLOW_STOP;
	else if (id == ARM64_INS_BR || (id == ARM64_INS_B && !is_conditional))
		decoded->flow = FLOW_JUMP;
	else if (is_in_group(instruction, CS_GRP_JUMP))
		decoded->flow = FLOW_BRANCH;
	if (decoded->flow == FLOW_NEXT || decoded->flow == FLOW_STOP || !arm64->op_count)
		return;
	const cs_arm64_op *last = &arm64->operands[arm64->op_count - 1];
	if (last->type == ARM64_OP_IMM)
		decoded->target = (uint64_t)last->imm;
}

struct decoded disassembler_next(struct disassembler *capstone, const uint8_t *bytes, size_t size,
				 uint64_t address, struct buffer *text)
{
	const cs_insn *instruction = capstone->instruction;
	size_t length = capstone->machine == EM_AARCH64 ? MIN(size, 4)
			: capstone->machine == EM_386	? 0
							: x86_length_of_extension(bytes, size);
	const uint8_t *rest = bytes;
	/* Capstone 4 misreads some AVX-512 instructions, and then gets their length wrong. */
	if (!capstone->disasm_iter(capstone->handle, &rest, &size, &address,
				   capstone->instruction) ||
	    (length && length != instruction->size)) {
		struct decoded unknown = {(uint32_t)MAX(length, 1), .is_unknown = true};
		buffer_add_text(text, "(unknown)");
		for (size_t i = 0; i < unknown.size; i++)
			buffer_printf(text, " %02x", bytes[i]);
		return unknown;
	}
	struct decoded decoded = {.size = instruction->size};
	(capstone->machine == EM_AARCH64 ? describe_arm64 : describe_x86)(instruction, &decoded);
	buffer_add_text(text, instruction->mnemonic);
	if (*instruction->op_str)
		buffer_printf(text, " %s", instruction->op_str);
	return decoded;
}
