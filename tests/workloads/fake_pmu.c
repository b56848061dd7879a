/*
 * A library to preload, which gives any machine a PMU with the habits that FAKE_PMU lists:
 *
 *	host-only	it refuses an event that does not exclude guests, as Apple's does
 *	no-filters	it refuses an event that does, as AMD's IBS does
 *
 * It has two levels of precision, for sampling only. The kernel's cpu-clock stands in for each
 * hardware event. Every one that is opened adds a line to the file `pmu.log`.
 */
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

enum {
	PRECISE_MAX = 2,
	ARGUMENTS = 6,
};

static bool has_habit(const char *habit)
{
	const char *habits = getenv("FAKE_PMU");
	return habits && strstr(habits, habit);
}

static int refusal(const struct perf_event_attr *attr)
{
	if (attr->precise_ip > PRECISE_MAX || (has_habit("host-only") && !attr->exclude_guest))
		return EOPNOTSUPP;
	if (attr->precise_ip && !attr->sample_period)
		return EINVAL;
	return has_habit("no-filters") && attr->exclude_guest ? EINVAL : 0;
}

static void log_event(const struct perf_event_attr *attr)
{
	FILE *log = fopen("pmu.log", "ae");
	if (!log)
		abort();
	fprintf(log, "%s exclude_guest=%d precise=%d ip=%d\n",
		attr->sample_period ? "sampled" : "counted", attr->exclude_guest, attr->precise_ip,
		(attr->sample_type & PERF_SAMPLE_IP) != 0);
	fclose(log);
}

long syscall(long number, ...);

long syscall(long number, ...)
{
	long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
	void *words[ARGUMENTS];
	va_list arguments;
	va_start(arguments, number);
	for (int i = 0; i < ARGUMENTS; i++)
		words[i] = va_arg(arguments, void *);
	va_end(arguments);

	struct perf_event_attr clock, *attr = words[0];
	if (number == SYS_perf_event_open && attr->type == PERF_TYPE_HARDWARE) {
		errno = refusal(attr);
		if (errno)
			return -1;
		log_event(attr);
		clock = *attr;
		clock.type = PERF_TYPE_SOFTWARE;
		clock.config = PERF_COUNT_SW_CPU_CLOCK;
		words[0] = &clock;
	}
	return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}
