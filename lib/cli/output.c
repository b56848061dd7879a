#include "cli/output.h"

#include <fcntl.h>
#include <libgen.h>
#include <sys/stat.h>

#include "base/file_lock.h"

enum {
	NAME_ATTEMPTS = 100,
};

/* The path "-" stands for the file that is open as `fd`. */
static bool is_same_file(const char *path, int fd, const struct stat *output)
{
	struct stat file;
	int failed = strcmp(path, "-") == 0 ? fstat(fd, &file) : stat(path, &file);
	return !failed && file.st_dev == output->st_dev && file.st_ino == output->st_ino;
}

/* An input may be a folder of `perf record --threads`, with the files data, data.0 and so on. */
static bool is_in_input(const char *path, const struct stat *output)
{
	AUTO_CLOSE int folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	char name[32] = "data";
	struct stat file;
	for (unsigned next = 0; folder >= 0 && fstatat(folder, name, &file, 0) == 0; next++) {
		if (file.st_dev == output->st_dev && file.st_ino == output->st_ino)
			return true;
		(void)snprintf(name, sizeof(name), "data.%u", next);
	}
	return is_same_file(path, STDIN_FILENO, output);
}

static int refuse_input(const struct profile_options *options, const struct stat *output,
			const char *name, struct error *error)
{
	const char *base = options->comparison.base;
	bool is_input = base && is_in_input(base, output);
	vector_for_each(path, &options->inputs)
		is_input |= is_in_input(*path, output);
	if (!is_input || !S_ISREG(output->st_mode))
		return 0;
	return error_set(error, EEXIST,
			 "%s is also an input, and will not be overwritten; give -o another name",
			 name);
}

/* Calls `create` with temporary names in the output's folder, until one is not taken. */
static int claim_temporary(struct profile_output *output, int (*create)(const char *, int),
			   int argument)
{
	AUTO_FREE char *copy = strdup(output->path);
	const char *folder = copy ? dirname(copy) : NULL;
	for (int attempt = 0; folder && attempt < NAME_ATTEMPTS; attempt++) {
		char *name;
		if (asprintf(&name, "%s/.flamerec-%d-%d", folder, getpid(), attempt) < 0)
			break;
		int result = create(name, argument);
		if (result >= 0) {
			output->temporary = name;
			return result;
		}
		free(name);
		if (errno != EEXIST)
			break;
	}
	return -1;
}

static int create_named(const char *name, int mode)
{
	return open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, (mode_t)mode);
}

static int link_unnamed(const char *name, int fd)
{
	char self[32];
	(void)snprintf(self, sizeof(self), "/proc/self/fd/%d", fd);
	return linkat(AT_FDCWD, self, AT_FDCWD, name, AT_SYMLINK_FOLLOW);
}

/*
 * Creates the file without a name (O_TMPFILE), so that nothing is left behind if we are killed. Not
 * every file system can do that; there it gets a temporary name.
 */
static int create_hidden(struct profile_output *output, mode_t mode)
{
	AUTO_FREE char *copy = strdup(output->path);
	if (copy && access("/proc/self/fd", X_OK) == 0) {
		int fd = open(dirname(copy), O_WRONLY | O_TMPFILE | O_CLOEXEC, mode);
		if (fd >= 0)
			return fd;
	}
	return claim_temporary(output, create_named, (int)mode);
}

static int open_file(struct profile_output *output, const struct stat *old, mode_t mode)
{
	if (old && !S_ISREG(old->st_mode))
		return open(output->name, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	if (old && access(output->name, W_OK) < 0)
		return -1;
	/* If the name is a symbolic link, its target is replaced, as a shell's > would do. */
	output->path = old ? realpath(output->name, NULL) : strdup(output->name);
	if (!output->path)
		return -1;
	return create_hidden(output, old ? old->st_mode & mode : mode);
}

/* Gives 0, -ENOENT or -EBUSY. While `*lock` is open, no recorder can take the name. */
static int lock_old_file(const struct profile_output *output, int *lock, struct error *error)
{
	int result = file_lock_name(AT_FDCWD, output->path, FILE_LOCK_SHARED, lock);
	if (result != -EBUSY)
		return result;
	return error_set(
		error, EBUSY,
		"%s is a recording that is still being written, and will not be overwritten; give -o another name",
		output->name);
}

static int give_name(const struct profile_output *output, struct error *error)
{
	int result = file_rename_if_free(AT_FDCWD, output->temporary, output->path);
	AUTO_CLOSE int lock = -1;
	if (result == -EEXIST) {
		if (lock_old_file(output, &lock, error) == -EBUSY)
			return -EBUSY;
		result = rename(output->temporary, output->path) ? error_negative(errno) : 0;
	}
	return result ? error_set(error, -result, "cannot create %s: %s", output->name,
				  strerror(-result))
		      : 0;
}

int profile_output_open(struct profile_output *output, const struct profile_options *options,
			struct error *error)
{
	bool named = options->output && strcmp(options->output, "-") != 0;
	struct stat old;
	bool exists = (named ? stat(options->output, &old) : fstat(STDOUT_FILENO, &old)) == 0;
	output->name = named ? options->output : "standard output";
	if (exists)
		TRY(refuse_input(options, &old, output->name, error));
	if (!named || (exists && is_same_file("-", STDOUT_FILENO, &old))) {
		output->file = stdout;
		return 0;
	}
	AUTO_CLOSE int fd =
		open_file(output, exists ? &old : NULL, output->owner_only ? 0600 : 0666);
	output->file = fd < 0 ? NULL : fdopen(fd, "w");
	if (!output->file)
		return error_from_errno(error, "cannot write %s", output->name);
	take_fd(&fd);
	/* The commit checks this too, but by then the work has been done. */
	AUTO_CLOSE int lock = -1;
	return output->path && lock_old_file(output, &lock, error) == -EBUSY ? -EBUSY : 0;
}

int profile_output_commit(struct profile_output *output, struct error *error)
{
	/* If the write that failed left nothing to flush, errno still has its reason. */
	if (fflush(output->file) != 0 || ferror(output->file))
		return error_from_errno(error, "cannot write %s", output->name);
	if (output->path && !output->temporary &&
	    claim_temporary(output, link_unnamed, fileno(output->file)) < 0)
		return error_from_errno(error, "cannot create %s", output->name);
	FILE *file = TAKE(output->file);
	if (file != stdout && fclose(file) != 0)
		return error_from_errno(error, "cannot write %s", output->name);
	if (output->path)
		TRY(give_name(output, error));
	free(TAKE(output->temporary));
	return 0;
}

void profile_output_deinit(struct profile_output *output)
{
	if (output->file && output->file != stdout)
		(void)fclose(output->file);
	if (output->temporary)
		unlink(output->temporary);
	free(output->temporary);
	free(output->path);
	*output = (struct profile_output){0};
}
