/* A library for call_chains.c. Its two builds have the same layout, but different names and CFI. */
#include "tests/workloads/call_chains.h"

#ifndef ENTRY
#define ENTRY first_plugin
#define FRAME_SIZE 200
#endif

void ENTRY(void (*function)(void));

void ENTRY(void (*function)(void))
{
	char bytes[FRAME_SIZE];
	KEEP(bytes);
	function();
	KEEP(bytes);
}
