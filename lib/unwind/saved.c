#include "unwind/saved.h"

#include "lib/unwind/walk.h"

const struct cfi_saves *unwind_find_saves(const struct unwind_input *input,
					  const struct unwind_frame *frame)
{
	struct unwind_site site = {.address = frame->pc};
	return input->find(input->context, frame->pc, &site) && site.rules
		       ? rule_cache_saves(site.rules, site.address)
		       : NULL;
}

void unwind_restore_saved(const struct unwind_input *input, const struct unwind_frame *frame,
			  const struct unwind_frame *caller, struct unwind_registers *registers)
{
	const struct abi *abi = registers->cpu->abi;
	struct stack_copy copy = {input->stack, unwind_registers_sp(input->registers),
				  input->stack_size};
	registers->known &= abi->callee_saved;
	const struct cfi_saves *saves = unwind_find_saves(input, frame);
	if (!saves)
		return;
	registers->known &= ~saves->lost;
	for (uint32_t rest = saves->saved & abi->callee_saved; rest; rest &= rest - 1) {
		unsigned number = (unsigned)__builtin_ctz(rest);
		uint64_t slot = caller->sp + (uint64_t)(int64_t)saves->offsets[number];
		/* In an epilogue, a register whose slot is below sp has already been popped. */
		if (slot < frame->sp)
			continue;
		registers->known &= ~(1U << number);
		if (stack_copy_read(copy, slot, abi->word_size, &registers->values[number]))
			registers->known |= 1U << number;
	}
}
