#include "format/writer.h"

#include "base/budget.h"
#include "event/meter.h"
#include "format/packer.h"

struct format_writer {
	struct event_sink sink;
	FILE *file;
	struct format_encoder *encoder;
	struct format_packer *packer;
	struct format_chunk chunk;
	struct buffer unwritten;
	uint64_t written;
	bool pads;
	/* What the file so far will cost a reader. */
	struct event_meter meter;
	uint64_t unpacked;
};

static int write_out(struct format_writer *writer, const struct buffer *bytes, struct error *error)
{
	if (fwrite(bytes->bytes, 1, bytes->size, writer->file) != bytes->size ||
	    fflush(writer->file))
		return error_from_errno(error, "cannot write the recording");
	writer->written += bytes->size;
	return 0;
}

/* Since files may be joined, every release passes over a file header that comes between chunks. */
int format_writer_pad(struct format_writer *writer, uint64_t events, struct error *error)
{
	CLEANUP(buffer_deinit) struct buffer padding = {0};
	for (uint64_t size = writer->written + writer->unwritten.size; !padding.failed;) {
		if (budget_items(size + padding.size) >= events &&
		    budget_unpacked(size + padding.size) >= writer->unpacked)
			return padding.size ? write_out(writer, &padding, error) : 0;
		format_add_header(&padding);
	}
	return error_no_memory(error);
}

int format_writer_flush(struct format_writer *writer, struct error *error)
{
	struct buffer *unwritten = &writer->unwritten;
	if (format_encoder_pending(writer->encoder)) {
		TRY(format_encoder_take(writer->encoder, &writer->chunk, error));
		TRY(format_pack(writer->packer, &writer->chunk, unwritten, error));
		writer->unpacked += writer->chunk.payload.size;
	}
	/* The padding goes first, because a reader's budget grows only as it reads. */
	if (writer->pads)
		TRY(format_writer_pad(writer, writer->meter.spent, error));
	TRY(write_out(writer, unwritten, error));
	buffer_clear(unwritten);
	return 0;
}

static int take_event(void *context, const struct event *event, struct error *error)
{
	struct format_writer *writer = context;
	size_t pending = format_encoder_pending(writer->encoder);
	if (pending >= FORMAT_CHUNK_TARGET || (pending && event->type == EVENT_SEGMENT))
		TRY(format_writer_flush(writer, error));
	if (writer->pads)
		event_meter_add(&writer->meter, event);
	return event_send(format_encoder_sink(writer->encoder), event, error);
}

struct format_writer *format_writer_create(FILE *file)
{
	CLEANUP(format_writer_destroyp) struct format_writer *writer = calloc(1, sizeof(*writer));
	if (!writer)
		return NULL;
	writer->sink = (struct event_sink){.take = take_event, .context = writer};
	writer->file = file;
	writer->pads = true;
	writer->encoder = format_encoder_create();
	writer->packer = format_packer_create();
	format_add_header(&writer->unwritten);
	return writer->encoder && writer->packer && !writer->unwritten.failed ? TAKE(writer) : NULL;
}

void format_writer_destroy(struct format_writer *writer)
{
	if (!writer)
		return;
	format_encoder_destroy(writer->encoder);
	format_packer_destroy(writer->packer);
	buffer_deinit(&writer->chunk.payload);
	buffer_deinit(&writer->unwritten);
	free(writer);
}

void format_writer_set_table(struct format_writer *writer, const struct record_table *table)
{
	format_encoder_set_table(writer->encoder, table);
	/* The meter knows only the built-in records. */
	writer->pads = false;
}

void format_writer_ignore_budgets(struct format_writer *writer)
{
	writer->pads = false;
}

const struct event_sink *format_writer_sink(struct format_writer *writer)
{
	return &writer->sink;
}
