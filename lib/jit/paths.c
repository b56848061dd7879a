#include "jit/paths.h"

#include <fnmatch.h>
#include <string.h>

#include "base/macros.h"

bool jit_is_dump_path(const char *path)
{
	return strstr(path, "/jit-") && !fnmatch("*/jit-[0-9]*.dump*", path, 0);
}

bool jit_is_code_path(const char *path)
{
	static const char *const starts[] = {"//anon",	  "[anon",	    "[heap]", "[stack",
					     "/dev/zero", "/anon_hugepage", "/SYSV"};
	for (size_t i = 0; i < ARRAY_LENGTH(starts); i++)
		if (!strncmp(path, starts[i], strlen(starts[i])))
			return true;
	return !*path || jit_is_dump_path(path);
}
