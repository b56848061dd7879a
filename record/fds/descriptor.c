#include "record/fds/descriptor.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/id_map.h"

struct link_path {
	char text[64];
};

static struct link_path path_of(const struct descriptor *descriptor)
{
	struct link_path path;
	(void)snprintf(path.text, sizeof(path.text), "/proc/%u/task/%u/fd/%u", descriptor->pid,
		       descriptor->tid, descriptor->fd);
	return path;
}

bool descriptor_read_link(struct descriptor *descriptor, uint32_t pid, uint32_t tid, uint32_t fd)
{
	descriptor->pid = pid;
	descriptor->tid = tid;
	descriptor->fd = fd;
	ssize_t length =
		readlink(path_of(descriptor).text, descriptor->link, sizeof(descriptor->link) - 1);
	descriptor->link[MAX(length, 0)] = '\0';
	return length > 0;
}

static void identify_socket(struct descriptor *descriptor, const char *path)
{
	char protocol[32] = "";
	(void)getxattr(path, "system.sockprotoname", protocol, sizeof(protocol) - 1);
	descriptor->is_ipv6 = !strcmp(protocol, "TCPv6") || !strcmp(protocol, "UDPv6");
	if (!strcmp(protocol, "TCP") || !strcmp(protocol, "TCPv6"))
		descriptor->kind = FD_TCP;
	else if (!strcmp(protocol, "UDP") || !strcmp(protocol, "UDPv6"))
		descriptor->kind = FD_UDP;
	else if (!strcmp(protocol, "UNIX") || !strcmp(protocol, "UNIX-STREAM"))
		descriptor->kind = FD_UNIX;
}

bool descriptor_identify(struct descriptor *descriptor)
{
	struct link_path path = path_of(descriptor);
	struct statx status;
	if (statx(AT_FDCWD, path.text, AT_STATX_DONT_SYNC, STATX_TYPE | STATX_INO, &status))
		return false;
	descriptor->device = id_map_key(status.stx_dev_major, status.stx_dev_minor);
	descriptor->inode = status.stx_ino;
	descriptor->can_read = descriptor->can_write = descriptor->is_ipv6 = false;
	descriptor->kind = FD_OTHER;
	bool has_path = descriptor->link[0] == '/';
	if (S_ISSOCK(status.stx_mode)) {
		identify_socket(descriptor, path.text);
	} else if (S_ISFIFO(status.stx_mode)) {
		descriptor->kind = has_path ? FD_FIFO : FD_PIPE;
		/* The link's own permissions say how the descriptor was opened. */
		struct stat link;
		if (lstat(path.text, &link))
			return false;
		descriptor->can_read = link.st_mode & S_IRUSR;
		descriptor->can_write = link.st_mode & S_IWUSR;
	} else if (has_path) {
		bool is_device = S_ISCHR(status.stx_mode) || S_ISBLK(status.stx_mode);
		descriptor->kind = is_device ? FD_DEVICE : FD_FILE;
	}
	return true;
}

bool descriptor_look(struct descriptor *descriptor, uint32_t pid, uint32_t tid, uint32_t fd)
{
	return descriptor_read_link(descriptor, pid, tid, fd) && descriptor_identify(descriptor);
}
