#include "profile/input.h"

#include <fcntl.h>

#include "base/file.h"

enum {
	BLOCK_SIZE = 128 * 1024
};

/* An open input, and its latest block. An empty block is the end. */
struct input {
	int fd;
	uint8_t *block;
	size_t size;
};

struct input_kind {
	/* Sees the first block. */
	bool (*recognize)(const void *bytes, size_t size);
	int (*read)(struct input *input, const struct event_sink *sink,
		    struct format_outcome *outcome, struct error *error);
};

static int next_block(struct input *input, struct error *error)
{
	ssize_t size = file_read_fully(input->fd, input->block, BLOCK_SIZE);
	if (size < 0)
		return error_set(error, (int)-size, "cannot read it: %s", strerror((int)-size));
	input->size = (size_t)size;
	return 0;
}

static int read_recording(struct input *input, const struct event_sink *sink,
			  struct format_outcome *outcome, struct error *error)
{
	CLEANUP(format_reader_destroyp) struct format_reader *reader = format_reader_create(sink);
	if (!reader)
		return error_no_memory(error);
	while (input->size) {
		TRY(format_reader_feed(reader, input->block, input->size, error));
		TRY(next_block(input, error));
	}
	return format_reader_finish(reader, outcome, error);
}

static const struct input_kind input_kinds[] = {
	{format_recognize, read_recording},
};

static int read_descriptor(int fd, const struct event_sink *sink, struct format_outcome *outcome,
			   struct error *error)
{
	if (isatty(fd))
		return error_set(error, EINVAL,
				 "it is a terminal; name a recording, or pipe one in");
	AUTO_FREE uint8_t *block = malloc(BLOCK_SIZE);
	if (!block)
		return error_no_memory(error);
	struct input input = {.fd = fd, .block = block};
	TRY(next_block(&input, error));
	if (!input.size)
		return error_set(error, ENODATA,
				 "it is empty; make a recording with: flamerec record -- CMD");
	for (size_t i = 0; i < ARRAY_LENGTH(input_kinds); i++)
		if (input_kinds[i].recognize(block, input.size))
			return input_kinds[i].read(&input, sink, outcome, error);
	return error_set(error, EINVAL,
			 "it is not a flamerec recording; make one with: flamerec record -- CMD");
}

const char *profile_input_name(const char *path)
{
	return strcmp(path, "-") == 0 ? "standard input" : path;
}

int profile_input_read(const char *path, const struct event_sink *sink,
		       struct format_outcome *outcome, struct error *error)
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

	int result = read_descriptor(is_stdin ? STDIN_FILENO : fd, sink, outcome, error);
	if (result == -ENOMEM)
		result = error_no_memory(error);
	if (result < 0)
		error_prefix(error, "%s", profile_input_name(path));
	return result;
}
