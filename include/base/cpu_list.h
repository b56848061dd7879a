/* Lists of CPU numbers, as sysfs writes them and as -C takes them. Numbers may be sparse. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/vector.h"

struct cpu_list {
	VECTOR(uint32_t) cpus; /* in ascending order, with no repeats */
};

/*
 * Adds the CPUs of a list such as "0,2-5,8-15:2", where ":2" takes every second CPU from 8 on. The
 * text may end in a newline.
 */
int cpu_list_parse(struct cpu_list *list, const char *text, struct error *error);
bool cpu_list_has(const struct cpu_list *list, uint32_t cpu);
void cpu_list_deinit(struct cpu_list *list);
