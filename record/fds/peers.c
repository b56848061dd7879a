#include "record/fds/peers.h"

#include <ctype.h>
#include <dirent.h>
#include <inttypes.h>

enum {
	PROCESSES_MAX = 256,
	/* A descriptor takes some 3 microseconds. */
	DESCRIPTORS_MAX = 2048,
	DESCRIPTORS_PER_PROCESS_MAX = 512,
};

struct search {
	const struct descriptor *end;
	const char *link; /* that the other end has */
	size_t looked_at;
};

static bool is_other_end(const struct search *search, uint32_t pid, uint32_t fd)
{
	const struct descriptor *end = search->end;
	struct descriptor other;
	if ((pid == end->pid && fd == end->fd) || !descriptor_read_link(&other, pid, pid, fd) ||
	    strcmp(other.link, search->link) != 0)
		return false;
	if (end->kind == FD_UNIX)
		return true;
	return descriptor_identify(&other) && other.inode == end->inode &&
	       other.device == end->device &&
	       ((end->can_read && other.can_write) || (end->can_write && other.can_read));
}

static bool holds_other_end(struct search *search, uint32_t pid)
{
	char path[32];
	(void)snprintf(path, sizeof(path), "/proc/%u/fd", pid);
	DIR *directory = opendir(path);
	if (!directory)
		return false;
	bool holds = false;
	size_t limit = search->looked_at + DESCRIPTORS_PER_PROCESS_MAX;
	for (const struct dirent *entry;
	     !holds && search->looked_at++ < limit && (entry = readdir(directory));)
		holds = isdigit((unsigned char)entry->d_name[0]) &&
			is_other_end(search, pid, (uint32_t)strtoul(entry->d_name, NULL, 10));
	closedir(directory);
	return holds;
}

int peers_find(const struct capture *capture, const struct descriptor *end, uint64_t peer_inode,
	       struct event_wait_fd *found)
{
	char socket_link[32];
	(void)snprintf(socket_link, sizeof(socket_link), "socket:[%" PRIu64 "]", peer_inode);
	struct search search = {end, end->kind == FD_UNIX ? socket_link : end->link, 0};
	uint32_t pids[PROCESSES_MAX];
	int count = capture_list_processes(capture, pids, ARRAY_LENGTH(pids));
	TRY(count);
	for (int i = 0; i < count && search.looked_at < DESCRIPTORS_MAX; i++) {
		if (pids[i] == end->pid || !holds_other_end(&search, pids[i]))
			continue;
		if (found->peer_pid)
			found->other_peers++;
		else
			found->peer_pid = pids[i];
	}
	/* A process that has forked often keeps both ends, so it comes last. */
	if (!found->peer_pid && holds_other_end(&search, end->pid))
		found->peer_pid = end->pid;
	return 0;
}
