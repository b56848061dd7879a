#include "object/abi.h"

#include <elf.h>
#include <stddef.h>

const struct abi abi_x86_64 = {
	.word_size = 8,
	.register_count = 16,
	.sp = 7,
	.fp = 6,
	.link = ABI_NO_REGISTER,
	.callee_saved = 0xf048, /* rbx, rbp, r12 to r15 */
};

const struct abi abi_i386 = {
	.word_size = 4,
	.register_count = 8,
	.sp = 4,
	.fp = 5,
	.link = ABI_NO_REGISTER,
	.callee_saved = 0xe8, /* ebx, ebp, esi, edi */
};

const struct abi abi_aarch64 = {
	.word_size = 8,
	.register_count = 32,
	.sp = 31,
	.fp = 29,
	.link = 30,
	.callee_saved = 0x3ff80000, /* x19 to x29 */
};

const struct abi *abi_of_machine(uint16_t machine)
{
	if (machine == EM_AARCH64)
		return &abi_aarch64;
	if (machine == EM_386)
		return &abi_i386;
	return machine == EM_X86_64 ? &abi_x86_64 : NULL;
}
