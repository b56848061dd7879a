/*
 * hostile FILE TRICK: runs code that FILE should describe, and meanwhile spoils FILE. Then it does
 * honest_work. It prints its pid, and the milliseconds of CPU time that it measured in each.
 *
 * FILE is `elf` (a copy of this program), `map` (its perf map) or `dump` (its jitdump). TRICK is:
 *
 *	fifo	a FIFO takes its name
 *	huge	it grows to a terabyte
 *	cut	it is cut short and written again, over and over
 *	noise	all but its start is overwritten with noise, over and over
 *
 * Build it as a PIE with ld.bfd, so that its addresses are its file offsets.
 */
#include <err.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "names/timed.h"

enum {
	CONTENT_MAX = 1 << 20,
	DUMP_HEADER_SIZE = 40,
	NAMES = 2000,
};

struct victim {
	char path[64];
	int fd;
	char content[CONTENT_MAX];
	size_t size;
	size_t spared; /* the bytes at its start that stay as they are */
	void (*code)(void);
};

extern const char __executable_start[], __start_pattern[], __stop_pattern[];

/* It refers to nothing outside itself, so a copy runs anywhere. */
__attribute__((section("pattern"), used)) static void spin(void)
{
	SPIN(100000);
}

NOT_INLINED static void honest_work(void)
{
	SPIN(100000);
}

static void add(struct victim *victim, const void *bytes, size_t size)
{
	memcpy(victim->content + victim->size, bytes, size);
	victim->size += size;
}

static void create(struct victim *victim)
{
	unlink(victim->path);
	victim->fd = open(victim->path, O_RDWR | O_CREAT | O_EXCL, 0700);
	if (victim->fd < 0 || write(victim->fd, victim->content, victim->size) < 0)
		err(1, "%s", victim->path);
}

static char *map_code(int fd, size_t size)
{
	int flags = MAP_PRIVATE | (fd < 0 ? MAP_ANONYMOUS : 0);
	char *code = mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC, flags, fd, 0);
	if (code == MAP_FAILED)
		err(1, "mmap");
	return code;
}

static void make_elf(struct victim *victim)
{
	ssize_t size = read(open("/proc/self/exe", O_RDONLY), victim->content, CONTENT_MAX);
	if (size <= 0)
		err(1, "/proc/self/exe");
	victim->size = (size_t)size;
	victim->spared = (size_t)(__stop_pattern - __executable_start);
	strcpy(victim->path, "copy.so");
	create(victim);
	char *image = map_code(victim->fd, victim->spared);
	victim->code = (void (*)(void))(image + (__start_pattern - __executable_start));
}

static void make_jit_file(struct victim *victim, int is_dump)
{
	size_t size = (size_t)(__stop_pattern - __start_pattern);
	char *code = memcpy(map_code(-1, size), __start_pattern, size);
	__builtin___clear_cache(code, code + size);
	victim->code = (void (*)(void))code;
	if (is_dump)
		add(victim, (uint32_t[10]){0x4a695444, 1, DUMP_HEADER_SIZE}, DUMP_HEADER_SIZE);
	victim->spared = victim->size;
	for (uint64_t i = 0, start = (uintptr_t)code; i < NAMES; i++, start += size) {
		char line[64];
		uint64_t load[8] = {sizeof(load) << 32, 1, 0, start, start, size, i, 'f'};
		int length = snprintf(line, sizeof(line), "%lx %zx f\n", start, size);
		add(victim, is_dump ? (char *)load : line, is_dump ? sizeof(load) : (size_t)length);
	}
	snprintf(victim->path, sizeof(victim->path), is_dump ? "jit-%d.dump" : "/tmp/perf-%d.map",
		 getpid());
	create(victim);
	if (is_dump)
		map_code(victim->fd, DUMP_HEADER_SIZE);
}

static void spoil(struct victim *victim, const char *trick)
{
	size_t rest = victim->size - victim->spared;
	char *content = victim->content + victim->spared;
	if (!strcmp(trick, "noise"))
		for (size_t i = 0; i < rest; i += 1 + (size_t)random() % 64)
			content[i] = (char)random();
	else if (strcmp(trick, "cut") != 0)
		return;
	if (ftruncate(victim->fd, (off_t)victim->spared) ||
	    pwrite(victim->fd, content, *trick == 'c' ? (size_t)random() % rest : rest,
		   (off_t)victim->spared) < 0)
		err(1, "%s", victim->path);
}

int main(int argc, char **argv)
{
	static struct victim victim;
	if (argc != 3)
		return 2;
	const char *trick = argv[2];
	if (!strcmp(argv[1], "elf"))
		make_elf(&victim);
	else
		make_jit_file(&victim, !strcmp(argv[1], "dump"));
	if (!strcmp(trick, "fifo") && (unlink(victim.path) || mkfifo(victim.path, 0666)))
		err(1, "%s", victim.path);
	if (!strcmp(trick, "huge") && ftruncate(victim.fd, 1LL << 40))
		err(1, "%s", victim.path);
	printf("pid %d\n", getpid());
	TIMED("hostile", 120, (spoil(&victim, trick), victim.code()));
	TIMED("honest", 60, honest_work());
	return 0;
}
