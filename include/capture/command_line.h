/*
 * How a live recorder adds command lines to a capture. The kernel's records say when a process
 * executes a program, but not with what arguments. So capture asks for readings of
 * /proc/PID/cmdline, and uses one only if the records up to its end show that the process was still
 * there, and still in the same program.
 *
 * That is enough because an exec writes its record before it fills in the new arguments. Until then
 * the file is empty, or has those of the old program.
 */
#pragma once

#include "capture/capture.h"

/* Call this before the first thread is seeded or drained. */
void capture_follow_command_lines(struct capture *capture);

struct command_line_request {
	uint32_t pid;
	uint32_t tid;	/* a live thread of it */
	uint64_t image; /* changes at each exec */
	/* It may be changing its title right now, so only two readings that agree are good. */
	bool is_title;
	/* If not 0, it is a fork of this process, and may still have that one's command line. */
	uint32_t parent_pid;
	bool may_be_fork; /* its start was not recorded, so the reader is to find that out */
	/* Records have been lost, perhaps an exec or an exit, so the thread's name is needed too.
	 */
	bool needs_comm;
};

/* Finds the next process to read. Returns 1, 0 if none is due by `now`, or -ENOMEM. */
int capture_next_command_line(struct capture *capture, uint64_t now,
			      struct command_line_request *request);

/* When the next is due; UINT64_MAX if none is until another drain. Later titles are not counted. */
uint64_t capture_command_line_due(const struct capture *capture);

struct command_line_reading {
	struct command_line_request request;
	uint64_t began;
	uint64_t ended;
	/* Words that end in NULs. More than EVENT_ARGV_MAX bytes means that it was cut. */
	const char *bytes;
	size_t size; /* 0 if it could not be read */
	enum {
		PARENT_UNREAD,
		PARENT_SAME,
		PARENT_DIFFERENT
	} parent;	  /* its command line, now */
	const char *comm; /* if it was asked for */
};

/* Drain up to `ended`, and no further, first. */
int capture_take_command_line(struct capture *capture, const struct command_line_reading *reading,
			      struct error *error);
