/*
 * Waits briefly in many ways, each under a function of its own, and prints "FUNCTION STATE" for
 * each. A timer's signal ends the sleeps, which shows that they are interruptible.
 */
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define WAIT(name) static __attribute__((noinline)) void name(void)

static int pipe_ends[2], stream_ends[2], datagram_ends[2], listener, epoll, counter, timer, signals;
static int lock_file, futex_word;
static sigset_t never_sent;
static char bytes[sizeof(struct signalfd_siginfo)];
static volatile long result;

/* clang-format off */
WAIT(in_nanosleep) { result = usleep(900000); }
WAIT(in_futex) { result = syscall(SYS_futex, &futex_word, FUTEX_WAIT, 0, NULL); }
WAIT(in_poll) { result = poll(&(struct pollfd){pipe_ends[0], POLLIN, 0}, 1, -1); }
WAIT(in_select) { result = select(0, NULL, NULL, NULL, NULL); }
WAIT(in_epoll) { result = epoll_wait(epoll, &(struct epoll_event){0}, 1, -1); }
WAIT(in_pipe) { result = read(pipe_ends[0], bytes, 1); }
WAIT(in_stream) { result = read(stream_ends[0], bytes, 1); }
WAIT(in_datagram) { result = read(datagram_ends[0], bytes, 1); }
WAIT(in_accept) { result = accept(listener, NULL, NULL); }
WAIT(in_eventfd) { result = read(counter, bytes, 8); }
WAIT(in_timerfd) { result = read(timer, bytes, 8); }
WAIT(in_signalfd) { result = read(signals, bytes, sizeof(bytes)); }
WAIT(in_sigwait) { result = sigwaitinfo(&never_sent, NULL); }
WAIT(in_pause) { result = pause(); }
WAIT(in_flock) { result = flock(lock_file, LOCK_EX); }
WAIT(in_wait) { result = wait(NULL); }
WAIT(in_stop) { result = kill(getpid(), SIGSTOP); }
/* clang-format on */

WAIT(in_vfork)
{
	if (vfork() == 0) {  // NOLINT(clang-analyzer-security.insecureAPI.vfork)
		usleep(500); // NOLINT(clang-analyzer-unix.Vfork)
		_exit(0);
	}
}

static long blocks(void)
{
	struct rusage usage;
	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw;
}

/* A signal may come before the thread has blocked. */
static void block(void (*wait_once)(void), const char *function, const char *state)
{
	for (long before = blocks(); blocks() < before + 3;)
		wait_once();
	printf("%s %s\n", function, state);
}
#define BLOCK(function, state) block(function, #function, state)

static void ignore(int number)
{
	(void)number;
}

static int open_everything(void)
{
	sigemptyset(&never_sent);
	sigaddset(&never_sent, SIGUSR1);
	epoll = epoll_create1(0);
	counter = eventfd(0, 0);
	timer = timerfd_create(CLOCK_MONOTONIC, 0);
	signals = signalfd(-1, &never_sent, 0);
	lock_file = open("wait_kinds.lock", O_CREAT | O_RDWR, 0600);
	listener = socket(AF_UNIX, SOCK_STREAM, 0);
	struct sockaddr unnamed = {.sa_family = AF_UNIX};
	return pipe(pipe_ends) || socketpair(AF_UNIX, SOCK_STREAM, 0, stream_ends) ||
	       socketpair(AF_UNIX, SOCK_DGRAM, 0, datagram_ends) ||
	       bind(listener, &unnamed, sizeof(sa_family_t)) || listen(listener, 1) ||
	       flock(open("wait_kinds.lock", O_RDWR), LOCK_EX);
}

int main(void)
{
	if (open_everything())
		return 1;
	pid_t child = fork();
	if (child == 0) {
		in_stop();
		_exit(0);
	}
	waitpid(child, NULL, WUNTRACED);
	puts("in_stop stopped");

	sigaction(SIGALRM, &(struct sigaction){.sa_handler = ignore}, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
	BLOCK(in_nanosleep, "sleeping");
	BLOCK(in_futex, "sleeping");
	BLOCK(in_poll, "sleeping");
	BLOCK(in_select, "sleeping");
	BLOCK(in_epoll, "sleeping");
	BLOCK(in_pipe, "sleeping");
	BLOCK(in_stream, "sleeping");
	BLOCK(in_datagram, "sleeping");
	BLOCK(in_accept, "sleeping");
	BLOCK(in_eventfd, "sleeping");
	BLOCK(in_timerfd, "sleeping");
	BLOCK(in_signalfd, "sleeping");
	BLOCK(in_sigwait, "sleeping");
	BLOCK(in_pause, "sleeping");
	BLOCK(in_flock, "sleeping");
	BLOCK(in_wait, "sleeping");
	BLOCK(in_vfork, "uninterruptible");
	return kill(child, SIGKILL);
}
