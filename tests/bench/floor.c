/*
 * Usage: floor stacks|subsample|switches|clock COMMAND...
 *
 * The least that a recorder can cost: opens the events that flamerec opens for COMMAND, and throws
 * away what they write. "stacks" also copies the stack at each switch, "subsample" at only as many
 * switches as in a storm, and "switches" only times them. "clock" opens one event, as perf does.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __aarch64__
#define GENERAL_REGISTERS 0x1ffffffffULL
#else
#define GENERAL_REGISTERS 0xff01ffULL
#endif

enum {
	LIGHT_RING = 1 << 20,
	HEAVY_RING = 16 << 20,
	STACK_COPY = 65528,
	STORM_PERIOD = 211,
	RINGS_MAX = 4096
};

/* The last entry of `polled` is the command's. */
struct rings {
	struct pollfd polled[RINGS_MAX + 1];
	struct perf_event_mmap_page *pages[RINGS_MAX];
	size_t count;
};

static unsigned long switch_tracepoint(void)
{
	const char *path = "/sys/kernel/tracing/events/sched/sched_switch/id";
	unsigned long id;

	if (access(path, R_OK) != 0 &&
	    (unshare(CLONE_NEWNS) || mount("none", "/", NULL, MS_REC | MS_PRIVATE, NULL) ||
	     mount("tracefs", "/sys/kernel/tracing", "tracefs", 0, NULL)))
		err(1, "cannot mount tracefs");
	FILE *file = fopen(path, "re");
	if (!file || fscanf(file, "%lu", &id) != 1)
		err(1, "cannot read %s", path);
	fclose(file);
	return id;
}

/* It reads the list that flamerec reads, which tests/workloads/many_cpus.c can lengthen. */
static int last_cpu(void)
{
	char list[256] = "";
	int fd = openat(AT_FDCWD, "/sys/devices/system/cpu/present", O_RDONLY | O_CLOEXEC);

	if (read(fd, list, sizeof(list) - 1) <= 0)
		err(1, "cannot list the CPUs");
	close(fd);
	const char *last = strrchr(list, '-');
	return (int)strtol(last ? last + 1 : list, NULL, 10);
}

/* Gives -1 for an offline CPU. */
static int open_event(struct perf_event_attr attr, pid_t pid, int cpu)
{
	attr.size = sizeof(attr);
	attr.disabled = attr.enable_on_exec = attr.inherit = attr.sample_id_all = attr.watermark =
		1;
	attr.sample_type |= PERF_SAMPLE_TID | PERF_SAMPLE_TIME;

	int fd = (int)syscall(SYS_perf_event_open, &attr, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
	if (fd < 0 && errno != ENODEV)
		err(1, "perf_event_open");
	return fd;
}

static int add_ring(struct rings *rings, struct perf_event_attr attr, pid_t pid, int cpu,
		    size_t size)
{
	attr.wakeup_watermark = size / 4;
	int fd = open_event(attr, pid, cpu);
	if (fd < 0)
		return -1;
	if (rings->count == RINGS_MAX)
		errx(1, "too many CPUs");

	void *pages = mmap(NULL, size + getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (pages == MAP_FAILED)
		err(1, "cannot map a ring");
	rings->polled[rings->count] = (struct pollfd){.fd = fd, .events = POLLIN};
	rings->pages[rings->count++] = pages;
	return fd;
}

static void open_cpu(struct rings *rings, pid_t pid, int cpu, const char *mode)
{
	const struct perf_event_attr light = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.mmap = 1,
		.mmap2 = 1,
		.comm = 1,
		.task = 1,
		.context_switch = 1,
	};
	struct perf_event_attr heavy = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = 1000000000 / 999,
		.sample_type =
			PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
		.sample_regs_user = GENERAL_REGISTERS,
		.sample_stack_user = STACK_COPY,
	};

	if (!strcmp(mode, "clock")) {
		heavy.mmap = heavy.mmap2 = heavy.comm = heavy.task = 1;
		add_ring(rings, heavy, pid, cpu, LIGHT_RING);
		return;
	}
	add_ring(rings, light, pid, cpu, LIGHT_RING);
	int ring = add_ring(rings, heavy, pid, cpu, HEAVY_RING);
	if (ring < 0 || !strcmp(mode, "switches"))
		return;
	if (!strcmp(mode, "subsample")) {
		heavy.config = PERF_COUNT_SW_CONTEXT_SWITCHES;
		heavy.sample_period = STORM_PERIOD;
	} else {
		heavy.type = PERF_TYPE_TRACEPOINT;
		heavy.config = switch_tracepoint();
		heavy.sample_period = 1;
		heavy.sample_type |= PERF_SAMPLE_RAW;
	}
	if (ioctl(open_event(heavy, pid, cpu), PERF_EVENT_IOC_SET_OUTPUT, ring) != 0)
		err(1, "cannot share a ring");
}

static void discard_until_exit(struct rings *rings, pid_t pid)
{
	struct pollfd *command = &rings->polled[rings->count];

	*command = (struct pollfd){.fd = (int)syscall(SYS_pidfd_open, pid, 0), .events = POLLIN};
	if (command->fd < 0)
		err(1, "pidfd_open");
	while (!command->revents) {
		if (poll(rings->polled, rings->count + 1, -1) < 0 && errno != EINTR)
			err(1, "poll");
		for (size_t i = 0; i < rings->count; i++) {
			struct perf_event_mmap_page *page = rings->pages[i];
			__atomic_store_n(&page->data_tail,
					 __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE),
					 __ATOMIC_RELEASE);
		}
	}
}

int main(int argc, char **argv)
{
	static struct rings rings;
	int gate[2], status;
	char go = 0;

	if (argc < 3)
		errx(2, "usage: floor stacks|subsample|switches|clock COMMAND...");
	pid_t pid = pipe(gate) == 0 ? fork() : -1;
	if (pid < 0)
		err(1, "cannot start the command");
	if (pid == 0) {
		close(gate[1]);
		if (read(gate[0], &go, 1) != 1)
			_exit(1);
		execvp(argv[2], argv + 2);
		err(127, "%s", argv[2]);
	}

	for (int cpu = last_cpu(); cpu >= 0; cpu--)
		open_cpu(&rings, pid, cpu, argv[1]);
	if (write(gate[1], &go, 1) != 1)
		err(1, "cannot release the command");
	discard_until_exit(&rings, pid);
	return waitpid(pid, &status, 0) == pid && WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}
