/*
 * A thread's user registers, from a perf sample or from a blocked thread. `machine` is always the
 * ELF number of the recording machine's CPU type (EM_X86_64 or EM_AARCH64), which need not be ours.
 */
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>

#include "object/cfi.h"

#if defined(__x86_64__)
#define UNWIND_HOST_MACHINE EM_X86_64
#elif defined(__aarch64__)
#define UNWIND_HOST_MACHINE EM_AARCH64
#else
#define UNWIND_HOST_MACHINE EM_NONE
#endif

enum {
	UNWIND_SYSCALL_ARGUMENTS = 6
};

struct unwind_cpu;

/* A zeroed struct means that the sample has no user registers. */
struct unwind_registers {
	const struct unwind_cpu *cpu; /* NULL for a CPU type that we cannot unwind */
	bool has_pc;
	bool is_caller; /* `pc` is a return address less one, rather than the next instruction */
	uint32_t known; /* a bit for each of `values` that is valid */
	uint64_t pc;
	uint64_t values[CFI_REGISTERS]; /* by DWARF number */
};

/* What to ask for in sample_regs_user; 0 for a CPU type that we cannot unwind. */
uint64_t unwind_perf_mask(uint16_t machine);

/*
 * From PERF_SAMPLE_REGS_USER: `abi` is its first word, and `values` the 64-bit words that follow,
 * one for each bit of `mask`, which may be any mask. They need not be aligned.
 */
void unwind_registers_from_perf(struct unwind_registers *registers, uint16_t machine, uint64_t abi,
				uint64_t mask, const void *values);

/* From /proc/PID/task/TID/syscall. `arguments` is NULL if the thread is not in a system call. */
void unwind_registers_from_syscall(struct unwind_registers *registers, uint16_t machine,
				   bool is_64_bit, uint64_t sp, uint64_t pc,
				   const uint64_t *arguments);

/* The stack pointer, or 0 if it is not known. */
uint64_t unwind_registers_sp(const struct unwind_registers *registers);
