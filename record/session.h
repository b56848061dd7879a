/*
 * One recording, from opening the events to closing the file. session.c puts the parts together
 * and takes them apart, and loop.c runs them.
 */
#pragma once

#include "record/counters/counters.h"
#include "record/events/hotplug.h"
#include "record/events/inheritance.h"
#include "record/events/spiller.h"
#include "record/fds/fds.h"
#include "record/names/jit_modules.h"
#include "record/names/names.h"
#include "record/output/boundaries.h"
#include "record/output/destination.h"
#include "record/output/stream.h"
#include "record/priority.h"
#include "record/script_watch.h"
#include "record/signals.h"
#include "record/summary.h"
#include "record/target/argv.h"
#include "record/target/command.h"
#include "record/target/target.h"
#include "record/waits/waits.h"

struct session {
	/*
	 * These are borrowed. They outlive the session, since the command may outlive the
	 * recording.
	 */
	const struct options *options;
	struct command *command;
	struct signals *signals;

	int epoll; /* watches the rings, the signals and the output thread's end */
	struct target target;
	struct plan plan;
	struct rings rings;
	struct events events;
	struct inheritance inheritance;
	struct hotplug hotplug;
	struct counters counters;
	struct names *names;
	struct jit_modules late; /* taken from `names` if the command outlives the recording */
	struct capture *capture;
	struct spiller spiller;
	struct priority priority;
	struct waits *waits; /* NULL with --no-sched */
	struct argv_reader argv;
	struct fds *fds; /* NULL without --fds */
	struct script_watch script_watch;
	struct stream stream;
	struct output *output;
	struct destination destination;
	struct boundaries boundaries;

	uint64_t start; /* when the delay ends */
	uint64_t end;
	uint64_t finished; /* when the file was finished */
	int interrupted;   /* by this signal, or 0 */
	bool exec_failed;
	bool told_of_hidden;
};

/*
 * The caller sets the three borrowed fields, sets `epoll` to -1, and zeroes the rest. The session
 * must not move. Call session_deinit whether or not anything succeeds.
 */
void session_deinit(struct session *session);

/* Opens everything, starts the events and lets the command go. */
int session_start(struct session *session, struct error *error);

/* Records until the target ends, the time is up or a signal comes, and queues the last chunk. */
int session_record(struct session *session, struct error *error);

/* Waits until the output is written. */
int session_finish(struct session *session, struct summary *summary, struct error *error);

/*
 * A command that outlives the recording may yet name its generated code, as a JVM does at its exit.
 * After session_finish, call this now and again for as long as it sets `awaiting` and the command
 * is waited for anyway.
 */
int session_poll_late_names(struct session *session, bool *awaiting, struct error *error);

/* Appends the names that have come to the finished file, with a second end record. */
int session_add_late_names(struct session *session, struct error *error);

/* The figures so far. Fails if the output has. */
int session_summarize(struct session *session, uint64_t now, struct summary *summary,
		      struct error *error);
