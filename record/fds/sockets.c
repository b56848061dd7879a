#include "record/fds/sockets.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <pthread.h>
#include <sched.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/cursor.h"
#include "base/units.h"

/* The kernel walks its whole hash table to write one of these, so one serves a burst of sockets. */
#define TABLE_LIFE (20 * NS_PER_MS)
/* On a host with very many sockets, the rest of the table is given up after this long. */
#define TABLE_READ_MAX (50 * NS_PER_MS)

enum {
	TABLE_PIECE = 16 << 10,
	LINE_MAX_SIZE = 256,
};

/* The kernel prints each 32 bits of an address as a number in the machine's byte order. */
static void add_address(struct buffer *name, const char *digits, unsigned port)
{
	uint32_t words[4] = {0};
	size_t count = strlen(digits) / 8;
	for (size_t i = 0; i < count; i++)
		(void)sscanf(digits + 8 * i, "%8" SCNx32, &words[i]);
	bool is_mapped = count == 4 && !words[0] && !words[1] && words[2] == htonl(0xffff);
	bool is_ipv6 = count == 4 && !is_mapped;
	char text[INET6_ADDRSTRLEN];
	inet_ntop(is_ipv6 ? AF_INET6 : AF_INET, is_mapped ? &words[3] : words, text, sizeof(text));
	buffer_printf(name, "%s%s%s:%u", is_ipv6 ? "[" : "", text, is_ipv6 ? "]" : "", port);
}

bool sockets_parse_inet(const char *line, uint64_t inode, struct buffer *name)
{
	char local[33], remote[33];
	unsigned local_port, remote_port;
	uint64_t found;
	if (sscanf(line, " %*u: %32[0-9A-F]:%x %32[0-9A-F]:%x %*s %*s %*s %*s %*s %*s %" SCNu64,
		   local, &local_port, remote, &remote_port, &found) != 5 ||
	    found != inode)
		return false;
	add_address(name, local, local_port);
	if (remote_port) {
		buffer_add_text(name, " -> ");
		add_address(name, remote, remote_port);
	}
	return true;
}

bool sockets_parse_unix(const char *line, uint64_t inode, struct buffer *name)
{
	uint64_t found;
	int end = 0;
	if (sscanf(line, "%*x: %*s %*s %*s %*s %*s %" SCNu64 "%n", &found, &end) != 1 ||
	    found != inode)
		return false;
	buffer_add_text(name, line + end + (line[end] == ' '));
	return true;
}

typedef bool line_parser(const char *line, uint64_t inode, struct buffer *name);

static bool search(struct socket_table *table, line_parser *parse, uint64_t inode,
		   struct buffer *name)
{
	char digits[32], line[LINE_MAX_SIZE];
	(void)snprintf(digits, sizeof(digits), " %" PRIu64, inode);
	const char *text = buffer_text(&table->text);
	for (const char *at = text; (at = strstr(at, digits)); at++) {
		const char *start = memrchr(text, '\n', (size_t)(at - text));
		const char *end = strchr(at, '\n');
		if (!start || !end)
			continue;
		(void)snprintf(line, sizeof(line), "%.*s", (int)(end - start - 1), start + 1);
		if (parse(line, inode, name))
			return true;
	}
	return false;
}

static void read_table(struct socket_table *table, const struct descriptor *socket,
		       const char *file)
{
	char path[64];
	(void)snprintf(path, sizeof(path), "/proc/%u/task/%u/net/%s%s", socket->pid, socket->tid,
		       file, socket->is_ipv6 ? "6" : "");
	buffer_clear(&table->text);
	uint64_t began = clock_now();
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	for (ssize_t got = 1; fd >= 0 && got > 0 && clock_now() < began + TABLE_READ_MAX;) {
		uint8_t *room = buffer_room(&table->text, TABLE_PIECE);
		got = room ? read(fd, room, TABLE_PIECE) : 0;
		table->text.size += (size_t)MAX(got, 0);
	}
	table->read_at = clock_now();
}

/* An inode is unique on the machine, so a table of another kind or namespace merely lacks it. */
static void look_up(struct socket_table *table, const struct descriptor *socket, const char *file,
		    line_parser *parse, struct buffer *name)
{
	bool is_fresh = socket->kind != FD_UDP && clock_now() < table->read_at + TABLE_LIFE;
	if (is_fresh && search(table, parse, socket->inode, name))
		return;
	read_table(table, socket, file);
	search(table, parse, socket->inode, name);
}

