/*
 * A 32-bit program that needs only the 32-bit libc.so.6, and none of the files for building against
 * it. It spends its time in system calls, in a signal handler, in a callback. Link it -nostdlib.
 */
#include "tests/workloads/call_chains.h"

enum {
	SIGNAL_USER_1 = 10,
	CPU_TIME_US = 100000,
};

long clock(void);
int getpid(void);
int kill(int pid, int number);
void qsort(void *items, __SIZE_TYPE__ count, __SIZE_TYPE__ size,
	   int (*order)(const void *, const void *));
void (*signal(int number, void (*function)(int)))(int);

FRAME void handler(int number)
{
	while (clock() < CPU_TIME_US)
		KEEP(number);
}

FRAME int compare(const void *left, const void *right)
{
	return kill(getpid(), SIGNAL_USER_1) + *(const int *)left - *(const int *)right;
}

int main(void)
{
	signal(SIGNAL_USER_1, handler);
	qsort((int[]){2, 1}, 2, sizeof(int), compare);
	return 0;
}

#ifdef __i386__
/* __libc_start_main(main, argc, argv, NULL, NULL, NULL, stack_end) */
__asm__(".pushsection .text\n.globl _start\n.type _start, @function\n_start:\n"
	"xor %ebp, %ebp; pop %esi; mov %esp, %ecx; and $-16, %esp; push %eax; push %esp\n"
	"push $0; push $0; push $0; push %ecx; push %esi; push $main; call __libc_start_main\n"
	".size _start, . - _start\n.fill 64\n.popsection");
#endif
