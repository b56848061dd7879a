#include "lib/symbol/debuginfod.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/auxv.h>

static void start(struct debuginfod *servers)
{
	servers->started = true;
	const char *urls = getenv("DEBUGINFOD_URLS");
	if (!urls || !urls[strspn(urls, " ")])
		return;
	/* A static program has no loader, and the library would bring a second libc with it. */
	void *library = getauxval(AT_BASE) ? dlopen("libdebuginfod.so.1", RTLD_NOW) : NULL;
	servers->lacks_library = true;
	if (!library)
		return;
	void *(*begin)(void) = dlsym(library, "debuginfod_begin");
	servers->find[DEBUGINFOD_DEBUG_INFO] = dlsym(library, "debuginfod_find_debuginfo");
	servers->find[DEBUGINFOD_EXECUTABLE] = dlsym(library, "debuginfod_find_executable");
	servers->end = dlsym(library, "debuginfod_end");
	if (begin && servers->find[DEBUGINFOD_DEBUG_INFO] && servers->find[DEBUGINFOD_EXECUTABLE] &&
	    servers->end)
		servers->client = begin();
	servers->lacks_library = !servers->client;
}

int debuginfod_fetch(struct debuginfod *servers, enum debuginfod_kind kind, const uint8_t *build_id,
		     size_t size, struct found_file *found)
{
	if (!size)
		return 0;
	if (!servers->started)
		start(servers);
	if (!servers->client || servers->failure)
		return 0;
	AUTO_FREE char *path = NULL;
	AUTO_CLOSE int fd = servers->find[kind](servers->client, build_id, (int)size, &path);
	/* Each request to an unreachable server may wait for a timeout, so make no more. */
	if (fd == -ECONNREFUSED || fd == -EHOSTUNREACH || fd == -ETIME || fd == -ETIMEDOUT)
		servers->failure = fd;
	return fd >= 0 && path ? debug_file_open(path, build_id, size, found) : 0;
}

void debuginfod_deinit(struct debuginfod *servers)
{
	if (servers->client)
		servers->end(servers->client);
	*servers = (struct debuginfod){0};
}