void sockets_add_addresses(struct socket_table *table, const struct descriptor *socket,
			   struct buffer *name)
{
	look_up(table, socket, socket->kind == FD_TCP ? "tcp" : "udp", sockets_parse_inet, name);
}

static int open_diag(void)
{
	return socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_SOCK_DIAG);
}

/* A socket stays in the namespace in which it was made, and this thread then ends. */
static void *open_diag_inside(void *namespace_then_result)
{
	int *fd = namespace_then_result;
	*fd = setns(*fd, CLONE_NEWNET) ? -1 : open_diag();
	return NULL;
}

/* Gives -1 if the target is in another network namespace, and we may not enter that. */
static int open_diag_for(const struct descriptor *socket)
{
	char path[64];
	(void)snprintf(path, sizeof(path), "/proc/%u/task/%u/ns/net", socket->pid, socket->tid);
	struct stat ours, theirs;
	if (stat("/proc/self/ns/net", &ours) || stat(path, &theirs) || ours.st_ino == theirs.st_ino)
		return open_diag();
	AUTO_CLOSE int namespace = open(path, O_RDONLY | O_CLOEXEC);
	int fd = namespace;
	pthread_t thread;
	if (fd < 0 || pthread_create(&thread, NULL, open_diag_inside, &fd))
		return -1;
	pthread_join(thread, NULL);
	return fd;
}

/* An abstract name starts with a NUL, and may have more. Other tools show those as '@' too. */
static void add_socket_path(struct buffer *name, struct cursor path)
{
	bool is_abstract = path.left && !*path.at;
	while (path.left) {
		uint8_t byte = cursor_u8(&path);
		if (!byte && !is_abstract)
			return;
		buffer_add_u8(name, byte ?: '@');
	}
}

/* Asks the kernel about one socket. Appends its path, and gives its peer's inode or 0. */
static bool ask_about_unix(int diag, uint64_t inode, struct buffer *name, uint64_t *peer)
{
	struct {
		struct nlmsghdr header;
		struct unix_diag_req body;
	} request = {
		{sizeof(request), SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST, 0, 0},
		{.sdiag_family = AF_UNIX,
		 .udiag_states = UINT32_MAX,
		 .udiag_ino = (uint32_t)inode,
		 .udiag_show = UDIAG_SHOW_NAME | UDIAG_SHOW_PEER,
		 .udiag_cookie = {UINT32_MAX, UINT32_MAX}},
	};
	uint8_t reply[1024];
	ssize_t size = send(diag, &request, sizeof(request), 0) < 0
			       ? -1
			       : recv(diag, reply, sizeof(reply), 0);
	struct cursor in = cursor_over(reply, (size_t)MAX(size, 0));
	cursor_u32(&in);
	if (cursor_u16(&in) != SOCK_DIAG_BY_FAMILY)
		return false;
	in = cursor_over(reply, (size_t)size);
	cursor_bytes(&in, NLMSG_SPACE(sizeof(struct unix_diag_msg)));
	while (in.left >= NLA_HDRLEN) {
		size_t length = cursor_u16(&in);
		uint16_t type = cursor_u16(&in);
		struct cursor value = cursor_slice(&in, length - NLA_HDRLEN);
		cursor_bytes(&in, MIN(NLA_ALIGN(length) - length, in.left));
		if (type == UNIX_DIAG_NAME)
			add_socket_path(name, value);
		else if (type == UNIX_DIAG_PEER)
			*peer = cursor_u32(&value);
	}
	return true;
}

uint64_t sockets_add_unix_path(struct socket_table *table, const struct descriptor *socket,
			       struct buffer *name)
{
	AUTO_CLOSE int diag = open_diag_for(socket);
	size_t before = name->size;
	uint64_t peer = 0, back = 0;
	if (diag < 0 || !ask_about_unix(diag, socket->inode, name, &peer))
		look_up(table, socket, "unix", sockets_parse_unix, name);
	if (peer && name->size == before)
		ask_about_unix(diag, peer, name, &back);
	return peer;
}
