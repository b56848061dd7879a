#include "base/cpu_list.h"

#include <ctype.h>

#include "base/sorted.h"

enum {
	CPU_NUMBER_MAX = 65535
};

/* Reads `prefix` (unless it is NUL) and a number, and moves past them only if both are there. */
static bool take_number(const char **text, char prefix, unsigned long *number)
{
	if (prefix && **text != prefix)
		return false;
	const char *digits = *text + !!prefix;
	if (!isdigit((unsigned char)*digits))
		return false;
	char *end;
	*number = strtoul(digits, &end, 10);
	*text = end;
	return true;
}

static int parse_range(struct cpu_list *list, const char **text, struct error *error)
{
	unsigned long first, last, step = 1;
	if (!take_number(text, '\0', &first))
		return error_set(error, EINVAL,
				 "a CPU number is missing; write it like 0,2-5,8-15:2");
	if (take_number(text, '-', &last))
		take_number(text, ':', &step);
	else
		last = first;
	if (first > last)
		return error_set(error, EINVAL, "the range %lu-%lu is reversed", first, last);
	if (!step)
		return error_set(error, EINVAL, "the stride of %lu-%lu is zero", first, last);
	if (last > CPU_NUMBER_MAX)
		return error_set(error, EINVAL, "there is no CPU %lu", last);
	for (unsigned long cpu = first; cpu <= last; cpu += MIN(step, last + 1))
		if (vector_append(&list->cpus, (uint32_t)cpu))
			return error_no_memory(error);
	return 0;
}

int cpu_list_parse(struct cpu_list *list, const char *text, struct error *error)
{
	const char *at = text;
	int result = parse_range(list, &at, error);
	while (!result && *at == ',') {
		at++;
		result = parse_range(list, &at, error);
	}
	if (!result && *at && strcmp(at, "\n") != 0)
		result = error_set(error, EINVAL, "cannot read '%s'; write it like 0,2-5,8-15:2",
				   at);
	if (result) {
		error_prefix(error, "CPU list '%s'", text);
		return result;
	}
	vector_sort(&list->cpus, sorted_compare_u32);
	sorted_drop_repeats(&list->cpus);
	return 0;
}

bool cpu_list_has(const struct cpu_list *list, uint32_t cpu)
{
	return list->cpus.count &&
	       bsearch(&cpu, list->cpus.items, list->cpus.count, sizeof(cpu), sorted_compare_u32);
}

void cpu_list_deinit(struct cpu_list *list)
{
	vector_deinit(&list->cpus);
}
