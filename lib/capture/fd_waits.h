/* Sends EVENT_WAIT_FD for each wait, and asks for the sightings that it needs: see capture/fds.h.
 */
#pragma once

#include "lib/capture/fd_calls.h"

/* A wait in a traced call, whose event is held back until its descriptor has been seen. */
struct fd_question {
	struct fd_request request;
	uint64_t entered; /* the call */
	uint64_t time;	  /* of the event */
	uint64_t held;	  /* its number among the sender's held events */
};

struct fd_waits {
	struct fd_calls calls;
	uint64_t sleeps;		      /* how many have begun */
	VECTOR(struct fd_question) questions; /* in order of time */
	VECTOR(uint32_t) blocked; /* tids whose wait has no name; some may have woken since */
	uint64_t due;		  /* none of those is to be looked at before this */
};

/* Call it once the thread's switch, or its seed, has been sent. */
int fd_waits_take_switch(struct fd_waits *waits, uint32_t tid, struct error *error);

/* These three are the functions of capture/fds.h. */
bool fd_waits_next(struct fd_waits *waits, uint64_t now, struct fd_request *request);
int fd_waits_take_sighting(struct fd_waits *waits, const struct fd_sighting *sighting,
			   struct error *error);
int fd_waits_abandon(struct fd_waits *waits, struct error *error);

/* For a new segment, after its threads: says again what each open wait is on. */
int fd_waits_restate(const struct fd_waits *waits, uint64_t time, struct error *error);
void fd_waits_deinit(struct fd_waits *waits);
