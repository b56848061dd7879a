/* Lists of CPU numbers, as sysfs writes them and as -C takes them. Numbers may be sparse. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/vector.h"

enum {
	CPU_LIST_LARGEST = 65535
};

struct cpu_list {
	VECTOR(uint32_t) cpus; /* ascending, each once */
};

/* Adds the CPUs of "0,2-5,8-15:2". A stride steps from the start. A final newline is allowed. */
int cpu_list_parse(struct cpu_list *list, const char *text, struct error *error);
bool cpu_list_has(const struct cpu_list *list, uint32_t cpu);
void cpu_list_deinit(struct cpu_list *list);
