/*
 * Makes the sightings that capture asks for (capture/fds.h). What can change under it is read
 * first, and quickly; peers, and the names of sockets other than UDP, are found after its end.
 */
#pragma once

#include "record/fds/describer.h"

enum {
	SIGHTING_NAMED_MAX = 4, /* members of a set */
	SIGHTING_LARGE_SETS = 64,
};

/* An epoll set that was found to have many members. */
struct large_set {
	uint64_t image;
	uint32_t fd;
	uint64_t until; /* it is not listed again before this */
};

/* Zeroed but for the describer's capture and `misses_threads`, it is ready. */
struct sighter {
	struct describer describer;
	bool misses_threads; /* as with -t or -C, the switches of some threads are not recorded */
	bool was_refused;    /* some thread's calls were closed to us */
	struct descriptor members[SIGHTING_NAMED_MAX];
	size_t member_count;
	size_t set_size; /* with the members that were not looked at */
	struct large_set large_sets[SIGHTING_LARGE_SETS];
	struct buffer name;
	struct buffer text;
};

/* `sighting` points into the sighter until the next call. Returns 0 or -ENOMEM. */
int sighter_look(struct sighter *sighter, const struct fd_request *request,
		 struct fd_sighting *sighting);
void sighter_deinit(struct sighter *sighter);
