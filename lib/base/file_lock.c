#include "base/file_lock.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/cleanup.h"
#include "base/error.h"

/* Only one byte is locked, far beyond any data, since on SMB a lock keeps readers out. */
#define LOCKED_BYTE (INT64_MAX - 1)

enum {
	ATTEMPTS_MAX = 100
};

static int set_lock(int fd, short type)
{
	struct flock lock = {.l_type = type, .l_start = LOCKED_BYTE, .l_len = 1};
	return fcntl(fd, F_OFD_SETLK, &lock);
}

int file_lock(int fd, enum file_lock_kind kind)
{
	return set_lock(fd, kind == FILE_LOCK_SHARED ? F_RDLCK : F_WRLCK) && errno == EAGAIN
		       ? -EBUSY
		       : 0;
}

void file_unlock(int fd)
{
	(void)set_lock(fd, F_UNLCK);
}

bool file_has_name(int fd, int folder, const char *path)
{
	struct stat opened, named;
	return !fstat(fd, &opened) && !fstatat(folder, path, &named, AT_SYMLINK_NOFOLLOW) &&
	       opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

/* A user may rename another's file without being able to open it. Its lock is still listed. */
static bool is_listed_as_locked(const struct stat *file)
{
	char wanted[80], line[256];
	(void)snprintf(wanted, sizeof(wanted), " %02x:%02x:%ju %" PRId64 " ", major(file->st_dev),
		       minor(file->st_dev), (uintmax_t)file->st_ino, LOCKED_BYTE);
	AUTO_FCLOSE FILE *locks = fopen("/proc/locks", "re");
	while (locks && fgets(line, sizeof(line), locks))
		if (strstr(line, wanted))
			return true;
	return false;
}

static int try_name(int folder, const char *path, enum file_lock_kind kind, int *fd)
{
	*fd = -1;
	int mode = kind == FILE_LOCK_SHARED ? O_RDONLY : O_RDWR;
	struct stat status;
	if (fstatat(folder, path, &status, AT_SYMLINK_NOFOLLOW))
		return -ENOENT;
	if (!S_ISREG(status.st_mode))
		return 0;
	AUTO_CLOSE int opened =
		openat(folder, path, mode | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
	if (opened < 0 && errno == ENOENT)
		return -ENOENT;
	if (opened < 0)
		return is_listed_as_locked(&status) ? -EBUSY : 0;
	TRY(file_lock(opened, kind));
	if (!file_has_name(opened, folder, path))
		return -ESTALE;
	*fd = take_fd(&opened);
	return 0;
}

int file_lock_name(int folder, const char *path, enum file_lock_kind kind, int *fd)
{
	/* The name may pass to another file before we have the lock, and then we start again. */
	int result = -ESTALE;
	for (int i = 0; result == -ESTALE && i < ATTEMPTS_MAX; i++)
		result = try_name(folder, path, kind, fd);
	return result == -ESTALE ? -EBUSY : result;
}

int file_rename_if_free(int folder, const char *from, const char *to)
{
	if (renameat2(folder, from, folder, to, RENAME_NOREPLACE) == 0)
		return 0;
	if (errno != EINVAL && errno != ENOSYS)
		return error_negative(errno);
	/* NFS has no such flag, so there the check and the rename are two steps. */
	struct stat status;
	if (!fstatat(folder, to, &status, AT_SYMLINK_NOFOLLOW))
		return -EEXIST;
	return renameat(folder, from, folder, to) ? error_negative(errno) : 0;
}
