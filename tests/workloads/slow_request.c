/*
 * A server that answers thousands of fast requests from a child process, and one slow one. It
 * prints its pid, and how long that one took in microseconds.
 *
 *	slow_request compute	the slow request takes 150 ms of CPU time
 *	slow_request sleep	it sleeps for 150 ms
 *	slow_request steady	there is none
 *
 * It also works for 100 ms before its first request, and after its last.
 */
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "tests/workloads/clock.h"

#define KEEP __attribute__((noinline))

enum {
	REQUESTS = 2000,
	SLOW_US = 150000,
	EDGE_US = 100000,
};

static volatile unsigned long sink;

KEEP static void spin(long us)
{
	for (long end = cpu_us() + us; cpu_us() < end;)
		for (int i = 0; i < 5000; i++)
			sink++;
}

KEEP static void fast_command(void)
{
	spin(20);
	sink++;
}

KEEP static void slow_command(const char *mode)
{
	if (!strcmp(mode, "sleep"))
		usleep(SLOW_US);
	else
		spin(SLOW_US);
	sink++;
}

/* The first pause is long, so that the server's idle wait gets a stack without privileges too. */
static int run_client(int fd)
{
	char byte = 0;
	for (int i = 0; i < REQUESTS; i++) {
		usleep(i ? 100 : 50000);
		if (write(fd, &byte, 1) != 1 || read(fd, &byte, 1) != 1)
			return 1;
	}
	return 0;
}

KEEP static void serve(int fd, const char *mode)
{
	struct pollfd client = {.fd = fd, .events = POLLIN};
	long slow = 0;
	char byte;
	for (int i = 0; poll(&client, 1, -1) == 1 && read(fd, &byte, 1) == 1; i++) {
		long start = wall_us();
		if (i == REQUESTS / 2 && strcmp(mode, "steady") != 0) {
			slow_command(mode);
			slow = wall_us() - start;
		} else {
			fast_command();
		}
		if (write(fd, &byte, 1) != 1)
			break;
	}
	printf("slow %ld\n", slow);
}

int main(int argc, char **argv)
{
	int ends[2], status;
	if (argc != 2 || socketpair(AF_UNIX, SOCK_STREAM, 0, ends) < 0)
		return 2;
	spin(EDGE_US);
	pid_t child = fork();
	if (!child)
		return run_client(ends[1]);
	close(ends[1]);
	printf("server %d\n", (int)getpid());
	serve(ends[0], argv[1]);
	spin(EDGE_US);
	return child < 0 || wait(&status) != child || status;
}
