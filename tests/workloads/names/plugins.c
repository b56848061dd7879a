/* plugins LIBRARY...: loads every library, and only then runs the run_work of each. */
#include <dlfcn.h>
#include <err.h>
#include <stdlib.h>

int main(int count, char **arguments)
{
	void **libraries = calloc((size_t)count, sizeof(*libraries));
	for (int i = 1; i < count; i++)
		if (!libraries || !(libraries[i] = dlopen(arguments[i], RTLD_NOW)))
			errx(1, "%s", dlerror());
	for (int i = 1; i < count; i++) {
		int (*run_work)(int ms) = dlsym(libraries[i], "run_work");
		run_work(4);
	}
	free(libraries);
	return 0;
}
