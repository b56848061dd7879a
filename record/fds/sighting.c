#include "record/fds/sighting.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/units.h"
#include "record/events/permission.h"
#include "record/fds/calls.h"
#include "record/names/process_view.h"
#include "record/procfs.h"
#include "record/waits/thread_files.h"

#define LARGE_SET_REST (60 * NS_PER_S)

enum {
	EPOLL_LISTED_MAX = 16, /* members */
	SET_READ_MAX = 1024,   /* descriptors of a poll() or a select() */
	SELECT_SETS = 3,
};

/* Returns false if the descriptor cannot be seen. */
static bool add_member(struct sighter *sighter, struct fd_sighting *sighting, uint32_t fd)
{
	for (uint32_t i = 0; i < sighting->fd_count; i++)
		if (sighting->fds[i] == fd)
			return true;
	sighter->set_size++;
	if (sighter->member_count == SIGHTING_NAMED_MAX)
		return true;
	sighting->fds[sighting->fd_count++] = fd;
	return descriptor_look(&sighter->members[sighter->member_count++], sighting->request.pid,
			       sighting->request.tid, fd);
}

static bool look_at_poll(struct sighter *sighter, struct fd_sighting *sighting,
			 const uint64_t *arguments)
{
	struct pollfd set[SET_READ_MAX];
	uint32_t all = (uint32_t)arguments[1];
	size_t count = MIN(all, SET_READ_MAX), size = count * sizeof(*set);
	if (process_view_read_memory(NULL, sighting->request.tid, arguments[0], set, size) != size)
		return false;
	for (size_t i = 0; i < count; i++)
		if (set[i].fd >= 0 && !add_member(sighter, sighting, (uint32_t)set[i].fd))
			return false;
	sighter->set_size += all - count;
	return true;
}

static bool look_at_select(struct sighter *sighter, struct fd_sighting *sighting,
			   const uint64_t *arguments)
{
	uint8_t sets[SELECT_SETS][SET_READ_MAX / 8] = {0};
	uint32_t count = MIN((uint32_t)arguments[0], SET_READ_MAX), size = (count + 7) / 8;
	for (size_t i = 0; i < SELECT_SETS; i++)
		if (arguments[1 + i] &&
		    process_view_read_memory(NULL, sighting->request.tid, arguments[1 + i], sets[i],
					     size) != size)
			return false;
	for (uint32_t fd = 0; fd < count; fd++) {
		unsigned bits = sets[0][fd / 8] | sets[1][fd / 8] | sets[2][fd / 8];
		if (bits >> fd % 8 & 1 && !add_member(sighter, sighting, fd))
			return false;
	}
	return true;
}

/* The kernel lists a set in the order of its files' addresses, so the lowest numbers are picked. */
static void pick_member(struct sighter *sighter, uint32_t fd, uint64_t inode)
{
	struct descriptor *members = sighter->members;
	size_t at = MIN(sighter->set_size, SIGHTING_NAMED_MAX);
	sighter->set_size++;
	for (; at && members[at - 1].fd > fd; at--) {
		if (at < SIGHTING_NAMED_MAX) {
			members[at].fd = members[at - 1].fd;
			members[at].inode = members[at - 1].inode;
		}
	}
	if (at < SIGHTING_NAMED_MAX) {
		members[at].fd = fd;
		members[at].inode = inode;
	}
}

static bool list_epoll(struct sighter *sighter, const struct fd_request *request, uint32_t epoll)
{
	if (procfs_read(&sighter->text, "/proc/%u/task/%u/fdinfo/%u", request->pid, request->tid,
			epoll))
		return false;
	for (const char *line = buffer_text(&sighter->text); (line = strstr(line, "\ntfd:"));) {
		line += strlen("\ntfd:");
		const char *inode = strstr(line, " ino:");
		if (!inode)
			return false;
		pick_member(sighter, (uint32_t)strtoul(line, NULL, 10),
			    strtoull(inode + strlen(" ino:"), NULL, 16));
	}
	return true;
}

