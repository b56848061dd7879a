#include "record/signals.h"

#include <signal.h>
#include <sys/signalfd.h>

#include "base/cleanup.h"

static bool is_ignored(int number)
{
	struct sigaction action;
	return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

int signals_init(struct signals *signals, struct error *error)
{
	/*
	 * A shell starts background jobs with SIGINT ignored, but scripts still use it to stop a
	 * profiler. So it is always taken, and passed on as SIGTERM to a command that would ignore
	 * it.
	 */
	signals->interrupt_ignored = is_ignored(SIGINT);
	sigset_t set;
	sigemptyset(&set);
	sigaddset(&set, SIGCHLD);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGTERM);
	sigaddset(&set, SIGUSR2);
	if (!is_ignored(SIGQUIT))
		sigaddset(&set, SIGQUIT);
	if (!is_ignored(SIGHUP)) /* nohup */
		sigaddset(&set, SIGHUP);

	/*
	 * A failed write must be reported, not kill us. An ignored SIGCHLD would discard the
	 * command's exit status.
	 */
	(void)signal(SIGPIPE, SIG_IGN);
	(void)signal(SIGXFSZ, SIG_IGN);
	(void)signal(SIGCHLD, SIG_DFL);
	signals->fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	if (signals->fd < 0 || sigprocmask(SIG_BLOCK, &set, NULL))
		return error_from_errno(error, "cannot watch for signals");
	return 0;
}

void signals_deinit(struct signals *signals)
{
	cleanup_close(&signals->fd);
}

static bool reached_command(const struct signalfd_siginfo *info, pid_t command)
{
	if (info->ssi_code != SI_KERNEL)
		return (pid_t)info->ssi_pid == command;
	/* A terminal signals its whole foreground group. */
	return getpgid(command) == getpgrp();
}

int signals_take(struct signals *signals, pid_t command)
{
	struct signalfd_siginfo info;
	while (read(signals->fd, &info, sizeof(info)) == sizeof(info)) {
		int number = (int)info.ssi_signo;
		signals->dump_requested |= number == SIGUSR2;
		if (number == SIGCHLD || number == SIGUSR2)
			continue;
		if (number == SIGTERM || number == SIGHUP)
			signals->terminated_by = number;
		else if (command && !reached_command(&info, command))
			kill(command,
			     number == SIGINT && signals->interrupt_ignored ? SIGTERM : number);
		return number;
	}
	return 0;
}
