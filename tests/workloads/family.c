/*
 * family settled|breeding: a parent whose work is done by its descendants. It creates the file
 * "ready", and at SIGUSR1 each worker spins. It then prints how many
 * workers there were. Workers end if the parent is killed.
 *
 * `settled` has one worker as a child and one as a grandchild, which each spin for 100 ms and then
 * touch 1,000 pages. `breeding` forks workers without a pause until the signal, and each spins for
 * 2 ms. It has many mappings, so each fork is slow, and one is nearly always in progress.
 */
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "clock.h"

enum {
	WORKERS_MAX = 200,
	MAPPINGS = 2000,
	PAGES = 1000,
};

static int gate[2];
static long page;

static __attribute__((noinline)) void spin_in_worker(long microseconds)
{
	for (long end = cpu_us() + microseconds; cpu_us() < end;)
		for (volatile int i = 0; i < 20000; i++)
			;
}

static char *map_pages(long count)
{
	char *pages = mmap(NULL, count * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			   -1, 0);
	if (pages == MAP_FAILED)
		err(1, "mmap");
	madvise(pages, count * page, MADV_NOHUGEPAGE);
	return pages;
}

static pid_t fork_or_fail(void)
{
	pid_t pid = fork();
	if (pid < 0)
		err(1, "fork");
	return pid;
}

static void await_gate(const char *name)
{
	char byte;
	prctl(PR_SET_NAME, name);
	close(gate[1]);
	if (read(gate[0], &byte, 1) < 0)
		err(1, "read");
}

static void announce(void)
{
	close(creat("ready", 0644));
}

static int settle(void)
{
	if (fork_or_fail())
		return 2;
	pid_t grandchild = fork_or_fail();
	if (!grandchild)
		announce();
	await_gate(grandchild ? "child" : "grandchild");
	spin_in_worker(100000);
	char *pages = map_pages(PAGES);
	for (long i = 0; i < PAGES; i++)
		pages[i * page] = 1;
	wait(NULL);
	_exit(0);
}

static int breed(void)
{
	char *pages = map_pages(MAPPINGS);
	for (long i = 0; i < MAPPINGS; i += 2)
		mprotect(pages + i * page, page, PROT_READ);
	announce();
	int workers = 0;
	for (sigset_t pending;
	     !sigpending(&pending) && !sigismember(&pending, SIGUSR1) && workers < WORKERS_MAX;
	     workers++) {
		if (fork_or_fail())
			continue;
		await_gate("worker");
		spin_in_worker(2000);
		_exit(0);
	}
	return workers;
}

int main(int count, char **arguments)
{
	sigset_t signals;
	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR1);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	page = sysconf(_SC_PAGESIZE);
	if (count != 2 || pipe(gate))
		errx(2, "usage: family settled|breeding");
	int workers = strcmp(arguments[1], "breeding") ? settle() : breed();
	sigwaitinfo(&signals, NULL);
	close(gate[1]);
	while (wait(NULL) > 0)
		;
	printf("%d\n", workers);
	return 0;
}
