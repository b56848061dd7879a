#include "lib/object/alias.h"

#include <string.h>

bool alias_is_of_vdso(const char *name)
{
	return !strncmp(name, "__vdso_", strlen("__vdso_")) ||
	       !strncmp(name, "__kernel_clock_", strlen("__kernel_clock_"));
}

bool alias_is_better(struct alias candidate, struct alias best)
{
	/* Exported names come first so that a debug file adds names and changes none. */
	if (candidate.local != best.local)
		return best.local;
	/*
	 * In the vdso, prefer `__vdso_time` to `time`. The plain name is also that of its caller in
	 * libc, and the two would look like recursion.
	 */
	if (alias_is_of_vdso(candidate.name) != alias_is_of_vdso(best.name))
		return alias_is_of_vdso(candidate.name);
	if (strspn(candidate.name, "_") != strspn(best.name, "_"))
		return strspn(candidate.name, "_") < strspn(best.name, "_");
	if (strlen(candidate.name) != strlen(best.name))
		return strlen(candidate.name) < strlen(best.name);
	return strcmp(candidate.name, best.name) < 0;
}
