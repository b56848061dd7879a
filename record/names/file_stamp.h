/* Converts a file's modification time, which is by the wall clock, to another clock. */
#pragma once

#include <sys/stat.h>

#include "base/clock.h"

static inline uint64_t file_stamp(const struct stat *file)
{
	return (uint64_t)file->st_mtim.tv_sec * NS_PER_S + (uint64_t)file->st_mtim.tv_nsec;
}

/*
 * When the file was written, by `clock`. 0 if that is before the clock started, or in the future.
 */
static inline uint64_t file_stamp_by(const struct stat *file, clockid_t clock)
{
	uint64_t age = clock_read(CLOCK_REALTIME) - file_stamp(file);
	uint64_t now = clock_read(clock);
	return age < now ? now - age : 0;
}
