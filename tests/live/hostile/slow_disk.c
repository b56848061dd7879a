/*
 * A library to preload into the recorder, which plays a slow disk. A read of the file "slow" at
 * $SLOW_OFFSET does not return until the file "finished" exists.
 *
 * Meanwhile it creates "turn" whenever that is missing and no ring is over half full. The workload
 * deletes it after each short turn of work. So the workload can finish only if the rings are
 * emptied during the read, and a loaded machine that is slow to empty them loses nothing.
 */
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	POLL_US = 500,
	POLLS_MAX = 120000,
};

__attribute__((constructor)) static void spare_the_command(void)
{
	unsetenv("LD_PRELOAD");
}

static bool exists(const char *path)
{
	return !access(path, F_OK);
}

/* The rings that are drained are the writable ones. */
__attribute__((no_sanitize("thread"))) static bool rings_have_room(void)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	bool room = true;
	for (char line[512]; fgets(line, sizeof(line), maps);) {
		void *start;
		if (!strstr(line, "[perf_event]") || !strstr(line, " rw-s ") ||
		    sscanf(line, "%p", &start) != 1)
			continue;
		const volatile struct perf_event_mmap_page *ring = start;
		uint64_t tail = ring->data_tail;
		room &= ring->data_head - tail <= ring->data_size / 2;
	}
	fclose(maps);
	return room;
}

static bool is_slow(int fd, off_t offset)
{
	struct stat slow, file;
	return offset == strtol(getenv("SLOW_OFFSET"), NULL, 0) && !stat("slow", &slow) &&
	       !fstat(fd, &file) && file.st_ino == slow.st_ino;
}

ssize_t pread(int fd, void *buf, size_t nbytes, off_t offset)
{
	if (is_slow(fd, offset)) {
		for (int polls = 0; !exists("finished"); polls++) {
			if (polls == POLLS_MAX) {
				fputs("slow_disk: the rings were not emptied\n", stderr);
				_exit(1);
			}
			if (!exists("turn") && rings_have_room())
				close(creat("turn", 0644));
			usleep(POLL_US);
		}
	}
	return syscall(SYS_pread64, fd, buf, nbytes, offset);
}

ssize_t pread64(int fd, void *buf, size_t nbytes, off64_t offset)
{
	return pread(fd, buf, nbytes, offset);
}
