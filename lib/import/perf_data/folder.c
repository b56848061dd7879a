#include "lib/import/perf_data/folder.h"

#include <dirent.h>

#include "base/file.h"

enum {
	/*
	 * A file with several rings is not in order of time. So rounds are made long, to hold far
	 * more than perf takes from its rings in one pass.
	 */
	ROUND_BYTES = 64 << 20,
	TURN_BYTES = 256 << 10, /* read from one file before the files are compared again */
};

struct part {
	int fd;
	struct byte_stream stream;
	struct records records;
};

struct parts {
	VECTOR(struct part) all;
};

static void parts_deinit(struct parts *parts)
{
	vector_for_each(part, &parts->all) {
		records_deinit(&part->records);
		byte_stream_deinit(&part->stream);
		cleanup_close(&part->fd);
	}
	vector_deinit(&parts->all);
}

static int is_part(const struct dirent *entry)
{
	const char *number = entry->d_name + strlen("data.");
	return !strncmp(entry->d_name, "data.", strlen("data.")) && *number &&
	       !number[strspn(number, "0123456789")];
}

static int open_part(struct parts *parts, const char *folder, int number,
		     const struct records *first, struct error *error)
{
	CLEANUP(buffer_deinit) struct buffer path = {0};
	buffer_printf(&path, "%s/data.%d", folder, number);
	const char *text = buffer_text(&path);
	TRY(buffer_status(&path));
	TRY(vector_reserve(&parts->all, parts->all.count + 1));
	int fd = file_open_regular(text);
	if (fd == -ENOENT)
		return error_set(
			error, ENOENT,
			"it lacks its file data.%d, where `perf record --threads` puts samples",
			number);
	if (fd < 0)
		return error_set(error, -fd, "cannot open its file data.%d: %s", number,
				 fd == -EINVAL ? "it is not a regular file" : strerror(-fd));
	parts->all.items[parts->all.count++] = (struct part){
		.fd = fd,
		.stream = byte_stream_from_fd(fd),
		.records = {.header = first->header, .rounds = first->rounds, .cost = first->cost},
	};
	return 0;
}

static int open_parts(struct parts *parts, const char *folder, const struct records *first,
		      struct error *error)
{
	AUTO_FREE struct dirent **entries = NULL;
	int count = scandir(folder, &entries, is_part, NULL);
	if (count < 0)
		return errno == ENOMEM ? -ENOMEM : error_from_errno(error, "cannot list its files");
	for (int i = 0; i < count; i++)
		free(entries[i]);
	/* perf numbers the files from 0, so a gap shows that one is missing. */
	for (int number = 0; number < MAX(count, 1); number++)
		TRY(open_part(parts, folder, number, first, error));
	return 0;
}

/* The unfinished file that is furthest behind in time, or NULL. */
static struct part *find_laggard(const struct parts *parts)
{
	struct part *laggard = NULL;
	vector_for_each(part, &parts->all)
		if (!part->records.ended &&
		    (!laggard || part->records.latest < laggard->records.latest))
			laggard = part;
	return laggard;
}

int folder_read_parts(const char *folder, struct records *first, struct error *error)
{
	CLEANUP(parts_deinit) struct parts parts = {0};
	TRY(open_parts(&parts, folder, first, error));
	struct rounds *rounds = first->rounds;
	for (struct part *part; (part = find_laggard(&parts));) {
		if (rounds_size(rounds) >= ROUND_BYTES && part->records.latest > rounds->safe_until)
			TRY(rounds_end_round(rounds, error));
		TRY(records_read_some(&part->records, &part->stream, TURN_BYTES, error));
		first->cut |= part->records.cut;
	}
	return 0;
}
