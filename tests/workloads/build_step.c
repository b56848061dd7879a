/*
 * One step of a build: `build_step NAME MS [FILE]` runs for that much CPU time under that name.
 * With FILE, it first runs until the process whose id is in the file has gone; with "-" for MS, it
 * runs until FILE exists instead.
 *
 * It prints "NAME_least" and "NAME_most": the bounds, in microseconds, of how long it had the name.
 */
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/prctl.h>

#include "clock.h"

static void burn(long us)
{
	for (long end = cpu_us() + us; cpu_us() < end;)
		for (volatile int i = 0; i < 20000; i++) {
		}
}

static bool has_gone(const char *pid_path)
{
	char text[32] = "";
	int fd = open(pid_path, O_RDONLY);
	if (fd < 0)
		return false;
	bool has_pid = read(fd, text, sizeof(text) - 1) > 0;
	close(fd);
	return has_pid && kill((pid_t)strtol(text, NULL, 10), 0) < 0;
}

int main(int argc, char **argv)
{
	if (argc < 3)
		return 2;
	bool awaits_file = !strcmp(argv[2], "-");
	long before = wall_us();
	prctl(PR_SET_NAME, argv[1]);
	long start = wall_us();
	while (argc > 3 && !(awaits_file ? access(argv[3], F_OK) == 0 : has_gone(argv[3])))
		burn(1000);
	burn(strtol(argv[2], NULL, 10) * 1000);
	long end = wall_us();
	prctl(PR_SET_NAME, "done");
	long after = wall_us();
	printf("%s_least %ld\n%s_most %ld\n%s_start %ld\n%s_end %ld\n", argv[1], end - start,
	       argv[1], after - before, argv[1], start, argv[1], end);
	return 0;
}
