#include "lib/object/alias.h"

#include <string.h>

/* The vdso's plain names are those of their callers in libc, and would read as recursion. */
static bool is_vdso_name(const char *name)
{
	return !strncmp(name, "__vdso_", strlen("__vdso_"));
}

bool alias_is_better(struct alias candidate, struct alias best)
{
	/* Exported names come first so that a debug file adds names and changes none. */
	if (candidate.local != best.local)
		return best.local;
	if (is_vdso_name(candidate.name) != is_vdso_name(best.name))
		return is_vdso_name(candidate.name);
	if (strspn(candidate.name, "_") != strspn(best.name, "_"))
		return strspn(candidate.name, "_") < strspn(best.name, "_");
	if (strlen(candidate.name) != strlen(best.name))
		return strlen(candidate.name) < strlen(best.name);
	return strcmp(candidate.name, best.name) < 0;
}
