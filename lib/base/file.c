#include "base/file.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/cleanup.h"

int file_write_all(int fd, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = write(fd, (const char *)bytes + done, size - done);
		if (written >= 0)
			done += (size_t)written;
		else if (errno != EINTR)
			return error_negative(errno);
	}
	return 0;
}

ssize_t file_read_fully(int fd, void *bytes, size_t size)
{
	size_t done = 0;
	while (done < size) {
		ssize_t got = read(fd, (char *)bytes + done, size - done);
		if (got == 0)
			break;
		if (got > 0)
			done += (size_t)got;
		else if (errno != EINTR)
			return error_negative(errno);
	}
	return (ssize_t)done;
}

static int check_regular(int fd)
{
	struct stat status;
	if (fd < 0 || fstat(fd, &status))
		return error_negative(errno);
	return S_ISREG(status.st_mode) ? 0 : -EINVAL;
}

int file_open_regular(const char *path)
{
	/*
	 * Merely opening a device can have effects, but O_PATH does not call its driver. Reopening
	 * that handle through /proc gives the very file that was checked, even if the path has
	 * changed.
	 */
	AUTO_CLOSE int handle = open(path, O_PATH | O_CLOEXEC);
	TRY(check_regular(handle));
	char same_file[32];
	(void)snprintf(same_file, sizeof(same_file), "/proc/self/fd/%d", handle);
	int flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY;
	AUTO_CLOSE int fd = open(same_file, flags);
	if (fd < 0 && errno == ENOENT) /* /proc is not mounted */
		fd = open(path, flags);
	TRY(check_regular(fd));
	return take_fd(&fd);
}

int file_read(const char *path, size_t max, struct buffer *contents)
{
	enum {
		STEP = 16384
	};
	buffer_clear(contents);
	AUTO_CLOSE int fd = file_open_regular(path);
	if (fd < 0)
		return fd;
	for (ssize_t got = STEP; got == STEP;) {
		uint8_t *room = buffer_room(contents, STEP);
		if (!room)
			return -ENOMEM;
		got = file_read_fully(fd, room, STEP);
		if (got < 0)
			return (int)got;
		contents->size += (size_t)got;
		if (contents->size > max)
			return -EFBIG;
	}
	return 0;
}

static const char *temporary_folder(void)
{
	const char *folder = getenv("TMPDIR");
	return folder && *folder ? folder : "/tmp";
}

int file_create_temporary(void)
{
	char path[PATH_MAX];
	(void)snprintf(path, sizeof(path), "%s/flamerec-XXXXXX", temporary_folder());
	AUTO_CLOSE int fd = mkostemp(path, O_CLOEXEC);
	return fd < 0 || unlink(path) < 0 ? error_negative(errno) : take_fd(&fd);
}

int file_explain_temporary(int result, struct error *error)
{
	return error_set(error, -result,
			 "cannot use a temporary file in %s: %s; "
			 "set TMPDIR to a writable folder that has room",
			 temporary_folder(), strerror(-result));
}
