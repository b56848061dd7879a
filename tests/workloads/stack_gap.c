/* Spins under a buffer whose middle it never touches: in its first thread, or else in a second. */
#include <pthread.h>
#include <time.h>

__attribute__((noinline)) static void spin(volatile char *buffer)
{
	for (clock_t end = clock() + CLOCKS_PER_SEC; clock() < end;)
		for (int i = 0; i < 100000; i++)
			buffer[0]++;
}

__attribute__((noinline)) static void *hold_buffer(void *unused)
{
	volatile char buffer[40000];
	buffer[0] = 0;
	spin(buffer);
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;
	if (argc == 1)
		return hold_buffer(argv[1]) != NULL;
	return pthread_create(&thread, NULL, hold_buffer, NULL) || pthread_join(thread, NULL);
}
