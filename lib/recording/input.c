#include "lib/recording/input.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include "base/budget.h"
#include "base/file.h"
#include "base/shell.h"
#include "import/import.h"
#include "lib/recording/limits.h"

enum {
	FOLLOW_BLOCK_SIZE = 64 * 1024,
	FOLLOW_PAUSE_MS = 50, /* between looks at a file that has stopped growing */
};

/* The arguments of input_read(). */
struct reading {
	struct recording_input *input;
	const struct recording *recording;
	struct reread *file;
	const struct event_sink *sink;
};

static int read_recording(struct byte_stream *stream, struct reread *file,
			  const struct event_sink *sink, struct format_outcome *outcome,
			  struct error *error)
{
	CLEANUP(format_reader_destroyp) struct format_reader *reader = format_reader_create(sink);
	if (!reader)
		return error_no_memory(error);
	while (stream->window.left) {
		if (file)
			TRY(reread_add_block(file, stream->window));
		format_reader_set_stored(reader, byte_stream_stored(stream));
		TRY(format_reader_feed(reader, stream->window.at, stream->window.left, error));
		byte_stream_consume(stream, stream->window.left);
		TRY(byte_stream_fill(stream, 1, error));
	}
	return format_reader_finish(reader, outcome, error);
}

static int read_foreign(struct byte_stream *stream, const struct naming *naming,
			const struct event_sink *sink, struct recording_input *input,
			struct error *error)
{
	struct import_options options = {.symfs = naming->symfs,
					 .debug_dirs = naming->debug_dirs.items,
					 .debug_dir_count = naming->debug_dirs.count,
					 .addresses = naming->addresses,
					 .lines = naming->lines};
	struct import_outcome outcome = {0};
	int result = import_read(stream, &options, sink, &outcome, error);
	if (result == -ENOEXEC)
		return error_set(
			error, EINVAL,
			"it is not a flamerec recording, perf.data, perf script text or folded stacks, nor "
			"from pprof, bpftrace, bcc or DTrace; make a recording with: flamerec record -- CMD");
	input->outcome.cut = outcome.cut;
	input->unread = outcome.unread;
	input->imported = true;
	return result;
}

static int read_descriptor(const struct reading *reading, int fd, const char *folder,
			   struct error *error)
{
	struct recording_input *input = reading->input;
	if (isatty(fd))
		return error_set(error, EINVAL,
				 "it is a terminal; name a recording, or pipe one in");
	CLEANUP(byte_stream_deinit) struct byte_stream stream = byte_stream_from_fd(fd);
	stream.unlimited = reading->recording->options.no_limits;
	TRY(byte_stream_decompress(&stream, error));
	stream.folder = folder;
	TRY(byte_stream_fill(&stream, FORMAT_MAGIC_SIZE, error));
	if (!stream.window.left)
		return error_set(
			error, ENODATA, "%s; make a recording with: flamerec record -- CMD",
			stream.cut ? "its compression is damaged or cut short" : "it is empty");
	struct limits_gate gate = {.stream = &stream,
				   .next = reading->sink,
				   .progress = &reading->recording->progress};
	const struct event_sink limited = {limits_take, &gate, limits_take_chain};
	if (format_recognize(stream.window.at, stream.window.left))
		TRY(read_recording(&stream, reading->file, &limited, &input->outcome, error));
	else
		TRY(read_foreign(&stream, reading->recording->options.naming, &limited, input,
				 error));
	input->stored = byte_stream_position(&stream);
	input->outcome.cut |= stream.cut;
	return 0;
}

static int open_path(const struct recording_input *input)
{
	return strcmp(input->path, "-") ? open(input->path, O_RDONLY | O_CLOEXEC | O_NOCTTY)
					: dup(STDIN_FILENO);
}

static int name_in_error(const struct recording_input *input, int result, struct error *error)
{
	if (result == -ENOMEM)
		return error_no_memory(error);
	if (result < 0)
		error_prefix(error, "%s", input->name);
	return result;
}

