#include "tests/support/later_version.h"

#include "format/reader.h"
#include "format/writer.h"
#include "lib/format/layout.h"

#define NUMBER(...) RECORD_FIELD(FIELD_NUMBER, LATER_NUMBER, .max = UINT64_MAX, __VA_ARGS__)
#define TEXT(...) RECORD_FIELD(FIELD_STRING, LATER_TEXT, __VA_ARGS__)

enum {
	FIELDS_MAX = 16
};

static struct record_type rows[EVENT_TYPE_COUNT + 2] = {
	[LATER_DEFINITION] = {"later-definition", 199, RECORD_FIELDS(NUMBER(), TEXT())},
	[LATER_TIMED] = {"later-timed", 200, .timed = true, RECORD_FIELDS(NUMBER(), TEXT())},
};

static void add_field(enum event_type type, struct record_field field)
{
	static struct record_field fields[EVENT_TYPE_COUNT][FIELDS_MAX];
	struct record_type *row = &rows[type];
	for (size_t i = 0; i < row->field_count; i++)
		fields[type][i] = row->fields[i];
	fields[type][row->field_count++] = field;
	row->fields = fields[type];
}

const struct record_table *later_table(void)
{
	static const struct record_table table = {rows, ARRAY_LENGTH(rows)};
	memcpy(rows, record_types, EVENT_TYPE_COUNT * sizeof(*rows));
	add_field(EVENT_TASK, (struct record_field)TEXT(.optional = true));
	add_field(EVENT_SAMPLE,
		  (struct record_field)NUMBER(.optional = true, .column = COLUMNS_MAX - 2));
	add_field(EVENT_SWITCH_OUT,
		  (struct record_field)NUMBER(.optional = true, .column = COLUMNS_MAX - 1));
	return &table;
}

struct copying {
	const struct event_sink *writer;
	enum later_facts facts;
};

static int add_facts(void *context, const struct event *original, struct error *error)
{
	const struct copying *copying = context;
	struct event event = *original;
	if (copying->facts == LATER_MARKER && event.type == EVENT_FRAME && event.frame.id == 1)
		event.frame = (struct event_frame){1, 0, MARKER_FILTERED, "[later]"};
	if (copying->facts != LATER_RECORDS ||
	    (event.type != EVENT_TASK && event.type != EVENT_SAMPLE &&
	     event.type != EVENT_SWITCH_OUT))
		return event_send(copying->writer, &event, error);
	event.LATER_NUMBER = event.tid + 1000ULL;
	event.LATER_TEXT = "later fact";
	TRY(event_send(copying->writer, &event, error));
	if (event.type == EVENT_SAMPLE)
		return 0;
	/* The timed one is on another CPU, since a reader that skips it must still follow that. */
	event.type = LATER_TIMED;
	event.cpu++;
	TRY(event_send(copying->writer, &event, error));
	event.type = LATER_DEFINITION;
	return event_send(copying->writer, &event, error);
}

int later_copy(const struct buffer *recording, enum later_facts facts, FILE *out,
	       struct error *error)
{
	CLEANUP(format_writer_destroyp) struct format_writer *writer = format_writer_create(out);
	if (!writer)
		return error_no_memory(error);
	if (facts == LATER_RECORDS)
		format_writer_set_table(writer, later_table());
	struct copying copying = {format_writer_sink(writer), facts};
	const struct event_sink sink = {.take = add_facts, .context = &copying};
	CLEANUP(format_reader_destroyp) struct format_reader *reader = format_reader_create(&sink);
	if (!reader)
		return error_no_memory(error);
	struct format_outcome outcome;
	TRY(format_reader_feed(reader, recording->bytes, recording->size, error));
	TRY(format_reader_finish(reader, &outcome, error));
	return format_writer_flush(writer, error);
}
