/*
 * Spends 100 ms in the PLT stub of strlen, and 100 ms in the vdso. A stub is too brief to be sure
 * of a sample, so this makes it fault on its slot, and spends the time in the signal's handler.
 * Build it with -fno-builtin.
 */
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "timed.h"

/* Every linker puts the slots between these. */
extern char __init_array_start[], _end[];

/* What is needed while the program's data is out of reach. */
static __thread int (*volatile protect)(void *, size_t, int);
static __thread volatile uintptr_t first, end, page;

static void protect_data(int access)
{
	for (uintptr_t at = first; at < end; at += page)
		protect((void *)at, page, access);
}

static void linger(int signal_number)
{
	(void)signal_number;
	protect_data(PROT_READ | PROT_WRITE);
	TIMED("stub", 100, SPIN(100000));
}

static NOT_INLINED void read_clock(void)
{
	struct timespec now;
	for (int i = 0; i < 2000; i++)
		clock_gettime(CLOCK_MONOTONIC, &now);
}

int main(int count, char **arguments)
{
	TIMED("clock", 100, read_clock());
	protect = mprotect;
	page = (uintptr_t)getpagesize();
	first = (uintptr_t)__init_array_start & -page;
	end = (uintptr_t)_end;
	/* The fault is at a known place, so the handler may call anything. */
	sigaction(SIGSEGV, &(struct sigaction){.sa_handler = linger}, NULL);
	protect_data(PROT_NONE);
	return !strlen(arguments[count - 1]);
}
