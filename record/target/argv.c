#include "record/target/argv.h"

#include "base/clock.h"
#include "base/units.h"
#include "event/info.h"
#include "proc/tasks.h"
#include "record/notes.h"
#include "record/procfs.h"
#include "record/waits/thread_files.h"

#define REST (2 * NS_PER_MS) /* when the budget has run out */

enum {
	/* New threads and mappings wake us too. So many in a row with no new program are a flood.
	 */
	FRUITLESS_MAX = 200
};

int argv_reader_start(struct argv_reader *reader, struct capture *capture, struct error *error)
{
	TRY(capture_info(capture, INFO_ARGV, "on", error));
	if (!procfs_is_ours())
		return note_announce(
			capture, error,
			"/proc is not this PID namespace's, so there are no command lines; mount it, as 'unshare --mount-proc' does");
	reader->capture = capture;
	capture_follow_command_lines(capture);
	return 0;
}

/* One read gives the arguments of one program, even if an exec comes meanwhile. */
static size_t read_arguments(uint32_t pid, uint32_t tid, char bytes[EVENT_ARGV_MAX + 1])
{
	ssize_t size = thread_read_file(pid, tid, "cmdline", bytes, EVENT_ARGV_MAX + 1);
	return size < 0 ? 0 : (size_t)size;
}

static bool agree(const struct argv_reader *reader, size_t size, size_t other_size)
{
	return size == other_size && !memcmp(reader->bytes, reader->other, size);
}

/* The process whose command line it may still have, if that is a recorded one; or 0. */
static uint32_t find_parent(const struct argv_reader *reader,
			    const struct command_line_request *request)
{
	struct procfs_thread leader;
	if (!request->may_be_fork || procfs_read_thread(request->pid, &leader))
		return request->parent_pid;
	uint32_t parent = leader.forked_from;
	return capture_has_thread(reader->capture, parent, parent) ? parent : 0;
}

static void take_reading(struct argv_reader *reader, struct command_line_reading *reading,
			 char comm[PROC_COMM_SIZE])
{
	const struct command_line_request *request = &reading->request;
	reading->began = clock_now();
	size_t size = read_arguments(request->pid, request->tid, reader->bytes);
	if (size && request->is_title &&
	    !agree(reader, size, read_arguments(request->pid, request->tid, reader->other)))
		size = 0;
	reading->bytes = reader->bytes;
	reading->size = size;
	uint32_t parent = size ? find_parent(reader, request) : 0;
	size_t theirs = parent ? read_arguments(parent, parent, reader->other) : 0;
	if (theirs)
		reading->parent = agree(reader, size, theirs) ? PARENT_SAME : PARENT_DIFFERENT;
	if (request->needs_comm &&
	    thread_read_comm(NULL, request->pid, request->tid, comm, PROC_COMM_SIZE))
		reading->comm = comm;
	reading->ended = clock_now();
}

/* Returns 1 if it read a process, 0 if none was due, or a negative errno. */
static int read_next(struct argv_reader *reader, uint64_t *horizon, struct error *error)
{
	struct command_line_reading reading = {0};
	int found = capture_next_command_line(reader->capture, *horizon, &reading.request);
	if (found <= 0)
		return found;
	char comm[PROC_COMM_SIZE];
	take_reading(reader, &reading, comm);
	*horizon = reading.ended;
	TRY(capture_drain(reader->capture, *horizon, error));
	TRY(capture_take_command_line(reader->capture, &reading, error));
	return 1;
}

int argv_reader_poll(struct argv_reader *reader, uint64_t *horizon, struct error *error)
{
	if (!reader->capture)
		return 0;
	int result = 1;
	time_budget_begin_round(&reader->budget);
	while (result > 0 && time_budget_allows(&reader->budget))
		result = read_next(reader, horizon, error);
	bool goes_on = time_budget_end_round(&reader->budget);
	reader->resume_at = result > 0 && !goes_on ? *horizon + REST : 0;
	uint64_t programs = capture_counts(reader->capture).programs;
	reader->fruitless =
		programs == reader->programs ? MIN(reader->fruitless + 1, FRUITLESS_MAX) : 0;
	reader->programs = programs;
	return MIN(result, 0);
}

uint64_t argv_reader_deadline(const struct argv_reader *reader)
{
	return reader->capture ? MAX(capture_command_line_due(reader->capture), reader->resume_at)
			       : CLOCK_NEVER;
}

bool argv_reader_wants_wakeups(const struct argv_reader *reader)
{
	return reader->capture && reader->fruitless < FRUITLESS_MAX;
}
