/*
 * A library to preload, which makes the machine seem to have MANY_CPUS CPUs. The events of the
 * made-up CPUs are opened on real ones and never enabled. So they record nothing, but a new task
 * inherits them as it would on a large machine.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	ARGUMENTS = 6,
	DESCRIPTORS_MAX = 1 << 16,
};

static bool is_made_up[DESCRIPTORS_MAX];
static long real_cpus;

__attribute__((constructor)) static void start(void)
{
	unsetenv("LD_PRELOAD");
	real_cpus = sysconf(_SC_NPROCESSORS_ONLN);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-*)
int openat(int folder, const char *path, int flags, ...)
{
	va_list rest;
	va_start(rest, flags);
	int mode = va_arg(rest, int);
	va_end(rest);
	if (fnmatch("/sys/devices/system/cpu/@(online|present|possible)", path, FNM_EXTMATCH))
		return (int)syscall(SYS_openat, folder, path, flags, mode);
	int list = memfd_create("cpus", MFD_CLOEXEC);
	dprintf(list, "0-%ld\n", strtol(getenv("MANY_CPUS") ?: "", NULL, 10) - 1);
	lseek(list, 0, SEEK_SET);
	return list;
}

long syscall(long number, ...) // NOLINT(readability-inconsistent-declaration-*)
{
	long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
	long word[ARGUMENTS];
	va_list rest;
	va_start(rest, number);
	for (int i = 0; i < ARGUMENTS; i++)
		word[i] = va_arg(rest, long);
	va_end(rest);
	struct perf_event_attr attr;
	bool made_up = number == SYS_perf_event_open && (int)word[2] >= real_cpus;
	if (made_up) {
		attr = *(struct perf_event_attr *)word[0]; // NOLINT(performance-no-int-to-ptr)
		attr.disabled = 1;
		attr.enable_on_exec = 0;
		word[0] = (long)&attr;
		word[2] = (int)word[2] % real_cpus;
	}
	long result = real(number, word[0], word[1], word[2], word[3], word[4], word[5]);
	if (number == SYS_perf_event_open && result >= 0 && result < DESCRIPTORS_MAX)
		is_made_up[result] = made_up;
	return result;
}

int ioctl(int fd, unsigned long request, ...) // NOLINT(readability-inconsistent-declaration-*)
{
	va_list rest;
	va_start(rest, request);
	void *argument = va_arg(rest, void *);
	va_end(rest);
	if (request == PERF_EVENT_IOC_ENABLE && fd < DESCRIPTORS_MAX && is_made_up[fd])
		return 0;
	return (int)syscall(SYS_ioctl, fd, request, argument);
}
