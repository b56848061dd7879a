/*
 * mover HOW WHEN LIBRARY: loads the library, puts other memory in the place of its code, and runs
 * what is then there. With a LIBRARY of "self" it does that to its own code, which only mremap and
 * memfd can.
 *
 * HOW is mremap, fixed or memfd for a copy of the code. With "late", the copy is made only after
 * the file "go" has appeared, and no system call follows it. With "generated", the library is
 * unloaded, and a loop of its own is put at the address of run_work.
 *
 * WHEN is "now", "child" to run it in a forked child, or "attached" to wait for "go" first. It
 * creates "ready" before any waiting, and does not end until "end" exists.
 */
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "timed.h"

#define ANY_ACCESS (PROT_READ | PROT_WRITE | PROT_EXEC)
#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS)

struct text {
	char *start;
	size_t size;
};

static struct text mapping_around(const void *address)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	char *start = NULL, *end = NULL;
	while (fscanf(maps, "%p-%p%*[^\n]", (void **)&start, (void **)&end) == 2 &&
	       end <= (const char *)address)
		continue;
	fclose(maps);
	return (struct text){start, (size_t)(end - start)};
}

static char *map(void *at, size_t size, int access, int flags, int fd)
{
	char *memory = mmap(at, size, access, flags | (at ? MAP_FIXED : 0), fd, 0);
	if (memory == MAP_FAILED)
		err(1, "mmap");
	return memory;
}

static void await(const char *path)
{
	close(creat("ready", 0644));
	while (access(path, F_OK))
		usleep(5000);
}

/* It uses no address, so its bytes run anywhere. */
NOT_INLINED int loop(int turns)
{
	SPIN(turns);
	return 0;
}

static void move(struct text text, const char *how)
{
	char *copy = map(NULL, text.size, ANY_ACCESS, ANONYMOUS, -1);
	memcpy(copy, text.start, text.size);
	if (!strcmp(how, "mremap")) {
		if (mremap(copy, text.size, text.size, MREMAP_MAYMOVE | MREMAP_FIXED, text.start) ==
		    MAP_FAILED)
			err(1, "mremap");
	} else if (!strcmp(how, "memfd")) {
		int fd = memfd_create("text", 0);
		if (write(fd, copy, text.size) < 0)
			err(1, "memfd");
		map(text.start, text.size, PROT_READ | PROT_EXEC, MAP_SHARED, fd);
	} else {
		map(text.start, text.size, ANY_ACCESS, ANONYMOUS, -1);
		if (!strcmp(how, "late")) {
			TIMED("blank", 20, loop(100000));
			await("go");
		}
		memcpy(text.start, copy, text.size);
	}
	__builtin___clear_cache(text.start, text.start + text.size);
	if (strcmp(how, "late") != 0)
		mprotect(text.start, text.size, PROT_READ | PROT_EXEC);
}

static void generate(struct text text, void *library, char *at)
{
	dlclose(library);
	map(text.start, text.size, ANY_ACCESS, ANONYMOUS, -1);
	memcpy(at, (const void *)loop, 128);
	__builtin___clear_cache(at, at + 128);
}

/* This stands in for the library's, in a program that moves itself. */
NOT_INLINED int run_work(int ms)
{
	TIMED("own", 3 * ms, loop(100000));
	return 0;
}

int main(int count, char **arguments)
{
	if (count != 4)
		errx(2, "usage: mover HOW WHEN LIBRARY");
	const char *how = arguments[1], *when = arguments[2];
	void *library = dlopen(arguments[3], RTLD_NOW);
	int (*work)(int) = library ? dlsym(library, "run_work") : (void *)run_work;
	if (!library && strcmp(arguments[3], "self") != 0)
		errx(1, "%s", dlerror());
	bool generated = !strcmp(how, "generated");
	if (generated)
		generate(mapping_around(work), library, (char *)work);
	else
		move(mapping_around(work), how);

	if (!strcmp(when, "attached"))
		await("go");
	if (!strcmp(when, "child") && fork())
		return wait(NULL) < 0;
	if (generated)
		TIMED("generated", 100, work(100000));
	else
		work(40);
	await("end");
	return 0;
}
