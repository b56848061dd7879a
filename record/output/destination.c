#include "record/output/destination.h"

#include <sys/stat.h>

#include "base/clock.h"
#include "record/console.h"

enum {
	PAST_BYTES_MAX = 256 << 20
};

static bool can_name_a_file(const char *path)
{
	struct stat status;
	return !output_is_stdout(path) && (stat(path, &status) || S_ISREG(status.st_mode));
}

static int open_rotation(struct destination *destination, struct error *error)
{
	const struct options *options = destination->options;
	if (!can_name_a_file(options->output))
		return error_set(
			error, EINVAL,
			"--rotate makes files that are named after -o; give it a name such as DIR/app.frec");
	TRY(file_series_init(&destination->series, options->output, options->keep, error));
	return file_series_begin(&destination->series, clock_now() + options->delay, error);
}

int destination_open(struct destination *destination, const struct options *options,
		     struct error *error)
{
	*destination = (struct destination){
		.options = options,
		.file.fd = -1,
		.past = {.span = options->last, .size_max = PAST_BYTES_MAX},
	};
	if (options_rotate(options))
		return open_rotation(destination, error);
	TRY(output_file_open(&destination->file, options->output, error));
	if (!options->last)
		return 0;
	const char *pattern =
		can_name_a_file(options->output) ? options->output : OPTIONS_DEFAULT_OUTPUT;
	return file_series_init(&destination->series, pattern, options->keep, error);
}

void destination_deinit(struct destination *destination)
{
	if (!destination->options)
		return;
	recent_past_deinit(&destination->past);
	file_series_deinit(&destination->series);
	output_file_deinit(&destination->file);
}

static int write_dump(struct destination *destination, const struct output_chunk *end,
		      struct error *error)
{
	struct file_series *series = &destination->series;
	TRY(file_series_begin(series, end->place.until, error));
	for (const struct kept_chunk *kept = destination->past.first; kept; kept = kept->next)
		TRY(file_series_write(series, &kept->chunk, error));
	TRY(file_series_write(series, end, error));
	return file_series_finish(series, error);
}

/* A dump that fails does not end the recording: there may be room for the next. */
static void dump(struct destination *destination, const struct output_chunk *end)
{
	struct error error;
	if (write_dump(destination, end, &error)) {
		file_series_discard(&destination->series);
		console_say("%s; there is no dump, but recording goes on", error.message);
	} else if (!destination->options->quiet) {
		console_say("wrote %s (the last %s)", destination->series.name,
			    units_duration(recent_past_duration(&destination->past)).text);
	}
}

static int keep_chunk(void *context, const struct output_chunk *chunk, struct error *error)
{
	struct destination *destination = context;
	bool told = destination->past.overflowed;
	if (recent_past_add(&destination->past, chunk))
		return error_no_memory(error);
	if (destination->past.overflowed && !told)
		console_say(
			"--last: only %s fits in %s of memory, so no more is kept; lower -F, or use --rotate with --keep",
			units_duration(recent_past_duration(&destination->past)).text,
			units_size(PAST_BYTES_MAX).text);
	if (chunk->place.ending == OUTPUT_ENDS_FILE)
		dump(destination, chunk);
	return 0;
}

static int write_past(void *context, struct error *error)
{
	struct destination *destination = context;
	struct output_stage file = output_file_stage(&destination->file);
	for (const struct kept_chunk *kept = destination->past.first; kept; kept = kept->next) {
		TRY(file.take(file.context, &kept->chunk, error));
		destination->flushed += kept->chunk.size;
	}
	return file.finish(file.context, error);
}

struct output_stage destination_stage(struct destination *destination)
{
	if (options_rotate(destination->options))
		return file_series_stage(&destination->series);
	if (destination->options->last)
		return (struct output_stage){keep_chunk, write_past, destination};
	return output_file_stage(&destination->file);
}

static int last_fd(const struct destination *destination)
{
	return options_rotate(destination->options) ? destination->series.fd : destination->file.fd;
}

static int append_chunk(void *context, const struct output_chunk *chunk, struct error *error)
{
	int fd = last_fd(context);
	off_t size = lseek(fd, 0, SEEK_CUR);
	int result = output_file_append(fd, &(bool){true}, chunk);
	if (!result)
		return 0;
	/* Part of a chunk would make a finished recording look damaged. */
	UNUSED int ignored = ftruncate(fd, size);
	return error_set(error, -result, "%s", strerror(-result));
}

struct output_stage destination_appendix(struct destination *destination)
{
	return (struct output_stage){.take = append_chunk, .context = destination};
}

bool destination_is_stream(const struct destination *destination)
{
	struct stat status;
	return fstat(last_fd(destination), &status) || !S_ISREG(status.st_mode);
}
