/*
 * `flamerec COMMAND ARG...` becomes `flamerec-COMMAND ARG...`, found beside this program. It is C
 * rather than a script because a shell would alter the environment that a recorded command gets.
 */
#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/macros.h"
#include "base/version.h"

enum {
	EXIT_FAILED = 1,
	EXIT_WRONG_CALL = 2,
	EXIT_CANNOT_RUN = 126,
	EXIT_NOT_FOUND = 127
};

static const char *const commands[] = {"record", "report", "collapse"};

static const char usage[] =
	"Usage: flamerec COMMAND [ARG...]\n"
	"\n"
	"Shows where a program's time went, running and waiting.\n"
	"\n"
	"Commands:\n"
	"  record     profile a command, a process or the machine into one small file\n"
	"  report     show a recording as text, JSON or a flame graph\n"
	"  collapse   print a recording as folded stacks, for other tools\n"
	"  help       show a command's options: flamerec help record\n"
	"\n"
	"Options:\n"
	"  -h, --help      show this text\n"
	"  -V, --version   show the version\n"
	"\n"
	"Examples:\n"
	"  flamerec record -- ./server --load   write flamerec.frec\n"
	"  flamerec report                      see where the time went\n"
	"  flamerec report -o flame.svg         draw a flame graph\n"
	"  flamerec collapse --off-cpu          list the stacks that waited\n";

static bool equals(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

static int print(const char *text)
{
	if (fputs(text, stdout) != EOF && fflush(stdout) == 0)
		return 0;
	perror("flamerec: cannot write to standard output");
	return EXIT_FAILED;
}

static bool is_command(const char *name)
{
	for (size_t i = 0; i < ARRAY_LENGTH(commands); i++)
		if (equals(name, commands[i]))
			return true;
	return false;
}

/* Without /proc, the name that we were called by has to do; a bare one is looked up in PATH. */
static void find_sibling(const char *called_as, const char *command, char *path, size_t size)
{
	char resolved[PATH_MAX];
	const char *self = realpath("/proc/self/exe", resolved) ? resolved : called_as;
	const char *slash = strrchr(self, '/');

	snprintf(path, size, "%.*sflamerec-%s", slash ? (int)(slash + 1 - self) : 0, self, command);
}

/*
 * Without huge pages a reader spends a third of its time in page faults. glibc takes that setting
 * only from the environment. The recorder is left out, since the recorded command would inherit it.
 */
static void ask_for_huge_pages(void)
{
	(void)setenv("GLIBC_TUNABLES",
		     "glibc.malloc.hugetlb=1:glibc.malloc.mmap_threshold=0x400000:"
		     "glibc.malloc.top_pad=0x1000000",
		     0);
}

/* `arguments` starts with the command's name. Returns only on failure. */
static int run(const char *called_as, char **arguments)
{
	char path[PATH_MAX + 32];

	if (!is_command(arguments[0])) {
		fprintf(stderr,
			"flamerec: '%s' is not a command; choose record, report or collapse "
			"(see 'flamerec --help')\n",
			arguments[0]);
		return EXIT_WRONG_CALL;
	}
	if (!equals(arguments[0], "record"))
		ask_for_huge_pages();
	find_sibling(called_as, arguments[0], path, sizeof(path));
	arguments[0] = path;
	execvp(path, arguments);

	int failure = errno;
	fprintf(stderr, "flamerec: cannot run %s: %s; 'make install' puts it beside flamerec\n",
		path, strerror(failure));
	return failure == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

int main(int argc, char **argv)
{
	if (argc < 2) {
		fputs(usage, stderr);
		return EXIT_WRONG_CALL;
	}
	if (equals(argv[1], "help") && argc > 2)
		return run(argv[0], (char *[]){argv[2], "--help", NULL});
	if (equals(argv[1], "help") || equals(argv[1], "--help") || equals(argv[1], "-h"))
		return print(usage);
	if (equals(argv[1], "--version") || equals(argv[1], "-V"))
		return print("flamerec " FLAMEREC_VERSION "\n");
	return run(argv[0], argv + 1);
}