/* The only folder that is an input is that of `perf record --threads`. */
static int read_folder(const struct reading *reading, struct error *error)
{
	const char *folder = reading->input->path;
	CLEANUP(buffer_deinit) struct buffer path = {0};
	buffer_printf(&path, "%s/data", folder);
	const char *text = buffer_text(&path);
	TRY(buffer_status(&path));
	AUTO_CLOSE int fd = file_open_regular(text);
	if (fd == -ENOENT || fd == -EINVAL)
		return error_set(
			error, EISDIR,
			"it is a directory, and not one that perf wrote; name the files in it");
	if (fd < 0)
		return error_set(error, -fd, "cannot open its file data: %s", strerror(-fd));
	return read_descriptor(reading, fd, folder, error);
}

static int explain_missing(const char *path, struct error *error)
{
	CLEANUP(buffer_deinit) struct buffer word = {0};
	shell_add_word(&word, path);
	const char *quoted = buffer_text(&word);
	if (word.failed)
		return error_no_memory(error);
	return error_set(
		error, ENOENT,
		"cannot open %s: there is no such file; make a recording with: flamerec record -o %s -- CMD",
		path, quoted);
}

int input_read(struct recording_input *input, const struct recording *recording,
	       struct reread *file, const struct event_sink *sink, struct error *error)
{
	AUTO_CLOSE int fd = open_path(input);
	if (fd < 0 && errno == ENOENT)
		return explain_missing(input->path, error);
	if (fd < 0)
		return error_from_errno(error, "cannot open %s", input->name);
	if (file)
		reread_hold(file, fd);
	struct stat status;
	bool is_folder =
		strcmp(input->path, "-") != 0 && fstat(fd, &status) == 0 && S_ISDIR(status.st_mode);
	const struct reading reading = {input, recording, file, sink};
	int result = is_folder ? read_folder(&reading, error)
			       : read_descriptor(&reading, fd, NULL, error);
	return name_in_error(input, result, error);
}

/* A recorder that is started again puts a new file under the old name. */
static bool is_replaced(const struct recording_input *input, const struct stat *followed)
{
	struct stat now;
	return strcmp(input->path, "-") != 0 && stat(input->path, &now) == 0 &&
	       (now.st_ino != followed->st_ino || now.st_dev != followed->st_dev);
}

/* Follows the file that has the name now. Sets `replaced` if another takes its place. */
static int follow_file(struct recording_input *input, const struct recording_options *options,
		       const struct event_sink *sink, bool *replaced, struct error *error)
{
	struct stat file;
	AUTO_CLOSE int fd = open_path(input);
	if (fd < 0 || fstat(fd, &file))
		return error_from_errno(error, "cannot open %s", input->name);
	if (isatty(fd))
		return error_set(error, EINVAL,
				 "%s is a terminal; name a recording, or pipe one in", input->name);
	CLEANUP(format_reader_destroyp) struct format_reader *reader = format_reader_create(sink);
	AUTO_FREE uint8_t *block = malloc(FOLLOW_BLOCK_SIZE);
	if (!reader || !block)
		return -ENOMEM;
	format_reader_set_stored(reader, options->no_limits ? BUDGET_UNLIMITED : 0);
	for (bool is_file = S_ISREG(file.st_mode); !*replaced;) {
		ssize_t size = read(fd, block, FOLLOW_BLOCK_SIZE);
		if (size < 0 && errno != EINTR && errno != EAGAIN)
			return error_from_errno(error, "cannot read %s", input->name);
		if (size > 0)
			TRY(name_in_error(input,
					  format_reader_feed(reader, block, (size_t)size, error),
					  error));
		/* After a full block from a file, there is probably more to read at once. */
		if (!is_file || size != FOLLOW_BLOCK_SIZE)
			TRY(options->follower->caught_up(options->follower->context, error));
		if (size == 0 && (!is_file || input->ended))
			return name_in_error(
				input, format_reader_finish(reader, &input->outcome, error), error);
		*replaced = size == 0 && is_replaced(input, &file);
		if (size <= 0 && !*replaced)
			(void)poll(NULL, 0, FOLLOW_PAUSE_MS);
	}
	return 0;
}

int input_follow(struct recording_input *input, const struct recording_options *options,
		 const struct event_sink *sink, struct error *error)
{
	for (bool replaced = true; replaced;) {
		replaced = false;
		TRY(follow_file(input, options, sink, &replaced, error));
	}
	return 0;
}
