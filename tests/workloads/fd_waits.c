/*
 * Waits on descriptors in the present directory. A child process, named "peer", ends each wait some
 * time after it has seen it begin. For each thing that is read it prints "NAME LEAST MOST": the
 * microseconds for which the peer held it up, and for which it was off the CPU in those reads. A
 * socket's name is its two ports. For the file it prints "fsync WAITS".
 *
 *	fd_waits each        two FIFOs, a file's fsync, and a TCP socket on the loopback address
 *	fd_waits threads     the same, beside a thread that keeps running
 *	fd_waits kinds       a pipe, IPv6, UDP, a Unix socket, poll(), epoll, and opening a FIFO
 *	fd_waits reconnect   a UDP socket that is connected to one port, and then to another
 *	fd_waits reuse       short waits on the FIFOs a and b in turn, under one number
 *	fd_waits swap        waits on the FIFO a, while another thread puts b under its number
 */
#include <arpa/inet.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>

#include "clock.h"

#define NOINLINE __attribute__((noinline))

enum {
	ROUNDS = 3,
	LONG_US = 40000,
	SHORT_US = 200,
};

/* Tells the peer to write to one of the descriptors that it inherited. */
struct order {
	int fd;
	int delay_us;
};

static int orders[2];
static atomic_bool is_over;

static int must(long result)
{
	if (result < 0) {
		perror("fd_waits");
		exit(1);
	}
	return (int)result;
}

static long off_cpu_us(void)
{
	return wall_us() - cpu_us();
}

static void await_sleep(pid_t pid)
{
	char path[64];
	(void)snprintf(path, sizeof(path), "/proc/%d/task/%d/stat", pid, pid);
	int looks = 0;
	for (char text[256] = ""; !strstr(text, ") S ");) {
		int fd = must(open(path, O_RDONLY));
		text[must(read(fd, text, sizeof(text) - 1))] = '\0';
		close(fd);
		/* A flood of these calls would make the recorder pause its tracing. */
		if (++looks > 100)
			usleep(SHORT_US);
	}
}

static void start_peer(void)
{
	must(pipe(orders));
	if (must(fork()))
		return;
	prctl(PR_SET_NAME, "peer");
	close(orders[1]);
	for (struct order order; read(orders[0], &order, sizeof(order)) > 0;) {
		await_sleep(getppid());
		usleep((useconds_t)order.delay_us);
		if (order.fd < 0)
			close(must(open("late", O_WRONLY)));
		else
			must(write(order.fd, "x", 1));
	}
	_exit(0);
}

static void order(int fd, int delay_us)
{
	must(write(orders[1], &(struct order){fd, delay_us}, sizeof(struct order)));
}

static long timed_read(int fd)
{
	char byte;
	long before = off_cpu_us();
	must(read(fd, &byte, 1));
	long waited = off_cpu_us() - before;
	return MAX(waited, 0);
}

static void report_reads(const char *name, int fd, int other_end, int delay_us)
{
	long waited = 0;
	for (int round = 0; round < ROUNDS; round++) {
		order(other_end, delay_us);
		waited += timed_read(fd);
	}
	printf("%s %d %ld\n", name, ROUNDS * delay_us, waited);
}

static int open_fifo(const char *name)
{
	unlink(name);
	must(mkfifo(name, 0600));
	return must(open(name, O_RDWR));
}

struct connection {
	int near;
	int far;
	char name[64]; /* the ports, as "NEAR-FAR" */
};

static int port_of(int fd, struct sockaddr_in6 *address)
{
	must(getsockname(fd, (struct sockaddr *)address, &(socklen_t){sizeof(*address)}));
	return ntohs(address->sin6_port);
}

/* Gives -1 in `near` if the machine lacks that family. */
static struct connection connect_over_loopback(int family, int type)
{
	struct sockaddr_in v4 = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {0}};
	struct sockaddr_in6 address = {AF_INET6, .sin6_addr = IN6ADDR_LOOPBACK_INIT};
	if (family == AF_INET)
		memcpy(&address, &v4, sizeof(v4));
	struct sockaddr *generic = (struct sockaddr *)&address;
	struct connection made = {-1, socket(family, type, 0), ""};
	if (bind(made.far, generic, sizeof(address)))
		return made;
	int far_port = port_of(made.far, &address);
	if (type == SOCK_STREAM)
		must(listen(made.far, 1));
	made.near = must(socket(family, type, 0));
	must(connect(made.near, generic, sizeof(address)));
	(void)snprintf(made.name, sizeof(made.name), "%d-%d", port_of(made.near, &address),
		       far_port);
	if (type == SOCK_STREAM)
		made.far = must(accept(made.far, NULL, NULL));
	else
		must(connect(made.far, generic, sizeof(address)));
	return made;
}

static long count_waits(void)
{
	struct rusage usage;
	must(getrusage(RUSAGE_THREAD, &usage));
	return usage.ru_nvcsw;
}

static void report_syncs(void)
{
	static const char block[16 << 10];
	int fd = must(open("data", O_WRONLY | O_CREAT | O_TRUNC, 0600));
	long waits = 0;
	for (int round = 0; round < 20; round++) {
		must(write(fd, block, sizeof(block)));
		long before = count_waits();
		must(fsync(fd));
		waits += count_waits() - before;
	}
	printf("fsync %ld\n", waits);
}

static void *keep_running(void *unused)
{
	while (!is_over)
		usleep(SHORT_US);
	return unused;
}

