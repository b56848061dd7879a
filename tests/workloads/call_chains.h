/* Keeps the optimiser from changing the call chains that tests expect. */
#pragma once

/* Needs `value` here, and keeps the call before it from becoming a jump. */
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")

/* A function that keeps its own name and frame. */
#ifdef __clang__
#define FRAME static __attribute__((noinline, used))
#else
#define FRAME static __attribute__((noipa))
#endif

#define CALLER(name, call)    \
	FRAME void name(void) \
	{                     \
		call;         \
		KEEP(0);      \
	}
