#include "unwind/registers.h"

#include <linux/perf_event.h>
#include <string.h>

#include "lib/unwind/cpu.h"

const struct unwind_cpu *cpu_of_task(uint16_t machine, bool is_64_bit)
{
	if (machine == EM_X86_64)
		return is_64_bit ? &cpu_x86_64 : &cpu_i386;
	return machine == EM_AARCH64 && is_64_bit ? &cpu_aarch64 : NULL;
}

uint64_t unwind_perf_mask(uint16_t machine)
{
	const struct unwind_cpu *cpu = cpu_of_task(machine, true);
	uint64_t mask = 0;
	for (size_t bit = 0; cpu && bit < cpu->perf_register_count; bit++)
		if (cpu->perf_registers[bit] != ABI_NO_REGISTER)
			mask |= 1ULL << bit;
	return mask;
}

static void set_register(struct unwind_registers *registers, uint8_t number, uint64_t value)
{
	if (registers->cpu && registers->cpu->abi->word_size == 4)
		value = (uint32_t)value;
	if (number == PERF_REGISTER_PC) {
		registers->pc = value;
		registers->has_pc = true;
	} else if (number != ABI_NO_REGISTER) {
		registers->values[number] = value;
		registers->known |= 1U << number;
	}
}

void unwind_registers_from_perf(struct unwind_registers *registers, uint16_t machine, uint64_t abi,
				uint64_t mask, const void *values)
{
	*registers = (struct unwind_registers){0};
	if (abi == PERF_SAMPLE_REGS_ABI_NONE)
		return;
	registers->cpu = cpu_of_task(machine, abi != PERF_SAMPLE_REGS_ABI_32);
	/* A 32-bit task's pc is reported where a 64-bit task's would be. */
	const struct unwind_cpu *layout = registers->cpu ?: cpu_of_task(machine, true);
	if (!layout)
		return;
	for (const uint8_t *at = values; mask; mask &= mask - 1, at += sizeof(uint64_t)) {
		size_t bit = (size_t)__builtin_ctzll(mask);
		if (bit >= layout->perf_register_count)
			break;
		uint64_t value;
		memcpy(&value, at, sizeof(value));
		set_register(registers, layout->perf_registers[bit], value);
	}
}

void unwind_registers_from_syscall(struct unwind_registers *registers, uint16_t machine,
				   bool is_64_bit, uint64_t sp, uint64_t pc,
				   const uint64_t *arguments)
{
	const struct unwind_cpu *cpu = cpu_of_task(machine, is_64_bit);
	*registers = (struct unwind_registers){.cpu = cpu, .pc = pc, .has_pc = true};
	if (!cpu)
		return;
	set_register(registers, cpu->abi->sp, sp);
	for (size_t i = 0; arguments && i < UNWIND_SYSCALL_ARGUMENTS; i++)
		set_register(registers, cpu->syscall_arguments[i], arguments[i]);
}

uint64_t unwind_registers_sp(const struct unwind_registers *registers)
{
	return registers->cpu ? registers->values[registers->cpu->abi->sp] : 0;
}
