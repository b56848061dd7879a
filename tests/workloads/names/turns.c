/*
 * turns COUNT: works for a few milliseconds, deletes the file "turn" and waits until it is back,
 * COUNT times. It then creates the file "finished".
 */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "timed.h"

NOT_INLINED void take_turn(int ms)
{
	TIMED("turn", ms, SPIN(100000));
}

int main(int count, char **arguments)
{
	for (int turns = count > 1 ? atoi(arguments[1]) : 0; turns > 0; turns--) {
		take_turn(4);
		unlink("turn");
		while (access("turn", F_OK))
			usleep(1000);
	}
	return creat("finished", 0644) < 0;
}
