#include "report/analysis/pools.h"

#include <ctype.h>

const char *pool_of_comm(struct string_pool *names, const char *comm)
{
	size_t end = strlen(comm);
	while (end && !isdigit((unsigned char)comm[end - 1]))
		end--;
	size_t start = end;
	while (start && isdigit((unsigned char)comm[start - 1]))
		start--;
	if (start == end)
		return string_pool_copy(names, comm);
	CLEANUP(buffer_deinit) struct buffer name = {0};
	buffer_add(&name, comm, start);
	buffer_printf(&name, "*%s", comm + end);
	const char *text = buffer_text(&name);
	return name.failed ? NULL : string_pool_copy(names, text);
}
