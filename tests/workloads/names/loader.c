/* loader memfd|unlink LIBRARY: runs the library's run_work from a file that has no name. */
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

int main(int count, char **arguments)
{
	int fd = count == 3 ? open(arguments[2], O_RDONLY) : -1;
	if (fd < 0)
		errx(2, "usage: loader memfd|unlink LIBRARY");
	if (!strcmp(arguments[1], "memfd")) {
		int file = fd;
		fd = memfd_create("plugin", 0);
		while (sendfile(fd, file, NULL, 1 << 20) > 0)
			continue;
		close(file);
	}
	unlink(arguments[2]);
	char path[32];
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	void *library = dlopen(path, RTLD_NOW);
	int (*run_work)(int ms) = library ? dlsym(library, "run_work") : NULL;
	if (!run_work)
		errx(1, "%s", dlerror());
	return run_work(100);
}
