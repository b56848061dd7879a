#include "lib/recording/reread.h"

#include <fcntl.h>
#include <sys/resource.h>

#include "base/budget.h"
#include "base/file.h"
#include "base/hash.h"
#include "format/reader.h"

bool reread_is_possible(const char *path)
{
	uint8_t magic[FORMAT_MAGIC_SIZE];
	AUTO_CLOSE int fd = strcmp(path, "-") ? file_open_regular(path) : -1;
	return fd >= 0 && file_read_fully(fd, magic, sizeof(magic)) == sizeof(magic) &&
	       format_recognize(magic, sizeof(magic));
}

/*
 * A rotation may have more files than there are descriptors, and the symbolizer needs some too. The
 * first files are the ones to hold, since a recorder deletes its oldest.
 */
void reread_hold(struct reread *file, int fd)
{
	struct rlimit descriptors;
	AUTO_CLOSE int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0 && (rlim_t)copy < descriptors.rlim_cur / 4)
		file->fd = take_fd(&copy);
}

int reread_add_block(struct reread *file, struct cursor block)
{
	return vector_append(&file->blocks,
			     (struct reread_block){block.left, hash_bytes(block.at, block.left)});
}

static int refuse_changed(const struct reread *file, struct error *error)
{
	return error_set(
		error, ESTALE,
		"%s changed while it was being read; copy it to another name, and read the copy",
		file->path);
}

static int refuse_unreadable(const struct reread *file, int number, struct error *error)
{
	return error_set(error, number, "cannot read %s again: %s", file->path, strerror(number));
}

int reread_run(const struct reread *file, const struct progress *progress,
	       const struct event_sink *sink, struct error *error)
{
	AUTO_CLOSE int reopened = file->fd < 0 ? file_open_regular(file->path) : -1;
	int fd = file->fd < 0 ? reopened : file->fd;
	if (reopened == -ENOENT)
		return refuse_changed(file, error);
	if (fd < 0 || lseek(fd, 0, SEEK_SET) < 0)
		return refuse_unreadable(file, fd < 0 ? -fd : errno, error);
	CLEANUP(buffer_deinit) struct buffer scratch = {0};
	CLEANUP(format_reader_destroyp) struct format_reader *reader = format_reader_create(sink);
	if (!reader)
		return -ENOMEM;
	/* The first reading has held these same bytes to the budgets. */
	format_reader_set_stored(reader, BUDGET_UNLIMITED);
	uint64_t done = 0;
	vector_for_each(block, &file->blocks) {
		progress_update(progress, done);
		done += block->size;
		uint8_t *bytes = buffer_room(&scratch, block->size);
		if (!bytes)
			return -ENOMEM;
		ssize_t size = file_read_fully(fd, bytes, block->size);
		if (size < 0)
			return refuse_unreadable(file, (int)-size, error);
		if (hash_bytes(bytes, (size_t)size) != block->hash)
			return refuse_changed(file, error);
		TRY(format_reader_feed(reader, bytes, block->size, error));
	}
	return format_reader_finish(reader, &(struct format_outcome){0}, error);
}

void reread_deinit(struct reread *file)
{
	cleanup_close(&file->fd);
	vector_deinit(&file->blocks);
}
