/*
 * Does three jobs in turn, many times over, so that a change in the machine's speed touches them
 * alike. Build it with -DCOMPRESS_PERCENT=130 to make one slower, or with -DNO_CHECKSUM to drop
 * one.
 */
#include <stdint.h>

#ifndef COMPRESS_PERCENT
#define COMPRESS_PERCENT 100
#endif

enum {
	ROUNDS = 200,
	STEPS_A_PERCENT = 10000,
};

static volatile uint64_t sink;

/* Each step waits for the last, so the time depends on nothing but their number. */
#define JOB(name, factor)                                           \
	static __attribute__((noinline)) void name(int percent)     \
	{                                                           \
		uint64_t value = sink;                              \
		for (int i = 0; i < percent * STEPS_A_PERCENT; i++) \
			value = (value ^ value >> 7) * (factor);    \
		sink = value;                                       \
	}

JOB(parse, 0x9e3779b97f4a7c15)
JOB(compress, 0xbf58476d1ce4e5b9)
#ifndef NO_CHECKSUM
JOB(checksum, 0x94d049bb133111eb)
#endif

static __attribute__((noinline)) void handle_request(void)
{
	parse(100);
	compress(COMPRESS_PERCENT);
	sink++;
}

int main(void)
{
	for (int round = 0; round < ROUNDS; round++) {
		handle_request();
#ifndef NO_CHECKSUM
		checksum(100);
#endif
	}
	return 0;
}
