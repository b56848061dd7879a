/* Tuning of the C library's heap, for a program's main() to ask for. */
#pragma once

#include <stdint.h>

/*
 * For a program that fills large tables and exits: keeps freed memory for reuse, and asks for huge
 * pages. Page faults are otherwise a third of the time that it takes to read a recording. Another
 * thread has the first `expected` bytes cleared meanwhile, which in a virtual machine can take as
 * long as all the rest. Where the C library or the kernel cannot do this, nothing changes.
 */
void heap_favor_speed(uint64_t expected);