static void wait_on_each(int with_thread)
{
	int first = open_fifo("first"), second = open_fifo("second");
	struct connection tcp = connect_over_loopback(AF_INET, SOCK_STREAM);
	start_peer();
	pthread_t thread;
	if (with_thread)
		pthread_create(&thread, NULL, keep_running, NULL);
	report_reads("first", first, first, 3 * LONG_US / 2);
	report_reads("second", second, second, 2 * LONG_US);
	report_syncs();
	report_reads(tcp.name, tcp.near, tcp.far, LONG_US);
	is_over = 1;
	if (with_thread)
		pthread_join(thread, NULL);
}

static void wait_in_sets(int one, int another)
{
	struct pollfd set[] = {{one, POLLIN, 0}, {another, POLLIN, 0}};
	int epoll = must(epoll_create1(0));
	struct epoll_event event = {.events = EPOLLIN};
	must(epoll_ctl(epoll, EPOLL_CTL_ADD, another, &event));
	int large = must(epoll_create1(0));
	for (int member = 0; member < 20; member++)
		must(epoll_ctl(large, EPOLL_CTL_ADD, must(dup(one)), &event));
	for (int round = 0; round < ROUNDS; round++) {
		must(epoll_wait(large, &event, 1, LONG_US / 1000));
		must(poll(set, 1, LONG_US / 1000));
		must(poll(set, 2, LONG_US / 1000));
		must(epoll_wait(epoll, &event, 1, LONG_US / 1000));
		order(-1, LONG_US);
		close(must(open("late", O_RDONLY)));
	}
}

static void wait_on_kinds(void)
{
	int ends[2], one = open_fifo("one"), another = open_fifo("another");
	close(open_fifo("late"));
	must(pipe(ends));
	struct connection tcp = connect_over_loopback(AF_INET6, SOCK_STREAM);
	struct connection udp = connect_over_loopback(AF_INET, SOCK_DGRAM);
	struct sockaddr_un address = {AF_UNIX, "door"};
	int listener = must(socket(AF_UNIX, SOCK_STREAM, 0));
	int client = must(socket(AF_UNIX, SOCK_STREAM, 0));
	unlink(address.sun_path);
	must(bind(listener, (struct sockaddr *)&address, sizeof(address)));
	must(listen(listener, 1));
	must(connect(client, (struct sockaddr *)&address, sizeof(address)));
	int served = must(accept(listener, NULL, NULL));
	start_peer();
	report_reads("pipe", ends[0], ends[1], LONG_US);
	if (tcp.near >= 0)
		report_reads(tcp.name, tcp.near, tcp.far, LONG_US);
	report_reads(udp.name, udp.near, udp.far, LONG_US);
	report_reads("door", served, client, LONG_US);
	wait_in_sets(one, another);
}

static void connect_to(int fd, int other)
{
	struct sockaddr_in6 address;
	port_of(other, &address);
	must(connect(fd, (struct sockaddr *)&address, sizeof(address)));
}

static void reconnect_a_socket(void)
{
	struct connection first = connect_over_loopback(AF_INET, SOCK_DGRAM);
	struct connection second = connect_over_loopback(AF_INET, SOCK_DGRAM);
	connect_to(second.far, first.near);
	start_peer();
	report_reads(first.name, first.near, first.far, LONG_US);
	connect_to(first.near, second.far);
	struct sockaddr_in6 address;
	(void)snprintf(second.name, sizeof(second.name), "%d-%d", port_of(first.near, &address),
		       port_of(second.far, &address));
	report_reads(second.name, first.near, second.far, LONG_US);
}

/* A wait's stack says which FIFO it was really on. */
static NOINLINE long read_a(int fd)
{
	return timed_read(fd) + 1;
}

static NOINLINE long read_b(int fd)
{
	return timed_read(fd) + 2;
}

static void reuse_a_number(void)
{
	int a = open_fifo("a"), b = open_fifo("b");
	start_peer();
	for (int round = 0; round < 400; round++) {
		int is_a = round % 2, fd = must(open(is_a ? "a" : "b", O_RDONLY));
		/* A few are long, so that some are sure to be named. */
		order(is_a ? a : b, round % 100 < 2 ? LONG_US : round % 7 * SHORT_US / 6);
		must(is_a ? read_a(fd) : read_b(fd));
		close(fd);
	}
}

static int swapped, swap_a, swap_b;
static atomic_int swap_round;

/* It puts a back before the next read, so a look before and a look after would both see a. */
static void *swap_during_waits(void *unused)
{
	for (int round = 1; !is_over; round++) {
		while (swap_round < round && !is_over)
			continue;
		await_sleep(getpid());
		must(dup2(swap_b, swapped));
		usleep(5000);
		must(dup2(swap_a, swapped));
		must(write(swap_a, "x", 1));
	}
	return unused;
}

static void swap_a_descriptor(void)
{
	swap_a = open_fifo("a");
	swap_b = open_fifo("b");
	swapped = must(dup(swap_a));
	start_peer();
	pthread_t thread;
	pthread_create(&thread, NULL, swap_during_waits, NULL);
	while (swap_round++ < 40)
		must(read_a(swapped));
	is_over = 1;
	pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "each";
	if (!strcmp(mode, "kinds"))
		wait_on_kinds();
	else if (!strcmp(mode, "reconnect"))
		reconnect_a_socket();
	else if (!strcmp(mode, "reuse"))
		reuse_a_number();
	else if (!strcmp(mode, "swap"))
		swap_a_descriptor();
	else
		wait_on_each(!strcmp(mode, "threads"));
	close(orders[1]);
	wait(NULL);
	return 0;
}
