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
	servers->find_source = dlsym(library, "debuginfod_find_source");
	servers->end = dlsym(library, "debuginfod_end");
	if (begin && servers->find[DEBUGINFOD_DEBUG_INFO] && servers->find[DEBUGINFOD_EXECUTABLE] &&
	    servers->find_source && servers->end)
		servers->client = begin();
	servers->lacks_library = !servers->client;
}

static bool can_ask(struct debuginfod *servers, size_t build_id_size)
{
	if (!servers->started && build_id_size)
		start(servers);
	return build_id_size && servers->client && !servers->failure;
}

/* Takes the result of a request, and says whether it gave a file. */
static bool take_answer(struct debuginfod *servers, int fd)
{
	/* Each request to an unreachable server may wait for a timeout, so make no more. */
	if (fd == -ECONNREFUSED || fd == -EHOSTUNREACH || fd == -ETIME || fd == -ETIMEDOUT)
		servers->failure = fd;
	if (fd >= 0)
		close(fd);
	return fd >= 0;
}

int debuginfod_fetch(struct debuginfod *servers, enum debuginfod_kind kind, const uint8_t *build_id,
		     size_t size, struct found_file *found)
{
	if (!can_ask(servers, size))
		return 0;
	AUTO_FREE char *path = NULL;
	int fd = servers->find[kind](servers->client, build_id, (int)size, &path);
	return take_answer(servers, fd) && path ? debug_file_open(path, build_id, size, found) : 0;
}

char *debuginfod_fetch_source(struct debuginfod *servers, const uint8_t *build_id, size_t size,
			      const char *file)
{
	if (!can_ask(servers, size))
		return NULL;
	AUTO_FREE char *path = NULL;
	int fd = servers->find_source(servers->client, build_id, (int)size, file, &path);
	return take_answer(servers, fd) ? TAKE(path) : NULL;
}

void debuginfod_deinit(struct debuginfod *servers)
{
	if (servers->client)
		servers->end(servers->client);
	*servers = (struct debuginfod){0};
}
