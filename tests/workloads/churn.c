/*
 * churn COUNT SECONDS PROGRAM...: starts COUNT short-lived processes at an even pace over SECONDS,
 * and prints how many there were. They take turns: each PROGRAM, one that only forks, and one that
 * starts a thread and runs code that it has generated.
 */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* So that a busy machine delays them, rather than piling them up. */
enum {
	ALIVE_MAX = 16
};

static void *work(void *unused)
{
	for (volatile int i = 0; i < 50000; i++)
		continue;
	usleep(100);
	return unused;
}

static void run_generated_code(void)
{
#ifdef __aarch64__
	/* mov w0, #0x10000; 1: subs w0, w0, #1; b.ne 1b; ret */
	static const uint32_t code[] = {0x52a00020, 0x71000400, 0x54ffffe1, 0xd65f03c0};
#else
	/* mov $0x10000, %ecx; 1: dec %ecx; jnz 1b; ret */
	static const uint8_t code[] = {0xb9, 0, 0, 1, 0, 0xff, 0xc9, 0x75, 0xfc, 0xc3};
#endif
	char *page = mmap(NULL, sizeof(code), PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (page == MAP_FAILED)
		return;
	memcpy(page, code, sizeof(code));
	__builtin___clear_cache(page, page + sizeof(code));
	((void (*)(void))page)();
}

static _Noreturn void live_briefly(long turn, char **programs, int program_count)
{
	if (turn < program_count) {
		execlp(programs[turn], programs[turn], (char *)NULL);
		_exit(127);
	}
	pthread_t thread;
	if (turn > program_count && pthread_create(&thread, NULL, work, NULL) == 0) {
		run_generated_code();
		pthread_join(thread, NULL);
	}
	_exit(0);
}

int main(int argc, char **argv)
{
	if (argc < 3)
		return 2;
	long count = strtol(argv[1], NULL, 10);
	long step = (long)(strtod(argv[2], NULL) * 1e9) / count;
	struct timespec next;
	clock_gettime(CLOCK_MONOTONIC, &next);
	for (long started = 0, alive = 0; started < count; started++) {
		pid_t child = fork();
		if (child == 0)
			live_briefly(started % (argc - 1), argv + 3, argc - 3);
		if (child < 0)
			return 1;
		next.tv_sec += (next.tv_nsec + step) / 1000000000;
		next.tv_nsec = (next.tv_nsec + step) % 1000000000;
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &next, NULL);
		for (alive++; waitpid(-1, NULL, alive < ALIVE_MAX ? WNOHANG : 0) > 0;)
			alive--;
	}
	while (wait(NULL) > 0)
		continue;
	printf("%ld\n", count);
	return 0;
}
