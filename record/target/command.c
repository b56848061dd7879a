#include "record/target/command.h"

#include <grp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/file.h"
#include "record/output/output_file.h"
#include "record/target/account.h"

/*
 * The gate is a socket between the recorder and its child. The child sends 0 or an errno when it is
 * ready, waits for a number back before its exec, and sends another errno if that fails.
 */
static void send_number(int gate, int number)
{
	(void)send(gate, &number, sizeof(number), MSG_NOSIGNAL);
}

static bool receive_number(int gate, int *number)
{
	return file_read_fully(gate, number, sizeof(*number)) == sizeof(*number);
}

static int change_user(const struct account *account)
{
	if (account->uid == geteuid() && account->uid == getuid())
		return 0;
	if (setgroups(account->groups.count, account->groups.items) || setgid(account->gid) ||
	    setuid(account->uid))
		return errno;
	/* The kernel detaches events from a process that is not dumpable after its exec. */
	prctl(PR_SET_DUMPABLE, 1);
	if (setenv("HOME", account->home, 1) || setenv("USER", account->name, 1) ||
	    setenv("LOGNAME", account->name, 1))
		return errno;
	return 0;
}

static _Noreturn void run_child(int gate, const struct options *options,
				const struct account *account)
{
	int number = options->user ? change_user(account) : 0;
	if (!number && output_is_stdout(options->output) && dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
		number = errno;
	send_number(gate, number);
	if (number || !receive_number(gate, &number))
		_exit(STATUS_RECORDER_FAILED);
	execvp(options->command[0], options->command);
	number = errno;
	send_number(gate, number);
	_exit(number == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}

int command_fork(struct command *command, const struct options *options, struct error *error)
{
	CLEANUP(account_deinit) struct account account = {0};
	if (options->user)
		TRY(account_find(&account, options->user, error));
	int gate[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate))
		return error_from_errno(error, "cannot start %s", options->command[0]);
	pid_t pid = fork();
	if (pid == 0) {
		close(gate[0]);
		run_child(gate[1], options, &account);
	}
	int number = pid < 0 ? errno : ECHILD;
	close(gate[1]);
	*command = (struct command){
		.pid = MAX(pid, 0),
		.gate = gate[0],
		.program = options->command[0],
	};
	if (receive_number(command->gate, &number) && !number)
		return 0;
	if (number == EPERM && options->user)
		return error_set(error, EPERM, "only root can run a command as %s; use sudo",
				 options->user);
	return error_set(error, number, "cannot start %s: %s", command->program, strerror(number));
}

static bool reap(struct command *command, int flags)
{
	int status;
	if (command->pid && waitpid(command->pid, &status, flags) == command->pid) {
		command->pid = 0;
		command->status =
			WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
	}
	return !command->pid;
}

int command_release(struct command *command, struct error *error)
{
	AUTO_CLOSE int gate = take_fd(&command->gate);
	send_number(gate, 0);
	int number;
	if (!receive_number(gate, &number))
		return 0;
	reap(command, 0);
	if (number == ENOENT && !strchr(command->program, '/'))
		return error_set(error, number, "%s: command not found", command->program);
	return error_set(error, number, "cannot run %s: %s", command->program, strerror(number));
}

bool command_has_ended(const struct command *command)
{
	siginfo_t info = {0};
	return command->pid &&
	       waitid(P_PID, (id_t)command->pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0 &&
	       info.si_pid;
}

bool command_reap(struct command *command)
{
	return reap(command, WNOHANG);
}

void command_deinit(struct command *command)
{
	if (command->gate < 0)
		return;
	close(take_fd(&command->gate));
	reap(command, 0);
}
