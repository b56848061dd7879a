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

/* Gives 0, or the exit status of a failure. */
static int record(const struct options *options, struct command *command, struct signals *signals)
{
	CLEANUP(session_deinit)
	struct session session = {
		.options = options, .command = command, .signals = signals, .epoll = -1};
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
		return session.exec_failed ? command->status : status;
	}
	/* The file may have got another name than the one that was asked for. */
	struct options actual = *options;
	actual.output = session.destination.file.path ?: options->output;
	summary_print(&summary, &actual);
	return 0;
}

/*
 * Waits for the command, which may outlive the recording and is never ended for that reason. Gives
 * the exit status. After SIGTERM or SIGHUP it waits only briefly, in case the command was signalled
 * too.
 */
static int await_command(struct command *command, struct signals *signals, bool quiet)
{
	enum {
		SILENCE_MS = 500
	};
	struct pollfd waited = {.fd = signals->fd, .events = POLLIN};
	while (!command_reap(command)) {
		if (poll(&waited, 1, quiet && !signals->terminated_by ? -1 : SILENCE_MS) != 0) {
			signals_take(signals, command->pid);
		} else if (signals->terminated_by) {
			console_say("no longer recording; %s (pid %d) is left running",
				    command->program, (int)command->pid);
			return 128 + signals->terminated_by;
		} else {
			console_say("no longer recording; waiting for %s (pid %d) to end",
				    command->program, (int)command->pid);
			quiet = true;
		}
	}
	return command->status;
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
	int failure = record(&options, &command, &signals);
	int status = command.gate < 0 ? await_command(&command, &signals, options.quiet)
				      : command.status;
	return failure ? failure : status;
}
