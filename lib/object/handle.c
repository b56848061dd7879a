#include "lib/object/handle.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/resource.h>

#include "base/cleanup.h"
#include "base/error.h"
#include "base/file.h"

enum {
	/* Descriptors left for the rest of the process: its output, /proc, and libdw's files. */
	SPARE_WANTED = 16,
	/* Files that can never be closed may take the spare descriptors, except for this many. */
	SPARE_MIN = 6,
};

/* The handles that have a descriptor, least recently used first. */
static TAILQ_HEAD(, handle) open_handles = TAILQ_HEAD_INITIALIZER(open_handles);

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool is_unchanged(const struct handle *handle, int fd)
{
	const struct stat *first = &handle->status;
	struct stat now;
	return !fstat(fd, &now) && is_same_file(&now, first) && now.st_size == first->st_size &&
	       now.st_mtim.tv_sec == first->st_mtim.tv_sec &&
	       now.st_mtim.tv_nsec == first->st_mtim.tv_nsec;
}

static bool leads_to(const char *path, const struct handle *handle)
{
	struct stat status;
	return path && !stat(path, &status) && is_same_file(&status, &handle->status);
}

static enum handle_reach find_reach(struct handle *handle)
{
	char link[32], path[PATH_MAX] = "";
	(void)snprintf(link, sizeof(link), "/proc/self/fd/%d", handle->fd);
	/* A path that leads to the file need not be one that we may open. */
	if (readlink(link, path, sizeof(path) - 1) > 0 && leads_to(path, handle) &&
	    !faccessat(AT_FDCWD, path, R_OK, AT_EACCESS)) {
		free(handle->own_path);
		handle->own_path = strdup(path);
		if (handle->own_path)
			return REACH_OWN_PATH;
	}
	return leads_to(handle->given_path, handle) ? REACH_GIVEN_PATH : REACH_NONE;
}

static void close_handle(struct handle *handle)
{
	TAILQ_REMOVE(&open_handles, handle, in_use_order);
	close(take_fd(&handle->fd));
}

/* Closes the handle that will be missed least. Returns false if none can be opened again. */
static bool close_one(void)
{
	for (enum handle_reach reach = 0; reach < REACH_NONE; reach++) {
		struct handle *handle;
		TAILQ_FOREACH(handle, &open_handles, in_use_order) {
			if (handle->reach == reach)
				handle->reach = find_reach(handle);
			if (handle->reach > reach)
				continue;
			handle->closing(handle->context);
			close_handle(handle);
			return true;
		}
	}
	return false;
}

/*
 * How many descriptors are free at most, given one that was just opened. The kernel gives out the
 * lowest free number, so all below it are in use. If they are few, this raises the soft limit.
 */
static int free_above(int fd)
{
	struct rlimit limit;
	if (getrlimit(RLIMIT_NOFILE, &limit))
		return INT_MAX;
	if (limit.rlim_cur <= (rlim_t)fd + SPARE_WANTED + 1 && limit.rlim_cur < limit.rlim_max &&
	    !setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max}))
		limit.rlim_cur = limit.rlim_max;
	return (int)MIN(limit.rlim_cur, INT_MAX) - 1 - fd;
}

/* Makes room for a descriptor that was just opened, and returns the number that it then has. */
static int keep_spares(int fd)
{
	int missing = SPARE_WANTED - free_above(fd), closed = 0;
	while (closed < missing && close_one())
		closed++;
	/* The highest numbers must stay the free ones, or free_above() would count too many. */
	int lower = closed ? fcntl(fd, F_DUPFD_CLOEXEC, 0) : -1;
	if (lower < 0)
		return fd;
	close(fd);
	return lower;
}

int handles_open_file(const char *path)
{
	for (;;) {
		int fd = file_open_regular(path);
		if ((fd != -EMFILE && fd != -ENFILE) || !close_one())
			return fd;
	}
}

bool handles_are_crowded(void)
{
	const struct handle *any = TAILQ_FIRST(&open_handles);
	if (!any)
		return false;
	AUTO_CLOSE int next = fcntl(any->fd, F_DUPFD_CLOEXEC, 0);
	return next < 0 || free_above(next) < SPARE_WANTED;
}

int handle_init(struct handle *handle, int fd, const char *path)
{
	handle->fd = keep_spares(fd);
	TAILQ_INSERT_TAIL(&open_handles, handle, in_use_order);
	if (fstat(handle->fd, &handle->status))
		return error_negative(errno);
	if (path && !(handle->given_path = strdup(path)))
		return -ENOMEM;
	return free_above(handle->fd) < SPARE_MIN && find_reach(handle) == REACH_NONE ? -EMFILE : 0;
}

void handle_deinit(struct handle *handle)
{
	if (handle->fd >= 0)
		close_handle(handle);
	free(handle->own_path);
	free(handle->given_path);
}

static bool reopen_by(struct handle *handle, const char *path)
{
	AUTO_CLOSE int fd = path ? handles_open_file(path) : -1;
	if (fd < 0 || !is_unchanged(handle, fd))
		return false;
	handle->fd = keep_spares(take_fd(&fd));
	return true;
}

int handle_fd(struct handle *handle)
{
	if (handle->fd >= 0) {
		TAILQ_REMOVE(&open_handles, handle, in_use_order);
	} else if (!reopen_by(handle, handle->own_path) && !reopen_by(handle, handle->given_path)) {
		handle->was_lost = true;
		return -1;
	}
	TAILQ_INSERT_TAIL(&open_handles, handle, in_use_order);
	return handle->fd;
}

bool handle_is_unchanged(struct handle *handle)
{
	return is_unchanged(handle, handle_fd(handle));
}
