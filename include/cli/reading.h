/*
 * The flags that `collapse` and `report` share. A program puts PROFILE_LONG_OPTIONS in its getopt
 * table and PROFILE_SHORT_OPTIONS in its string, hands every code that is not its own to
 * profile_options_take(), and ends with profile_options_finish(). A failure of either is a wrong
 * call. Zeroed options are the defaults. They borrow the strings of argv.
 */
#pragma once

#include <getopt.h>

#include "profile/selection.h"

enum profile_exit {
	PROFILE_EXIT_RESULT = 0,
	PROFILE_EXIT_FAILURE = 1, /* unreadable input, nothing to show, or a failed write */
	PROFILE_EXIT_USAGE = 2,
	PROFILE_EXIT_REGRESSION = 3, /* a result, which --fail-above does not allow */
};

struct profile_comparison {
	const char *base; /* NULL without --diff */
	bool normalize;
	bool may_fail;
	double fail_above; /* percent */
};

struct profile_options {
	VECTOR(const char *) inputs; /* "-" is standard input */
	const char *output;	     /* NULL or "-" is standard output */
	struct profile_query query;
	bool weight_given;
	struct selection filter;
	struct profile_naming naming;
	struct profile_comparison comparison;
	bool strict;
	/* No flag sets these. */
	bool keep_timeline;
	/*
	 * Sums a clock's samples by thread name, so that a pool of threads costs the memory of one.
	 * Their entries then have no thread and no `ns`: not for --wall, --no-idle or ids in roots.
	 */
	bool pool_samples;
	const struct event_sink *observer; /* also gets every event as read, with its file's ids */
};

/* A program's own codes stay below the first. */
enum profile_option {
	PROFILE_OPTION_ON_CPU = 0x1000,
	PROFILE_OPTION_OFF_CPU,
	PROFILE_OPTION_WALL,
	PROFILE_OPTION_WAKERS,
	PROFILE_OPTION_EVENT,
	PROFILE_OPTION_UNIT,
	PROFILE_OPTION_ONLY_PID,
	PROFILE_OPTION_ONLY_TID,
	PROFILE_OPTION_COMM,
	PROFILE_OPTION_CPU,
	PROFILE_OPTION_TIME,
	PROFILE_OPTION_STATE,
	PROFILE_OPTION_MIN_WAIT,
	PROFILE_OPTION_GREP,
	PROFILE_OPTION_EXCLUDE,
	PROFILE_OPTION_NO_IDLE,
	PROFILE_OPTION_NO_INLINE,
	PROFILE_OPTION_LINES,
	PROFILE_OPTION_NO_DEMANGLE,
	PROFILE_OPTION_SYMFS,
	PROFILE_OPTION_DEBUG_DIR,
	PROFILE_OPTION_DIFF,
	PROFILE_OPTION_NORMALIZE,
	PROFILE_OPTION_FAIL_ABOVE,
	PROFILE_OPTION_STRICT,
};

#define PROFILE_SHORT_OPTIONS "i:o:C:"

/* clang-format off */
#define PROFILE_LONG_OPTIONS \
	{"input", required_argument, NULL, 'i'}, \
	{"output", required_argument, NULL, 'o'}, \
	{"on-cpu", no_argument, NULL, PROFILE_OPTION_ON_CPU}, \
	{"off-cpu", no_argument, NULL, PROFILE_OPTION_OFF_CPU}, \
	{"wall", no_argument, NULL, PROFILE_OPTION_WALL}, \
	{"wakers", no_argument, NULL, PROFILE_OPTION_WAKERS}, \
	{"event", required_argument, NULL, PROFILE_OPTION_EVENT}, \
	{"unit", required_argument, NULL, PROFILE_OPTION_UNIT}, \
	{"only-pid", required_argument, NULL, PROFILE_OPTION_ONLY_PID}, \
	{"only-tid", required_argument, NULL, PROFILE_OPTION_ONLY_TID}, \
	{"comm", required_argument, NULL, PROFILE_OPTION_COMM}, \
	{"cpu", required_argument, NULL, PROFILE_OPTION_CPU}, \
	{"time", required_argument, NULL, PROFILE_OPTION_TIME}, \
	{"state", required_argument, NULL, PROFILE_OPTION_STATE}, \
	{"min-wait", required_argument, NULL, PROFILE_OPTION_MIN_WAIT}, \
	{"grep", required_argument, NULL, PROFILE_OPTION_GREP}, \
	{"exclude", required_argument, NULL, PROFILE_OPTION_EXCLUDE}, \
	{"no-idle", no_argument, NULL, PROFILE_OPTION_NO_IDLE}, \
	{"no-inline", no_argument, NULL, PROFILE_OPTION_NO_INLINE}, \
	{"lines", no_argument, NULL, PROFILE_OPTION_LINES}, \
	{"no-demangle", no_argument, NULL, PROFILE_OPTION_NO_DEMANGLE}, \
	{"symfs", required_argument, NULL, PROFILE_OPTION_SYMFS}, \
	{"debug-dir", required_argument, NULL, PROFILE_OPTION_DEBUG_DIR}, \
	{"diff", required_argument, NULL, PROFILE_OPTION_DIFF}, \
	{"normalize", no_argument, NULL, PROFILE_OPTION_NORMALIZE}, \
	{"fail-above", required_argument, NULL, PROFILE_OPTION_FAIL_ABOVE}, \
	{"strict", no_argument, NULL, PROFILE_OPTION_STRICT}
/* clang-format on */

/* The "Weights", "Filters", "Names", "Comparing" and "Files" sections of --help. It ends in a
 * newline. */
extern const char profile_options_help[];

/* Says what was wrong when getopt gave ':' or '?' for `word`. Always gives -EINVAL. */
int profile_options_refuse(int code, const char *word, struct error *error);

int profile_options_take(struct profile_options *options, int code, const char *argument,
			 struct error *error);

/* Takes the input files (none means flamerec.frec), and checks the flags against each other. */
int profile_options_finish(struct profile_options *options, int count, char *const *paths,
			   struct error *error);

void profile_options_deinit(struct profile_options *options);
