/*
 * ping_pong COUNT: sends a byte to a second thread and waits to get it back, COUNT times. It has
 * 64 KiB of stack in use meanwhile, so that every copy of that stack is a full one.
 */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static int there[2], back[2];

static void *echo(void *unused)
{
	for (char byte; read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1;)
		continue;
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t echoing;
	if (argc != 2 || pipe(there) || pipe(back) || pthread_create(&echoing, NULL, echo, NULL))
		return 2;
	char bytes[64 << 10] = {0};
	for (long left = strtol(argv[1], NULL, 10); left > 0; left--)
		if (write(there[1], bytes, 1) != 1 || read(back[0], bytes, 1) != 1)
			return 1;
	return 0;
}
