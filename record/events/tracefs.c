#include "record/events/tracefs.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mount.h>

#include "record/procfs.h"

/* A mount namespace belongs to a thread, so this one is gone when the thread is. */
static void *mount_privately(void *result)
{
	const char *place = "/sys";
	if (unshare(CLONE_NEWNS) || mount("none", "/", NULL, MS_REC | MS_PRIVATE, NULL) ||
	    mount("tracefs", place, "tracefs", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL))
		*(int *)result = error_negative(errno);
	else
		*(int *)result = procfs_open_directory(AT_FDCWD, place, TRACEFS_MAGIC);
	return NULL;
}

int tracefs_open(void)
{
	int fd = procfs_open_directory(AT_FDCWD, "/sys/kernel/tracing", TRACEFS_MAGIC);
	pthread_t thread;
	if (fd < 0 && pthread_create(&thread, NULL, mount_privately, &fd) == 0)
		pthread_join(thread, NULL);
	if (fd >= 0)
		return fd;
	/*
	 * The old place is tried last, because looking there makes the kernel mount tracefs for
	 * everyone.
	 */
	int legacy = procfs_open_directory(AT_FDCWD, "/sys/kernel/debug/tracing", TRACEFS_MAGIC);
	return legacy >= 0 ? legacy : fd;
}

int tracefs_read_event(int tracefs, const char *name, uint64_t *id, struct buffer *format)
{
	char path[512];
	(void)snprintf(path, sizeof(path), "events/%s/id", name);
	TRY(procfs_read_at(tracefs, path, format));
	*id = strtoull(buffer_text(format), NULL, 10);
	(void)snprintf(path, sizeof(path), "events/%s/format", name);
	return procfs_read_at(tracefs, path, format);
}
