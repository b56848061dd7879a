/*
 * How a live recorder tells a capture what waits were on. No record of the kernel's names the file
 * behind a descriptor, so capture asks for sightings: looks at /proc/PID/fd. A descriptor's number
 * may be closed and used again at any moment, so a sighting names a wait only with one of these
 * proofs. Otherwise the wait is sent as unknown.
 *
 * With traced calls: every call that uses, closes or replaces a descriptor has a record. The name
 * holds if the descriptor was left alone from the start of the call to the sighting, whichever came
 * first. So one sighting serves many waits, however short, and may follow them.
 *
 * Without: the sighting is made during the wait, which the switch records show, and no other thread
 * of the process has run since the call can have begun.
 *
 * Neither sees a table of descriptors that separate processes share through CLONE_FILES.
 */
#pragma once

#include "capture/capture.h"

enum {
	FD_CALL_NUMBERS = 512, /* above that of any call that matters here */
	FD_SIGHTING_FDS_MAX = 8,
};

enum fd_call_role {
	FD_CALL_NONE,
	/* These may wait. */
	FD_CALL_USES,	 /* `argument` is a descriptor */
	FD_CALL_EPOLLS,	 /* `argument` is an epoll descriptor */
	FD_CALL_COPIES,	 /* `argument` and `second` are descriptors */
	FD_CALL_POLLS,	 /* as poll() */
	FD_CALL_SELECTS, /* as select() */
	FD_CALL_OPENS,	 /* `argument` is a path; unless it is the first, that is a directory */
	/* These change what descriptors mean. */
	FD_CALL_CLOSES,	     /* `argument` is closed or replaced */
	FD_CALL_CLOSES_MANY, /* `argument` has the flags of close_range() */
	FD_CALL_EDITS_EPOLL,
	FD_CALL_HIDES, /* from now on the process can change its descriptors with no call */
};

struct fd_call {
	const char *name;
	enum fd_call_role role;
	uint8_t argument;
	uint8_t second;
	bool connects; /* it may give a UDP socket other addresses */
};

/* `calls` is by number, and is borrowed. Call this before the first thread is seeded or drained. */
void capture_follow_fds(struct capture *capture, const struct fd_call calls[FD_CALL_NUMBERS]);

/*
 * Says that from `time` on every call in the table but FD_CALL_OPENS has its two records, in every
 * thread of the recorded processes. UINT64_MAX says that they have not, which holds at first.
 */
void capture_trace_calls_from(struct capture *capture, uint64_t time);

struct fd_request {
	uint32_t pid;
	uint32_t tid;
	uint64_t image;
	/* For a traced call, which may be over: look at `fd`. If NULL, find the thread's call. */
	const struct fd_call *call;
	uint32_t fd;
	uint64_t serial; /* of the wait */
};

/*
 * Finds the next sighting to make by `now`; false if there is none. Until a request for a traced
 * call is answered, its wait and all later timed events are held back.
 */
bool capture_next_fd_request(struct capture *capture, uint64_t now, struct fd_request *request);

/* When there will be one; UINT64_MAX if not until another drain. */
uint64_t capture_fd_request_due(const struct capture *capture);

/* Sends the held waits as unknown. So do a mark, a new segment and the end. */
int capture_abandon_fd_requests(struct capture *capture, struct error *error);

struct fd_sighting {
	struct fd_request request;
	uint64_t began;
	uint64_t ended;
	const struct fd_call *call; /* NULL unless it is one that may wait */
	/* Those that the name rests on. The members of an epoll set are not among them. */
	uint32_t fds[FD_SIGHTING_FDS_MAX];
	uint32_t fd_count;
	bool lists_members; /* the name is of what an epoll set holds, and goes with any change to
			       that */
	bool has_unseen_threads; /* the process has threads whose switches are not all recorded */
	struct event_wait_fd found; /* without `call`; FD_UNSEEN if the thread could not be read */
	uint64_t fresh_until;	    /* after this, the name and the peer should be read again */
};

/* Drain up to `ended` first. */
int capture_take_fd_sighting(struct capture *capture, const struct fd_sighting *sighting,
			     struct error *error);

/* Lists up to `max` of the recorded processes, the newest first. Returns how many, or -ENOMEM. */
int capture_list_processes(const struct capture *capture, uint32_t *pids, size_t max);
