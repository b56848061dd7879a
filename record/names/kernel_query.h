/*
 * Asks the kernel which function an address is in. That takes microseconds, whereas it spends 50 ms
 * or more on printing /proc/kallsyms. The question is a BPF program that formats the address with
 * "%pS". It is attached to nothing, and runs only when it is asked.
 *
 * It needs Linux 5.13 and the right to load BPF programs. Zeroed is ready.
 */
#pragma once

#include "object/kallsyms.h"

enum {
	KERNEL_QUERY_ANSWER_SIZE = 640 /* a name has at most 512 bytes, and a module's 56 */
};

struct kernel_query {
	bool tried;
	bool loaded;
	int program;
	int answers;
	char answer[KERNEL_QUERY_ANSWER_SIZE];
};

/* False means that only /proc/kallsyms can tell. The name is good until the next call. */
bool kernel_query_find(struct kernel_query *query, uint64_t address,
		       struct kallsyms_function *function);

void kernel_query_deinit(struct kernel_query *query);
