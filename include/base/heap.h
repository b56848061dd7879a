/* Tuning of the C library's heap, for a program's main() to ask for. */
#pragma once

/*
 * For a program that fills large tables and exits: keeps freed memory for reuse, and asks for huge
 * pages. Page faults are otherwise a third of the time that it takes to read a recording. Where
 * the C library or the kernel cannot do this, nothing changes.
 */
void heap_favor_speed(void);
