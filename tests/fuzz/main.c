/* libFuzzer's entry points. With $FUZZ_SEED_FROM, it only prints a seed made from that file. */
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "tests/fuzz/fuzz.h"

enum {
	SEED_SOURCE_MAX = 16 << 20
};

struct target {
	const char *name;
	void (*run)(struct cursor in);
	void (*make_seed)(struct cursor source, struct buffer *seed);
};

/* The readers recognise a file by its content, so five targets differ only in their seeds. */
static const struct target targets[] = {
	{"frec", fuzz_file_input, NULL},  {"perf_data", fuzz_file_input, NULL},
	{"text", fuzz_file_input, NULL},  {"columns", fuzz_columns, seed_columns},
	{"ring", fuzz_ring, seed_ring},	  {"cfi", fuzz_cfi, NULL},
	{"elf", fuzz_elf, NULL},	  {"jit", fuzz_jit, NULL},
	{"events", fuzz_events, NULL},	  {"summed", fuzz_file_input, NULL},
	{"pprof", fuzz_file_input, NULL}, {"python", fuzz_python, NULL},
};

static const struct target *target;

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

void fuzz_fail(const char *file, int line, const char *condition)
{
	(void)fprintf(stderr, "%s:%d: not true: %s\n", file, line, condition);
	abort();
}

const char *fuzz_file(const void *bytes, size_t size)
{
	static char path[32];
	static int fd = -1;
	if (fd < 0) {
		fd = memfd_create("input", MFD_CLOEXEC);
		(void)snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	}
	REQUIRE(ftruncate(fd, 0) == 0 && pwrite(fd, bytes, size, 0) == (ssize_t)size);
	return path;
}

static void print_seed(const char *path)
{
	struct buffer source = {0}, seed = {0};
	REQUIRE(target->make_seed && file_read(path, SEED_SOURCE_MAX, &source) == 0);
	target->make_seed(cursor_over(source.bytes, source.size), &seed);
	REQUIRE(seed.size && file_write_all(STDOUT_FILENO, seed.bytes, seed.size) == 0);
	_exit(EXIT_SUCCESS);
}

int LLVMFuzzerInitialize(int *argc UNUSED, char ***argv UNUSED)
{
	const char *name = getenv("FUZZ_TARGET"), *source = getenv("FUZZ_SEED_FROM");
	for (size_t i = 0; name && i < ARRAY_LENGTH(targets); i++)
		if (strcmp(name, targets[i].name) == 0)
			target = &targets[i];
	if (!target) {
		(void)fputs("FUZZ_TARGET names no target; see scripts/fuzz --help\n", stderr);
		exit(EXIT_FAILURE);
	}
	if (source)
		print_seed(source);
	unsetenv("DEBUGINFOD_URLS");
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	target->run(cursor_over(bytes, size));
	return 0;
}
