/*
 * compiler map|late|dump|none [reuse|fork|linger]: plays a JIT compiler. It runs generated code
 * named "heavy code" for 200 ms and "light code" for 100 ms, and names a third piece that never
 * runs. `map` writes perf-PID.map as it goes, `late` just before it exits, and `dump` writes a
 * jitdump. With `reuse`, both pieces get one address. With `fork`, a child runs the second. With
 * `linger`, it ignores SIGINT and SIGTERM, and exits only when its input ends.
 */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "timed.h"

enum {
	SLOT_SIZE = 1024
};

extern const char __start_pattern[], __stop_pattern[];

/* It refers to nothing outside itself, so a copy runs anywhere. */
__attribute__((section("pattern"), used)) static void spin(void)
{
	SPIN(100000);
}

static FILE *map;
static int dump = -1;

static void open_map(void)
{
	static char buffer[BUFSIZ];
	char path[32];
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	if (!(map = fopen(path, "w")))
		err(1, "%s", path);
	setvbuf(map, buffer, _IOFBF, sizeof(buffer));
}

static void put(const void *bytes, size_t size)
{
	if (write(dump, bytes, size) != (ssize_t)size)
		err(1, "jitdump");
}

static void open_dump(void)
{
	char path[32];
	snprintf(path, sizeof(path), "jit-%d.dump", getpid());
	dump = open(path, O_RDWR | O_CREAT | O_TRUNC, 0644);
	uint32_t header[10] = {0x4a695444, 1, sizeof(header), 0, 0, (uint32_t)getpid()};
	put(header, sizeof(header));
	if (mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, dump, 0) == MAP_FAILED)
		err(1, "%s", path);
}

static void (*generate(char *slot, const char *name))(void)
{
	size_t size = (size_t)(__stop_pattern - __start_pattern);
	memcpy(slot, __start_pattern, size);
	__builtin___clear_cache(slot, slot + size);
	if (map)
		fprintf(map, "%lx %zx %s\n", (uintptr_t)slot, size, name);
	if (dump >= 0) {
		struct timespec now;
		clock_gettime(CLOCK_MONOTONIC, &now);
		uint64_t load[7] = {(sizeof(load) + strlen(name) + 1 + size) << 32,
				    now.tv_sec * 1000000000ULL + now.tv_nsec,
				    (uint64_t)getpid() << 32 | getpid(),
				    (uintptr_t)slot,
				    (uintptr_t)slot,
				    size};
		put(load, sizeof(load));
		put(name, strlen(name) + 1);
		put(slot, size);
	}
	return (void (*)(void))slot;
}

int main(int count, char **arguments)
{
	const char *mode = count > 1 ? arguments[1] : "";
	const char *twist = count > 2 ? arguments[2] : "";
	bool lingers = !strcmp(twist, "linger");
	if (lingers) {
		signal(SIGINT, SIG_IGN);
		signal(SIGTERM, SIG_IGN);
	}
	printf("pid %d\n", getpid());
	char *code = mmap(NULL, 3 * SLOT_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (code == MAP_FAILED)
		err(1, "mmap");
	if (!strcmp(mode, "dump"))
		open_dump();
	else if (strcmp(mode, "none") != 0)
		open_map();
	FILE *prompt = strcmp(mode, "late") ? map : stdout;

	generate(code + 2 * SLOT_SIZE, "idle code");
	void (*function)(void) = generate(code, "heavy code");
	fflush(prompt);
	TIMED("heavy", 200, function());
	function = generate(strcmp(twist, "reuse") ? code + SLOT_SIZE : code, "light code");
	fflush(prompt);
	if (!strcmp(twist, "fork") && fork())
		return wait(NULL) < 0;
	TIMED("light", 100, function());
	while (lingers && getchar() != EOF)
		continue;
	return 0;
}
