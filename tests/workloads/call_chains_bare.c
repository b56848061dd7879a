/*
 * A call chain with no libc under it, so that it can be built for 32-bit x86 without one, and
 * wholly with frame pointers. Build it with -nostdlib -static. Its _start has no CFI.
 */
#include "tests/workloads/call_chains.h"

FRAME void spin(void)
{
	for (volatile long turns = 0; turns < 40000000; turns++)
		KEEP(0);
}

FRAME void allocate(unsigned size)
{
	char *bytes = __builtin_alloca(size);
	KEEP(bytes);
	spin();
	KEEP(bytes);
}

__attribute__((used)) CALLER(begin, allocate(1000))

#define START(code)                                                                          \
	__asm__(".pushsection .text\n.globl _start\n.type _start, %function\n_start:\n" code \
		"\n.size _start, . - _start\n.fill 64\n.popsection")
#if defined(__x86_64__)
	START("xor %ebp, %ebp; call begin; mov $60, %eax; xor %edi, %edi; syscall");
#elif defined(__i386__)
	START("xor %ebp, %ebp; call begin; mov $1, %eax; xor %ebx, %ebx; int $0x80");
#else
	START("mov x29, 0; bl begin; mov x8, 93; mov x0, 0; svc 0");
#endif
