/* Files are stamped by the wall clock, and recordings by the monotonic one. */
#pragma once

#include <sys/stat.h>

#include "record/clock.h"

static inline uint64_t file_stamp(const struct stat *file)
{
	return (uint64_t)file->st_mtim.tv_sec * NS_PER_S + (uint64_t)file->st_mtim.tv_nsec;
}

/* When the file was written, by `clock`. 0 if that was before it started, or is yet to come. */
static inline uint64_t file_stamp_by(const struct stat *file, clockid_t clock)
{
	uint64_t age = clock_read(CLOCK_REALTIME) - file_stamp(file);
	uint64_t now = clock_read(clock);
	return age < now ? now - age : 0;
}
