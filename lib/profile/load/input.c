#include "profile/input.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/file.h"
#include "import/import.h"
#include "lib/profile/load/limits.h"

static int read_recording(struct byte_stream *stream, const struct event_sink *sink,
			  struct format_outcome *outcome, struct error *error)
{
	CLEANUP(format_reader_destroyp) struct format_reader *reader = format_reader_create(sink);
	if (!reader)
		return error_no_memory(error);
	while (stream->window.left) {
		format_reader_set_stored(reader, byte_stream_stored(stream));
		TRY(format_reader_feed(reader, stream->window.at, stream->window.left, error));
		byte_stream_consume(stream, stream->window.left);
		TRY(byte_stream_fill(stream, 1, error));
	}
	return format_reader_finish(reader, outcome, error);
}

static int read_foreign(struct byte_stream *stream, const struct profile_naming *naming,
			const struct event_sink *sink, struct profile_input *input,
			struct error *error)
{
	struct import_options options = {.symfs = naming->symfs,
					 .debug_dirs = naming->debug_dirs.items,
					 .debug_dir_count = naming->debug_dirs.count,
					 .addresses = naming->addresses};
	struct import_outcome outcome = {0};
	int result = import_read(stream, &options, sink, &outcome, error);
	if (result == -ENOEXEC)
		return error_set(
			error, EINVAL,
			"it is not a flamerec recording, perf.data, perf script text or folded stacks; "
			"make a recording with: flamerec record -- CMD");
	input->outcome.cut = outcome.cut;
	input->unread = outcome.unread;
	input->imported = true;
	return result;
}

static int read_descriptor(int fd, const struct profile_naming *naming,
			   const struct event_sink *sink, struct profile_input *input,
			   struct error *error)
{
	if (isatty(fd))
		return error_set(error, EINVAL,
				 "it is a terminal; name a recording, or pipe one in");
	CLEANUP(byte_stream_deinit) struct byte_stream stream = byte_stream_from_fd(fd);
	TRY(byte_stream_decompress(&stream, error));
	TRY(byte_stream_fill(&stream, FORMAT_MAGIC_SIZE, error));
	if (!stream.window.left)
		return error_set(
			error, ENODATA, "%s; make a recording with: flamerec record -- CMD",
			stream.cut ? "its compression is damaged or cut short" : "it is empty");
	struct limits_gate gate = {.stream = &stream, .next = sink};
	const struct event_sink limited = limits_sink(&gate);
	if (format_recognize(stream.window.at, stream.window.left))
		TRY(read_recording(&stream, &limited, &input->outcome, error));
	else
		TRY(read_foreign(&stream, naming, &limited, input, error));
	input->stored = byte_stream_stored(&stream);
	input->outcome.cut |= stream.cut;
	return 0;
}

const char *profile_input_name(const char *path)
{
	return strcmp(path, "-") == 0 ? "standard input" : path;
}

int profile_input_read(const char *path, const struct profile_naming *naming,
		       const struct event_sink *sink, struct profile_input *input,
		       struct error *error)
{
	bool is_stdin = strcmp(path, "-") == 0;
	AUTO_CLOSE int fd = is_stdin ? -1 : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	if (!is_stdin && fd < 0 && errno == ENOENT)
		return error_set(error, ENOENT,
				 "cannot open %s: there is no such file; make a recording with: "
				 "flamerec record -o %s -- CMD",
				 path, path);
	if (!is_stdin && fd < 0)
		return error_from_errno(error, "cannot open %s", path);

	int result = read_descriptor(is_stdin ? STDIN_FILENO : fd, naming, sink, input, error);
	if (result == -ENOMEM)
		result = error_no_memory(error);
	if (result < 0)
		error_prefix(error, "%s", profile_input_name(path));
	return result;
}

uint64_t profile_input_expect_memory(const struct profile_options *options)
{
	enum {
		BYTES_FOR_EACH_STORED = 80
	};
	uint64_t stored = 0;
	vector_for_each(path, &options->inputs) {
		AUTO_CLOSE int fd = strcmp(*path, "-") == 0 ? -1 : file_open_regular(*path);
		char magic[FORMAT_MAGIC_SIZE];
		struct stat status;
		if (fd >= 0 && pread(fd, magic, sizeof(magic), 0) == sizeof(magic) &&
		    format_recognize(magic, sizeof(magic)) && !fstat(fd, &status))
			stored += (uint64_t)MIN(status.st_size, INT32_MAX);
	}
	return stored * BYTES_FOR_EACH_STORED;
}
