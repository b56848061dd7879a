/* Chooses among the names of one function: `malloc` rather than `__libc_malloc`. */
#pragma once

#include <stdbool.h>

struct alias {
	const char *name;
	bool local;
};

/* A total order, so the choice does not depend on the order of the table. */
bool alias_is_better(struct alias candidate, struct alias best);

bool alias_is_of_vdso(const char *name);
