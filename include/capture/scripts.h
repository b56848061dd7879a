/*
 * What a live recorder can do for the frames of scripts, such as Python's (python/python.h).
 * Capture finds them by itself if the host has `read_ranges`. But they are on the heap and move on,
 * so the sooner a thread is read after its sample, the more of them are known.
 */
#pragma once

#include "capture/capture.h"

/* A number that rises with each interpreter that is loaded, and with each stack that is in one. */
uint64_t capture_script_activity(const struct capture *capture);

/* A thread that is running a script, and when its clock will next sample it. */
struct expected_sample {
	uint32_t tid;
	uint32_t cpu;
	uint64_t time;
};

/* Finds the earliest that is expected after `after`, as of the last drain. False if there is none.
 */
bool capture_expect_sample(const struct capture *capture, uint64_t after,
			   struct expected_sample *expected);

/* Reads the thread's frames now, for a sample that is in a ring. Drain next. 0 or -ENOMEM. */
MUST_CHECK int capture_read_ahead(struct capture *capture, uint32_t tid);

/* The sentences that say why a script's frames are missing, by number from 0; NULL after the last.
 */
const char *capture_script_note(const struct capture *capture, size_t index);
