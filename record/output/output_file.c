#include "record/output/output_file.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include "base/units.h"
#include "format/packer.h"

static char *with_suffix(const char *path, const char *suffix)
{
	char *name;
	return asprintf(&name, "%s%s", path, suffix) < 0 ? NULL : name;
}

static int open_stdout(struct output_file *file, struct error *error)
{
	if (isatty(STDOUT_FILENO))
		return error_set(
			error, EINVAL,
			"a recording is not text; redirect standard output, or use -o FILE");
	file->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
	/*
	 * Descriptor 1 is replaced, so that closing our copy shows the reader the end even if the
	 * command runs on.
	 */
	if (file->fd < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
		return error_from_errno(error, "cannot use standard output");
	return 0;
}

static int open_in_place(struct output_file *file, struct error *error)
{
	struct stat status;
	file->fd = open(file->path, O_WRONLY | O_CLOEXEC | O_NOFOLLOW | O_NOCTTY);
	if (file->fd < 0 || fstat(file->fd, &status))
		return error_from_errno(error, "cannot open %s", file->path);
	if (!S_ISCHR(status.st_mode) && !S_ISFIFO(status.st_mode))
		return error_set(error, EINVAL, "%s changed while it was being opened", file->path);
	return 0;
}

static int set_aside(struct output_file *file, struct error *error)
{
	AUTO_FREE char *old = with_suffix(file->path, ".old");
	AUTO_FREE char *name = with_suffix(file->path, ".old.XXXXXX");
	if (!old || !name)
		return error_no_memory(error);
	struct stat status;
	if (lstat(old, &status) == 0 && S_ISDIR(status.st_mode))
		return error_set(error, EISDIR, "cannot keep %s as %s, which is a directory",
				 file->path, old);
	AUTO_CLOSE int reserved = mkostemp(name, O_CLOEXEC);
	if (reserved >= 0 && rename(file->path, name) == 0) {
		file->set_aside = TAKE(name);
		return 0;
	}
	int result = error_from_errno(error, "cannot keep %s as %s", file->path, old);
	if (reserved >= 0)
		unlink(name);
	return result;
}

static void give_to_sudo_caller(int fd)
{
	const char *user = getenv("SUDO_UID"), *group = getenv("SUDO_GID");
	struct error ignored;
	uint64_t uid, gid;
	if (geteuid() != 0 || !user || units_parse_number(user, 0, UINT32_MAX, &uid, &ignored))
		return;
	if (!group || units_parse_number(group, 0, UINT32_MAX, &gid, &ignored))
		gid = UINT32_MAX;
	/* Some file systems have no owners, and the recording is good without one. */
	UNUSED int result = fchown(fd, (uid_t)uid, (gid_t)gid);
}

int output_file_create_at(int folder, const char *name)
{
	int fd = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0)
		return error_negative(errno);
	(void)fchmod(fd, 0600);
	give_to_sudo_caller(fd);
	return fd;
}

static int create(struct output_file *file, struct error *error)
{
	int fd = output_file_create_at(AT_FDCWD, file->path);
	if (fd < 0)
		return error_set(error, -fd, "cannot create %s: %s; name another file with -o",
				 file->path, strerror(-fd));
	file->fd = fd;
	file->provisional = true;
	return 0;
}

int output_file_open(struct output_file *file, const char *path, struct error *error)
{
	*file = (struct output_file){.path = path, .fd = -1};
	if (output_is_stdout(path))
		return open_stdout(file, error);
	struct stat status;
	if (lstat(path, &status))
		return create(file, error);
	if (S_ISCHR(status.st_mode) || S_ISFIFO(status.st_mode))
		return open_in_place(file, error);
	if (S_ISLNK(status.st_mode))
		return error_set(
			error, ELOOP,
			"%s is a symbolic link, which is never followed; name the file itself, or use -o -",
			path);
	if (!S_ISREG(status.st_mode))
		return error_set(error, EINVAL, "%s is %s; name a file with -o", path,
				 S_ISDIR(status.st_mode) ? "a directory" : "not a regular file");
	TRY(set_aside(file, error));
	return create(file, error);
}

int output_file_commit(struct output_file *file, struct error *error)
{
	file->provisional = false;
	AUTO_FREE char *name = TAKE(file->set_aside);
	if (!name)
		return 0;
	AUTO_FREE char *old = with_suffix(file->path, ".old");
	if (!old || rename(name, old))
		return error_from_errno(error, "the older recording is now %s, not %s.old", name,
					file->path);
	return 0;
}

void output_file_deinit(struct output_file *file)
{
	if (file->fd >= 0)
		close(take_fd(&file->fd));
	if (file->provisional)
		unlink(file->path);
	if (file->set_aside)
		(void)rename(file->set_aside, file->path);
	free(TAKE(file->set_aside));
	file->provisional = false;
}

static int write_failed(const struct output_file *file, int number, struct error *error)
{
	return error_set(error, number, "cannot write %s: %s%s",
			 output_is_stdout(file->path) ? "to standard output" : file->path,
			 strerror(number),
			 file->has_chunks ? "; what was written before can be read" : "");
}

/* Unlike file_write_all, it gives up on EINTR. */
static int write_all(int fd, const uint8_t *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = write(fd, bytes + done, size - done);
		if (written >= 0)
			done += (size_t)written;
		/* Standard output may have been left non-blocking. */
		else if (errno != EAGAIN ||
			 poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1) < 0)
			return error_negative(errno);
	}
	return 0;
}

int output_file_append(int fd, bool *has_chunks, const struct output_chunk *chunk)
{
	if (!*has_chunks) {
		CLEANUP(buffer_deinit) struct buffer header = {0};
		format_add_header(&header);
		TRY(header.failed ? -ENOMEM : write_all(fd, header.bytes, header.size));
	}
	TRY(write_all(fd, chunk->bytes, chunk->size));
	*has_chunks = true;
	return 0;
}

static int write_chunk(void *context, const struct output_chunk *chunk, struct error *error)
{
	struct output_file *file = context;
	int result = output_file_append(file->fd, &file->has_chunks, chunk);
	return result ? write_failed(file, -result, error) : 0;
}

/* Network file systems may report a failed write only when the file is closed. */
static int close_file(void *context, struct error *error)
{
	struct output_file *file = context;
	return close(take_fd(&file->fd)) ? write_failed(file, errno, error) : 0;
}

struct output_stage output_file_stage(struct output_file *file)
{
	return (struct output_stage){.take = write_chunk, .finish = close_file, .context = file};
}
