/* flamerec-record: records where a target's time goes, into a .frec file. */
#include <fcntl.h>
#include <poll.h>

#include "base/units.h"
#include "cli/program.h"
#include "record/console.h"
#include "record/counters/listing.h"
#include "record/session.h"

/*
 * If descriptor 0, 1 or 2 is closed, a file of ours could take its number, and get messages written
 * into it. So /dev/null fills it. That closes on exec, so the command still finds it closed.
 */
static void fill_standard_descriptors(void)
{
	int fd;
	do
		fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
	while (fd >= 0 && fd <= STDERR_FILENO);
	cleanup_close(&fd);
}

static int fail(const struct error *error, int result)
{
	console_say("%s", error_message(error, result));
	return STATUS_RECORDER_FAILED;
}

static int list_events(struct options *options)
{
	struct error error = {0};
	int result = listing_print(&options->catalog, stdout, &error);
	return result ? fail(&error, result) : cli_answer(&record_program, CLI_RUN, stdout, stderr);
}

/* The wait for a command that outlives the recording. It is never ended for that reason. */
struct command_wait {
	struct command *command;
	struct signals *signals;
	bool quiet;
	bool given_up;
};

/*
 * Waits for a signal or half a second, and says whether the wait goes on. After SIGTERM or SIGHUP
 * it gives up after that half second, in which the command may end if it was signalled too.
 */
static bool wait_briefly(struct command_wait *wait)
{
	enum {
		SILENCE_MS = 500
	};
	struct command *command = wait->command;
	if (wait->given_up || command_reap(command))
		return false;
	struct pollfd waited = {.fd = wait->signals->fd, .events = POLLIN};
	if (poll(&waited, 1, SILENCE_MS) != 0) {
		signals_take(wait->signals, command->pid);
	} else if (wait->signals->terminated_by) {
		console_say("no longer recording; %s (pid %d) is left running", command->program,
			    (int)command->pid);
		wait->given_up = true;
	} else if (!wait->quiet) {
		console_say("no longer recording; waiting for %s (pid %d) to end", command->program,
			    (int)command->pid);
		wait->quiet = true;
	}
	return !wait->given_up;
}

/* Gives the exit status. */
static int await_command(struct command_wait *wait)
{
	while (wait_briefly(wait))
		continue;
	return wait->given_up ? 128 + wait->signals->terminated_by : wait->command->status;
}

/* The file is whole without them, so a failure is only reported. */
static void add_late_names(struct session *session, struct command_wait *wait)
{
	struct error error = {0};
	bool awaiting;
	int result;
	do
		result = session_poll_late_names(session, &awaiting, &error);
	while (!result && awaiting && wait_briefly(wait));
	if (!result)
		result = session_add_late_names(session, &error);
	if (result)
		console_say("cannot add the names of generated code that came after the end: %s",
			    error_message(&error, result));
}

/* Gives 0, or the exit status of a failure. */
static int record(const struct options *options, struct command_wait *wait)
{
	CLEANUP(session_deinit)
	struct session session = {.options = options,
				  .command = wait->command,
				  .signals = wait->signals,
				  .epoll = -1};
	struct error error = {0};
	struct summary summary;
	int result = session_start(&session, &error);
	if (!result && !options->command && !options->duration && !options->quiet)
		console_say("recording; Ctrl-C finishes the file");
	if (!result && options->last && !options->quiet)
		console_say("keeping the last %s; 'kill -USR2 %d' writes it to a new file",
			    units_duration(options->last).text, (int)getpid());
	if (!result)
		result = session_record(&session, &error);
	if (!result)
		result = session_finish(&session, &summary, &error);
	if (result) {
		int status = fail(&error, result);
		return session.exec_failed ? wait->command->status : status;
	}
	/* The file may have got another name than the one that was asked for. */
	struct options actual = *options;
	actual.output = session.destination.file.path ?: options->output;
	summary_print(&summary, &actual);
	add_late_names(&session, wait);
	return 0;
}

int main(int argc, char **argv)
{
	fill_standard_descriptors();
	CLEANUP(options_deinit) struct options options;
	struct error error = {0};
	int result = options_parse(&options, argc, argv, &error);
	/* For a misspelt event, the message has better advice than to read --help. */
	if (event_list_is_unknown_name(result))
		return fail(&error, result);
	if (result)
		return cli_refuse(&record_program, stderr, &error, result);
	if (options.action != CLI_RUN)
		return cli_answer(&record_program, options.action, stdout, stderr);
	if (options.list_events)
		return list_events(&options);

	CLEANUP(command_deinit) struct command command = {.gate = -1};
	result = options.command ? command_fork(&command, &options, &error) : 0;
	if (result)
		return fail(&error, result);

	CLEANUP(signals_deinit) struct signals signals = {.fd = -1};
	struct command_wait wait = {&command, &signals, .quiet = options.quiet};
	int failure = record(&options, &wait);
	int status = command.gate < 0 ? await_command(&wait) : command.status;
	return failure ? failure : status;
}