/* While the kernel lists a set, the target cannot use it. So a large one goes by its number. */
static bool look_at_epoll(struct sighter *sighter, struct fd_sighting *sighting, uint32_t epoll)
{
	const struct fd_request *request = &sighting->request;
	sighting->fds[sighting->fd_count++] = epoll;
	struct large_set *large =
		&sighter->large_sets[hash_pair(request->image, epoll) % SIGHTING_LARGE_SETS];
	bool is_large = large->image == request->image && large->fd == epoll &&
			sighting->began < large->until;
	if (!is_large && !list_epoll(sighter, request, epoll))
		return false;
	if (sighter->set_size > EPOLL_LISTED_MAX)
		*large =
			(struct large_set){request->image, epoll, sighting->began + LARGE_SET_REST};
	if (is_large || sighter->set_size > EPOLL_LISTED_MAX) {
		buffer_printf(&sighter->name, "epoll set %u", epoll);
		sighting->found.kind = FD_SEVERAL;
		sighting->fresh_until = large->until;
		return true;
	}
	sighting->lists_members = true;
	/* A set holds files, whose numbers may have been reused since. Their inodes show that. */
	sighter->member_count = MIN(sighter->set_size, SIGHTING_NAMED_MAX);
	for (size_t i = 0; i < sighter->member_count; i++) {
		struct descriptor *member = &sighter->members[i];
		uint64_t inode = member->inode;
		if (!descriptor_look(member, request->pid, request->tid, member->fd) ||
		    member->inode != inode)
			return false;
	}
	return true;
}

/* The path is taken as it was given: looking it up could block on whatever the target does. */
static bool look_at_open(struct sighter *sighter, struct fd_sighting *sighting,
			 const uint64_t *arguments)
{
	uint32_t pid = sighting->request.pid, tid = sighting->request.tid;
	struct descriptor *file = &sighter->members[0];
	char path[PATH_MAX], function[64] = "", cwd[64];
	size_t size = process_view_read_memory(NULL, tid, arguments[sighting->call->argument], path,
					       sizeof(path));
	if (!memchr(path, '\0', size))
		return false;
	int directory = sighting->call->argument ? (int)arguments[0] : AT_FDCWD;
	if (path[0] != '/' && directory == AT_FDCWD) {
		(void)snprintf(cwd, sizeof(cwd), "/proc/%u/task/%u/cwd", pid, tid);
		ssize_t length = readlink(cwd, file->link, sizeof(file->link));
		if (length <= 0)
			return false;
		buffer_add(&sighter->name, file->link, (size_t)length);
	} else if (path[0] != '/') {
		sighting->fds[sighting->fd_count++] = (uint32_t)directory;
		if (!descriptor_read_link(file, pid, tid, (uint32_t)directory))
			return false;
		buffer_add_text(&sighter->name, file->link);
	}
	bool is_here = !strncmp(path, "./", 2);
	buffer_printf(&sighter->name, "%s%s", path[0] != '/' && sighter->name.size != 1 ? "/" : "",
		      is_here ? path + 2 : path);
	(void)thread_read_file(pid, tid, "wchan", function, sizeof(function) - 1);
	bool is_fifo = strstr(function, "wait_for_partner") || strstr(function, "fifo_open");
	sighting->found.kind = is_fifo ? FD_FIFO : FD_FILE;
	return true;
}

static bool look_at_call(struct sighter *sighter, struct fd_sighting *sighting,
			 const uint64_t *arguments)
{
	const struct fd_call *call = sighting->call;
	uint32_t fd = (uint32_t)arguments[call->argument];
	switch (call->role) {
	case FD_CALL_EPOLLS:
		return look_at_epoll(sighter, sighting, fd);
	case FD_CALL_COPIES:
		return add_member(sighter, sighting, fd) &&
		       add_member(sighter, sighting, (uint32_t)arguments[call->second]);
	case FD_CALL_POLLS:
		return look_at_poll(sighter, sighting, arguments);
	case FD_CALL_SELECTS:
		return look_at_select(sighter, sighting, arguments);
	case FD_CALL_OPENS:
		return look_at_open(sighter, sighting, arguments);
	default:
		return add_member(sighter, sighting, fd);
	}
}

