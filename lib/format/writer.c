#include "format/writer.h"

#include "format/packer.h"

struct format_writer {
	struct event_sink sink;
	FILE *file;
	struct format_encoder *encoder;
	struct format_packer *packer;
	struct format_chunk chunk;
	struct buffer unwritten;
};

int format_writer_flush(struct format_writer *writer, struct error *error)
{
	struct buffer *unwritten = &writer->unwritten;
	if (format_encoder_pending(writer->encoder)) {
		TRY(format_encoder_take(writer->encoder, &writer->chunk, error));
		TRY(format_pack(writer->packer, &writer->chunk, unwritten, error));
	}
	if (fwrite(unwritten->bytes, 1, unwritten->size, writer->file) != unwritten->size ||
	    fflush(writer->file))
		return error_from_errno(error, "cannot write the recording");
	buffer_clear(unwritten);
	return 0;
}

static int take_event(void *context, const struct event *event, struct error *error)
{
	struct format_writer *writer = context;
	size_t pending = format_encoder_pending(writer->encoder);
	if (pending >= FORMAT_CHUNK_TARGET || (pending && event->type == EVENT_SEGMENT))
		TRY(format_writer_flush(writer, error));
	return event_send(format_encoder_sink(writer->encoder), event, error);
}

struct format_writer *format_writer_create(FILE *file)
{
	CLEANUP(format_writer_destroyp) struct format_writer *writer = calloc(1, sizeof(*writer));
	if (!writer)
		return NULL;
	writer->sink = (struct event_sink){.take = take_event, .context = writer};
	writer->file = file;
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
}

const struct event_sink *format_writer_sink(struct format_writer *writer)
{
	return &writer->sink;
}
