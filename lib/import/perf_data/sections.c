#include "lib/import/perf_data/sections.h"

#include <sys/stat.h>

#include "base/file.h"

enum {
	FEATURE_BITS = 256
};

struct span {
	uint64_t offset;
	uint64_t size;
};

struct file_header {
	uint64_t magic;
	uint64_t size;
	uint64_t attr_size; /* of one attr and the span of its ids that follows it */
	struct span attrs;
	struct span records;
	struct span unused;
	uint64_t features[FEATURE_BITS / 64];
};

static int spool(struct sections *sections, struct byte_stream *stream, struct error *error)
{
	sections->fd = sections->spool = file_create_temporary();
	int result = MIN(sections->spool, 0);
	while (result == 0 && stream->window.left) {
		result = file_write_all(sections->spool, stream->window.at, stream->window.left);
		sections->size += stream->window.left;
		byte_stream_consume(stream, stream->window.left);
		TRY(byte_stream_fill(stream, 1, error));
	}
	return result < 0 ? file_explain_temporary(result, error) : 0;
}

static int make_seekable(struct sections *sections, struct byte_stream *stream,
			 struct perf_header *header, struct error *error)
{
	struct stat status;
	off_t position = stream->fd < 0 ? -1 : lseek(stream->fd, 0, SEEK_CUR);
	if (position >= (off_t)stream->window.left && fstat(stream->fd, &status) == 0 &&
	    S_ISREG(status.st_mode) && status.st_size >= position) {
		sections->fd = stream->fd;
		sections->start = (uint64_t)position - stream->window.left;
		sections->size = (uint64_t)status.st_size - sections->start;
		header->written = status.st_mtime;
		return 0;
	}
	if (!stream->ended)
		return spool(sections, stream, error);
	sections->fd = -1;
	sections->memory = stream->window;
	sections->size = stream->window.left;
	return 0;
}

static bool holds(const struct sections *sections, struct span span)
{
	return span.offset <= sections->size && span.size <= sections->size - span.offset;
}

static int seek(const struct sections *sections, uint64_t offset, struct error *error)
{
	if (lseek(sections->fd, (off_t)(sections->start + offset), SEEK_SET) < 0)
		return error_from_errno(error, "cannot read it");
	return 0;
}

/* Leaves `section` failed if the file does not hold it. */
static int load(const struct sections *sections, struct span span, struct buffer *room,
		struct cursor *section, struct error *error)
{
	*section = (struct cursor){.failed = true};
	if (!holds(sections, span) || span.size > HEADER_SECTION_MAX)
		return 0;
	if (sections->fd < 0) {
		*section = cursor_over(sections->memory.at + span.offset, span.size);
		return 0;
	}
	uint8_t *bytes = buffer_room(room, span.size + 1);
	if (!bytes)
		return error_no_memory(error);
	TRY(seek(sections, span.offset, error));
	ssize_t got = file_read_fully(sections->fd, bytes, span.size);
	if (got < 0)
		return error_set(error, (int)-got, "cannot read it: %s", strerror((int)-got));
	*section = cursor_over(bytes, (size_t)got);
	return 0;
}

static struct span take_span(struct cursor *cursor)
{
	uint64_t offset = cursor_u64(cursor);
	return (struct span){offset, cursor_u64(cursor)};
}

static int refuse_header(struct error *error)
{
	return error_set(error, EBADMSG, "it is a perf.data whose header is cut short or damaged");
}

static int read_events(const struct sections *sections, const struct file_header *file,
		       struct perf_header *header, struct error *error)
{
	CLEANUP(buffer_deinit) struct buffer attrs_room = {0};
	CLEANUP(buffer_deinit) struct buffer ids_room = {0};
	struct cursor attrs;
	TRY(load(sections, file->attrs, &attrs_room, &attrs, error));
	uint64_t ids_size = 0;
	do {
		struct cursor attr = cursor_slice(&attrs, file->attr_size - sizeof(struct span));
		struct cursor ids;
		TRY(load(sections, take_span(&attrs), &ids_room, &ids, error));
		ids_size += ids.left;
		if (attrs.failed || ids.failed || ids_size > sections->size)
			return refuse_header(error);
		TRY(header_add_event(header, attr, ids, error));
	} while (attrs.left);
	return 0;
}

static bool has_feature(const struct file_header *file, unsigned feature)
{
	return file->features[feature / 64] >> feature % 64 & 1;
}

static int read_features(struct sections *sections, const struct file_header *file,
			 struct perf_header *header, struct error *error)
{
	CLEANUP(buffer_deinit) struct buffer room = {0};
	struct span entry = {file->records.offset + file->records.size, sizeof(struct span)};
	for (unsigned feature = 0; feature < FEATURE_BITS; feature++) {
		if (!has_feature(file, feature))
			continue;
		struct cursor section;
		TRY(load(sections, entry, &room, &section, error));
		entry.offset += entry.size;
		struct span span = take_span(&section);
		if (section.failed || !holds(sections, span)) {
			sections->cut = true;
		} else if (header_wants_feature(feature)) {
			TRY(load(sections, span, &room, &section, error));
			TRY(header_take_feature(header, feature, section));
		}
	}
	return 0;
}

static int read_file_header(const struct sections *sections, struct file_header *file,
			    struct error *error)
{
	CLEANUP(buffer_deinit) struct buffer room = {0};
	struct cursor start;
	TRY(load(sections, (struct span){0, sizeof(*file)}, &room, &start, error));
	const void *bytes = cursor_bytes(&start, sizeof(*file));
	if (!bytes)
		return refuse_header(error);
	memcpy(file, bytes, sizeof(*file));
	if (file->size < sizeof(*file) || file->records.offset > sections->size)
		return refuse_header(error);
	for (unsigned feature = 0; feature < FEATURE_BITS; feature++)
		if (has_feature(file, feature))
			TRY(header_check_feature(feature, error));
	return 0;
}

int sections_open(struct sections *sections, struct byte_stream *stream, struct perf_header *header,
		  struct error *error)
{
	struct file_header file;
	TRY(make_seekable(sections, stream, header, error));
	TRY(read_file_header(sections, &file, error));
	TRY(read_events(sections, &file, header, error));
	header->has_parts = has_feature(&file, FEATURE_DIRECTORY);
	/* perf writes the records' size, and the features, only as it finishes. */
	if (file.records.size && holds(sections, file.records)) {
		TRY(read_features(sections, &file, header, error));
	} else {
		sections->cut = true;
		file.records.size = sections->size - file.records.offset;
	}
	sections->records_offset = file.records.offset;
	sections->records_size = file.records.size;
	return 0;
}

int sections_rewind(struct sections *sections, struct error *error)
{
	byte_stream_deinit(&sections->records);
	if (sections->fd < 0) {
		sections->records = byte_stream_from_memory(
			sections->memory.at + sections->records_offset, sections->records_size);
		return 0;
	}
	sections->records = byte_stream_from_fd(sections->fd);
	return seek(sections, sections->records_offset, error);
}

void sections_deinit(struct sections *sections)
{
	byte_stream_deinit(&sections->records);
	cleanup_close(&sections->spool);
}
