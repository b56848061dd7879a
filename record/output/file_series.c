#include "record/output/file_series.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file_lock.h"

enum {
	NAME_ATTEMPTS_MAX = 1000
};

int file_series_init(struct file_series *series, const char *pattern, uint64_t keep,
		     struct error *error)
{
	const char *slash = strrchr(pattern, '/');
	*series = (struct file_series){
		.stem = strndup(pattern, output_file_stem_size(pattern)),
		.folder_size = slash ? (size_t)(slash + 1 - pattern) : 0,
		.folder = -1,
		.keep = keep,
		.fd = -1,
	};
	AUTO_FREE char *folder = slash ? strndup(pattern, series->folder_size) : strdup(".");
	if (!series->stem || !folder)
		return error_no_memory(error);
	series->folder = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (series->folder < 0)
		return error_set(error, errno, "cannot open %s: %s; name another place with -o",
				 folder, strerror(errno));
	return 0;
}

void file_series_deinit(struct file_series *series)
{
	if (!series->stem)
		return;
	if (!series->has_chunks)
		file_series_discard(series);
	cleanup_close(&series->fd);
	cleanup_close(&series->folder);
	vector_deinit(&series->stamps);
	free(series->name);
	free(series->part);
	free(TAKE(series->stem));
}

static char *path_for(const struct file_series *series, uint64_t stamp, const char *ending)
{
	char date[32], *path;
	struct tm fields = {0};
	gmtime_r(&(time_t){(time_t)(stamp / 1000)}, &fields);
	(void)strftime(date, sizeof(date), "%Y%m%dT%H%M%S", &fields);
	int size = asprintf(&path, "%s-%s.%03uZ" FILE_SERIES_SUFFIX "%s", series->stem, date,
			    (unsigned)(stamp % 1000), ending);
	return size < 0 ? NULL : path;
}

static const char *in_folder(const struct file_series *series, const char *path)
{
	return path + series->folder_size;
}

static int create_stamped(struct file_series *series)
{
	free(series->name);
	free(series->part);
	series->name = path_for(series, series->stamp, "");
	series->part = path_for(series, series->stamp, ".part");
	if (!series->name || !series->part)
		return -ENOMEM;
	int fd = output_file_create_at(series->folder, in_folder(series, series->part));
	TRY(fd);
	series->fd = fd;
	series->has_chunks = false;
	/* Only now can no other recorder be about to give the final name to a part of its own. */
	struct stat status;
	if (fstatat(series->folder, in_folder(series, series->name), &status, AT_SYMLINK_NOFOLLOW))
		return 0;
	file_series_discard(series);
	return -EEXIST;
}

static int write_failed(const struct file_series *series, int number, struct error *error)
{
	return error_set(error, number, "cannot write %s: %s", series->part, strerror(number));
}

int file_series_begin(struct file_series *series, uint64_t time, struct error *error)
{
	uint64_t stamp = (clock_read(CLOCK_REALTIME) + time - clock_now()) / NS_PER_MS;
	int result = -EEXIST;
	for (int i = 0; result == -EEXIST && i < NAME_ATTEMPTS_MAX; i++) {
		/* The names stay in order even if the wall clock is set back. */
		series->stamp = MAX(stamp, series->stamp + 1);
		result = create_stamped(series);
	}
	if (result == -ENOMEM)
		return error_no_memory(error);
	if (result)
		return error_set(error, -result, "cannot create %s: %s", series->part,
				 strerror(-result));
	return 0;
}

int file_series_write(struct file_series *series, const struct output_chunk *chunk,
		      struct error *error)
{
	int result = output_file_append(series->fd, &series->has_chunks, chunk);
	return result ? write_failed(series, -result, error) : 0;
}

static int remove_surplus(struct file_series *series)
{
	TRY(vector_append(&series->stamps, series->stamp));
	if (series->stamps.count <= series->keep)
		return 0;
	AUTO_FREE char *oldest = path_for(series, series->stamps.items[0], "");
	if (!oldest)
		return -ENOMEM;
	/* An uploader may have taken it already. */
	AUTO_CLOSE int lock = -1;
	if (!file_lock_name(series->folder, in_folder(series, oldest), FILE_LOCK_SHARED, &lock))
		(void)unlinkat(series->folder, in_folder(series, oldest), 0);
	memmove(series->stamps.items, series->stamps.items + 1,
		--series->stamps.count * sizeof(*series->stamps.items));
	return 0;
}

static int give_name(struct file_series *series, struct error *error)
{
	if (fdatasync(series->fd) && errno != EINVAL)
		return write_failed(series, errno, error);
	int result = file_rename_if_free(series->folder, in_folder(series, series->part),
					 in_folder(series, series->name));
	if (result)
		return error_set(error, -result, "cannot rename %s: %s", series->part,
				 strerror(-result));
	series->finished++;
	return series->keep && remove_surplus(series) ? error_no_memory(error) : 0;
}

int file_series_finish(struct file_series *series, struct error *error)
{
	TRY(give_name(series, error));
	close(take_fd(&series->fd));
	return 0;
}

void file_series_discard(struct file_series *series)
{
	if (series->fd < 0)
		return;
	(void)unlinkat(series->folder, in_folder(series, series->part), 0);
	close(take_fd(&series->fd));
}

static int take_chunk(void *context, const struct output_chunk *chunk, struct error *error)
{
	struct file_series *series = context;
	if (series->fd < 0)
		TRY(file_series_begin(series, chunk->place.since, error));
	TRY(file_series_write(series, chunk, error));
	if (chunk->place.ending == OUTPUT_ENDS_RECORDING)
		return give_name(series, error);
	return chunk->place.ending == OUTPUT_ENDS_FILE ? file_series_finish(series, error) : 0;
}

struct output_stage file_series_stage(struct file_series *series)
{
	return (struct output_stage){.take = take_chunk, .context = series};
}
