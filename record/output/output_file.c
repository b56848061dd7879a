#include "record/output/output_file.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/stat.h>

#include "base/file_lock.h"
#include "base/text_line.h"
#include "base/units.h"
#include "format/packer.h"
#include "record/console.h"

enum {
	NAME_NUMBER_MAX = 1000000
};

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
	/* It may be redirected to a file. If several recorders share that, one lock is enough. */
	UNUSED int result = file_lock(file->fd, FILE_LOCK_EXCLUSIVE);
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
	AUTO_CLOSE int fd = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0)
		return error_negative(errno);
	/* Until the file is locked, another recorder may take it for a leftover and replace it. */
	if (file_lock(fd, FILE_LOCK_EXCLUSIVE) || !file_has_name(fd, folder, name))
		return -EBUSY;
	(void)fchmod(fd, 0600);
	give_to_sudo_caller(fd);
	return take_fd(&fd);
}

size_t output_file_stem_size(const char *path)
{
	size_t size = strlen(path);
	return text_line_ends_with(cursor_over(path, size), OUTPUT_FILE_SUFFIX)
		       ? size - strlen(OUTPUT_FILE_SUFFIX)
		       : size;
}

static int create(struct output_file *file, struct error *error)
{
	int fd = output_file_create_at(AT_FDCWD, file->path);
	if (fd < 0)
		return error_set(error, -fd, "cannot create %s: %s; name another file with -o",
				 file->path, strerror(-fd));
	file->fd = fd;
	file->created = true;
	return 0;
}

static int create_numbered(struct output_file *file, struct error *error)
{
	/* Whatever has been moved stays so, since the name now belongs to the other recorder. */
	older_files_deinit(&file->older);
	AUTO_FREE char *wanted = TAKE(file->path);
	size_t stem = output_file_stem_size(wanted);
	int result = -EEXIST;
	for (int number = 2; result == -EEXIST && number <= NAME_NUMBER_MAX; number++) {
		char *path;
		if (asprintf(&path, "%.*s.%d%s", (int)stem, wanted, number, wanted + stem) < 0)
			return error_no_memory(error);
		free(file->path);
		file->path = path;
		result = create(file, error);
	}
	TRY(result);
	error->message[0] = '\0';
	console_say("another recorder is still using the name %s, so this recording goes to %s",
		    wanted, file->path);
	return 0;
}

static int take_name(struct output_file *file, struct error *error)
{
	int result = older_files_make_room(&file->older, file->path, error);
	if (!result)
		result = create(file, error);
	if (result == -EBUSY || result == -EEXIST)
		return create_numbered(file, error);
	if (result)
		older_files_put_back(&file->older);
	return result;
}

int output_file_open(struct output_file *file, const char *path, struct error *error)
{
	*file = (struct output_file){.path = strdup(path), .fd = -1};
	if (!file->path)
		return error_no_memory(error);
	if (output_is_stdout(path))
		return open_stdout(file, error);
	struct stat status;
	if (lstat(path, &status) || S_ISREG(status.st_mode))
		return take_name(file, error);
	if (S_ISCHR(status.st_mode) || S_ISFIFO(status.st_mode))
		return open_in_place(file, error);
	if (S_ISLNK(status.st_mode))
		return error_set(
			error, ELOOP,
			"%s is a symbolic link, which is never followed; name the file itself, or use -o -",
			path);
	return error_set(error, EINVAL, "%s is %s; name a file with -o", path,
			 S_ISDIR(status.st_mode) ? "a directory" : "not a regular file");
}

int output_file_locate(struct output_file *file, struct error *error)
{
	struct stat status;
	if (!file->created || file_has_name(file->fd, AT_FDCWD, file->path))
		return 0;
	char link[32], path[PATH_MAX] = "";
	(void)snprintf(link, sizeof(link), "/proc/self/fd/%d", file->fd);
	if (!fstat(file->fd, &status) && !status.st_nlink)
		return error_set(
			error, ENOENT,
			"%s was deleted while it was being written, so the recording is lost; name a safer place with -o",
			file->path);
	if (readlink(link, path, sizeof(path) - 1) < 0 ||
	    !file_has_name(file->fd, AT_FDCWD, path)) {
		console_say("%s was moved while it was being written", file->path);
		return 0;
	}
	char *copy = strdup(path);
	if (!copy)
		return error_no_memory(error);
	console_say("%s was moved while it was being written, and is now %s", file->path, path);
	older_files_deinit(&file->older);
	free(file->path);
	file->path = copy;
	return 0;
}

/* Whether the file is to be removed if the run fails now. */
static bool is_provisional(const struct output_file *file)
{
	return file->created && !file->finished && !file->contents.worth_keeping;
}

void output_file_deinit(struct output_file *file)
{
	if (is_provisional(file) && file_has_name(file->fd, AT_FDCWD, file->path) &&
	    !older_files_put_back(&file->older))
		unlink(file->path);
	if (file->fd >= 0) {
		file_unlock(file->fd);
		close(file->fd);
	}
	contents_deinit(&file->contents);
	older_files_deinit(&file->older);
	free(file->path);
	*file = (struct output_file){.fd = -1};
}

static const char *what_is_left(const struct output_file *file)
{
	if (is_provisional(file))
		return file->older.moved_file ? "; the earlier recording keeps that name" : "";
	return file->has_chunks ? "; what was written before can be read" : "";
}

static int write_failed(const struct output_file *file, int number, struct error *error)
{
	return error_set(error, number, "cannot write %s: %s%s",
			 output_is_stdout(file->path) ? "to standard output" : file->path,
			 strerror(number), what_is_left(file));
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

/* Once the file is worth keeping, the oldest recording under its name can go. */
static void judge(struct output_file *file, const struct output_chunk *chunk, bool is_first)
{
	CLEANUP(buffer_deinit) struct buffer header = {0};
	if (is_first) {
		format_add_header(&header);
		contents_add(&file->contents, header.bytes, header.size);
	}
	contents_add(&file->contents, chunk->bytes, chunk->size);
	if (file->contents.worth_keeping)
		older_files_remove_spare(&file->older);
}

static int write_chunk(void *context, const struct output_chunk *chunk, struct error *error)
{
	struct output_file *file = context;
	bool is_first = !file->has_chunks;
	int result = output_file_append(file->fd, &file->has_chunks, chunk);
	if (result)
		return write_failed(file, -result, error);
	if (is_provisional(file))
		judge(file, chunk, is_first);
	file->finished = chunk->place.ending == OUTPUT_ENDS_RECORDING;
	return 0;
}

/*
 * Network file systems may report a failed write only when a descriptor is closed. Closing a copy
 * does that, and keeps the lock.
 */
static int check_writes(void *context, struct error *error)
{
	struct output_file *file = context;
	int copy = fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
	return copy >= 0 && close(copy) ? write_failed(file, errno, error) : 0;
}

struct output_stage output_file_stage(struct output_file *file)
{
	return (struct output_stage){.take = write_chunk, .finish = check_writes, .context = file};
}
