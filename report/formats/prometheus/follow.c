#include "report/formats/prometheus/follow.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include "profile/input.h"
#include "cli/output.h"
#include "report/analysis/counter_readings.h"
#include "report/formats/prometheus/feed.h"

enum {
	BLOCK_SIZE = 64 * 1024,
	GROWTH_CHECK_MS = 50,
};

struct follower {
	const struct report_options *options;
	const char *path;
	struct feed feed;
	struct format_reader *reader;
	int fd;
	struct stat file;
	bool published;
};

int follow_check_options(const struct report_options *options, struct error *error)
{
	const struct profile_options *shared = &options->shared;
	if (!shared->output || !strcmp(shared->output, "-"))
		return error_set(error, EINVAL,
				 "--follow replaces a file at each interval; add -o FILE.prom");
	if (shared->inputs.count != 1)
		return error_set(error, EINVAL, "--follow reads one recording, or - for a pipe");
	if (selection_is_by_task(&shared->filter) || shared->filter.cpus.cpus.count ||
	    shared->filter.from || shared->filter.to)
		return error_set(
			error, EINVAL,
			"--follow takes no filters; narrow the recording with -p, -G or -C");
	return 0;
}

static void close_input(struct follower *follower)
{
	format_reader_destroy(TAKE(follower->reader));
	cleanup_close(&follower->fd);
	follower->fd = -1;
}

static void follower_deinit(struct follower *follower)
{
	close_input(follower);
	feed_deinit(&follower->feed);
}

static bool reads_stdin(const struct follower *follower)
{
	return !strcmp(follower->path, "-");
}

static int open_input(struct follower *follower, struct error *error)
{
	close_input(follower);
	follower->fd = reads_stdin(follower)
			       ? dup(STDIN_FILENO)
			       : open(follower->path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	if (follower->fd < 0 || fstat(follower->fd, &follower->file))
		return error_from_errno(error, "cannot open %s",
					profile_input_name(follower->path));
	if (isatty(follower->fd))
		return error_set(error, EINVAL,
				 "%s is a terminal; name a recording, or pipe one in",
				 profile_input_name(follower->path));
	follower->reader = format_reader_create(&follower->feed.sink);
	return follower->reader ? 0 : -ENOMEM;
}

static int publish(struct follower *follower, struct error *error)
{
	struct feed *feed = &follower->feed;
	if (metrics_are_empty(&feed->metrics))
		return readings_explain_absence(profile_input_name(follower->path), error);
	CLEANUP(profile_output_deinit) struct profile_output output = {0};
	TRY(profile_output_open(&output, &follower->options->shared, error));
	TRY(metrics_write(&feed->metrics, follower->options->metric_prefix, output.file));
	feed->changed = false;
	follower->published = true;
	return profile_output_commit(&output, error);
}

/* A recorder that is started again puts a new file under the old name. */
static bool is_replaced(const struct follower *follower)
{
	struct stat now;
	return !reads_stdin(follower) && stat(follower->path, &now) == 0 &&
	       (now.st_ino != follower->file.st_ino || now.st_dev != follower->file.st_dev);
}

static int name_input(const struct follower *follower, int result, struct error *error)
{
	if (result < 0 && result != -ENOMEM)
		error_prefix(error, "%s", profile_input_name(follower->path));
	return result;
}

static int read_to_the_end(struct follower *follower, struct error *error)
{
	AUTO_FREE uint8_t *block = malloc(BLOCK_SIZE);
	if (!block)
		return -ENOMEM;
	for (;;) {
		ssize_t size = read(follower->fd, block, BLOCK_SIZE);
		if (size < 0 && errno != EINTR && errno != EAGAIN)
			return error_from_errno(error, "cannot read %s",
						profile_input_name(follower->path));
		if (size > 0)
			TRY(name_input(
				follower,
				format_reader_feed(follower->reader, block, (size_t)size, error),
				error));
		bool is_file = S_ISREG(follower->file.st_mode);
		/* A file's past is read in one go. */
		if (follower->feed.changed && !(is_file && size == BLOCK_SIZE))
			TRY(publish(follower, error));
		if (size == 0 && (!is_file || follower->feed.ended))
			return 0;
		if (size == 0 && is_replaced(follower))
			TRY(open_input(follower, error));
		else if (size <= 0)
			(void)poll(NULL, 0, GROWTH_CHECK_MS);
	}
}

/* Finds out at once, rather than after the first interval, that the output cannot be written. */
static int try_output(const struct report_options *options, struct error *error)
{
	CLEANUP(profile_output_deinit) struct profile_output output = {0};
	return profile_output_open(&output, &options->shared, error);
}

int follow_run(const struct report_options *options, void (*warn)(const char *sentence),
	       struct error *error)
{
	CLEANUP(follower_deinit)
	struct follower follower = {.options = options,
				    .path = options->shared.inputs.items[0],
				    .feed.warn = warn,
				    .fd = -1};
	TRY(feed_init(&follower.feed));
	TRY(try_output(options, error));
	TRY(open_input(&follower, error));
	TRY(read_to_the_end(&follower, error));
	struct format_outcome outcome;
	TRY(name_input(&follower, format_reader_finish(follower.reader, &outcome, error), error));
	if (!follower.published)
		TRY(publish(&follower, error));
	if (outcome.cut)
		warn("the recording stopped without its end; the metrics are as of its last interval");
	if (options->shared.strict && (outcome.cut || outcome.damaged_spans))
		return error_set(error, EBADMSG, "%s is cut or damaged, and --strict was given",
				 profile_input_name(follower.path));
	return 0;
}