/* Returns false if the thread's call cannot be known. */
static bool find_call(struct sighter *sighter, struct fd_sighting *sighting,
		      struct thread_syscall *blocked)
{
	const struct fd_request *request = &sighting->request;
	if (request->call) {
		sighting->call = request->call;
		*blocked = (struct thread_syscall){.arguments = {request->fd}};
		return true;
	}
	int result = thread_read_syscall(request->pid, request->tid, blocked);
	sighter->was_refused |= permission_denied(result);
	/* The calls of a 32-bit program have other numbers. */
	if (result ||
	    (blocked->in_call && blocked->pc && (blocked->sp | blocked->pc) <= UINT32_MAX))
		return false;
	if (!blocked->in_call || !blocked->pc || blocked->number >= FD_CALL_NUMBERS)
		return true;
	const struct fd_call *call = &fd_call_table[blocked->number];
	if (call->role != FD_CALL_NONE && call->role < FD_CALL_CLOSES)
		sighting->call = call;
	struct procfs_thread thread;
	sighting->has_unseen_threads =
		sighting->call && sighter->misses_threads &&
		(procfs_read_thread(request->tid, &thread) || thread.threads > 1);
	return true;
}

/* The addresses of a UDP socket can change, so reading them is a part of the sighting. */
static int describe_member(struct sighter *sighter, struct fd_sighting *sighting, size_t at,
			   struct event_wait_fd *found, uint64_t *fresh_until)
{
	TRY(describer_describe(&sighter->describer, &sighter->members[at], found, fresh_until));
	if (found->kind == FD_UDP)
		sighting->ended = clock_now();
	return 0;
}

/* Adds the names of the members that are sockets, or else of the others. */
static int describe_members(struct sighter *sighter, struct fd_sighting *sighting, bool sockets)
{
	for (size_t i = 0; i < sighter->member_count; i++) {
		enum fd_kind kind = sighter->members[i].kind;
		if (sockets != (kind == FD_TCP || kind == FD_UDP || kind == FD_UNIX))
			continue;
		struct event_wait_fd member;
		uint64_t fresh_until;
		TRY(describe_member(sighter, sighting, i, &member, &fresh_until));
		buffer_printf(&sighter->name, "%s%s", sighter->name.size ? ", " : "", member.name);
		sighting->fresh_until = MIN(sighting->fresh_until, fresh_until);
	}
	return 0;
}

/* Sockets come first, since the rest is mostly an event loop's own plumbing. */
static int describe_set(struct sighter *sighter, struct fd_sighting *sighting)
{
	sighting->fresh_until = CLOCK_NEVER;
	TRY(describe_members(sighter, sighting, true));
	TRY(describe_members(sighter, sighting, false));
	/* With their number in it, the set of a busy server would get a new name at every change.
	 */
	if (sighter->set_size > sighter->member_count)
		buffer_add_text(&sighter->name, " and more");
	sighting->found.kind = FD_SEVERAL;
	return 0;
}

int sighter_look(struct sighter *sighter, const struct fd_request *request,
		 struct fd_sighting *sighting)
{
	*sighting = (struct fd_sighting){.request = *request, .began = clock_now()};
	sighter->member_count = sighter->set_size = 0;
	buffer_clear(&sighter->name);
	struct thread_syscall blocked;
	if (!find_call(sighter, sighting, &blocked))
		sighting->found.kind = FD_UNSEEN;
	else if (sighting->call && !look_at_call(sighter, sighting, blocked.arguments))
		sighting->found.kind = FD_UNPROVEN;
	sighting->ended = clock_now();
	if (sighting->found.kind == FD_NONE) {
		if (sighter->member_count == 1 && sighter->set_size == 1)
			return describe_member(sighter, sighting, 0, &sighting->found,
					       &sighting->fresh_until);
		if (sighter->member_count)
			TRY(describe_set(sighter, sighting));
		else /* an empty set is a way to sleep */
			sighting->call = NULL;
	}
	sighting->found.name = buffer_text(&sighter->name);
	return buffer_status(&sighter->name);
}

void sighter_deinit(struct sighter *sighter)
{
	describer_deinit(&sighter->describer);
	buffer_deinit(&sighter->name);
	buffer_deinit(&sighter->text);
}
