/* The table of records, and how the format grows: optional fields, new types and new enum values.
 */
#include "base/file.h"
#include "format/packer.h"
#include "format/writer.h"
#include "lib/format/layout.h"
#include "lib/pack/redactor.h"
#include "tests/support/later_version.h"
#include "tests/support/transcript.h"
#include "tests/support/unit.h"

#define FROZEN "tests/data/format-1/x86_64-wakers.frec"
#define ADDITIONS "tests/data/format-1-additions/"

enum {
	LAST_ID_OF_VERSION_1 = 21
};

static void read_with(const struct record_table *table, const struct buffer *file,
		      const struct event_sink *sink)
{
	CLEANUP(format_reader_destroyp) struct format_reader *reader = format_reader_create(sink);
	struct format_outcome outcome;
	struct error error = {0};
	format_reader_set_table(reader, table);
	assert_ok(format_reader_feed(reader, file->bytes, file->size, &error), &error);
	assert_ok(format_reader_finish(reader, &outcome, &error), &error);
	assert_int_equal(outcome.damaged_spans, 0);
}

static void copy_frozen(enum later_facts facts, struct buffer *copy)
{
	CLEANUP(buffer_deinit) struct buffer original = {0};
	struct error error = {0};
	AUTO_FREE char *bytes = NULL;
	size_t size;
	FILE *file = open_memstream(&bytes, &size);
	assert_int_equal(file_read(FROZEN, 1 << 20, &original), 0);
	assert_ok(later_copy(&original, facts, file, &error), &error);
	assert_int_equal(fclose(file), 0);
	buffer_add(copy, bytes, size);
}

static void check_rows(const struct record_table *table)
{
	bool id_taken[UINT8_MAX + 1] = {0}, column_taken[COLUMNS_MAX] = {0};
	for (const struct record_type *row = table->rows; row < table->rows + table->count; row++) {
		assert_non_null(row->name);
		if (row->storage == RECORD_IMPLIED)
			continue;
		assert_false(id_taken[row->wire_id]);
		id_taken[row->wire_id] = true;
		if (row->wire_id > LAST_ID_OF_VERSION_1)
			assert_true(row->wire_id >= RECORD_FIRST_SKIPPABLE_ID &&
				    row->storage == RECORD_SIZED);
		for (size_t i = 0; i < row->field_count; i++) {
			const struct record_field *field = &row->fields[i];
			assert_true(field->optional || !i || !field[-1].optional);
			assert_true(field->column || row->storage == RECORD_SIZED);
			if (!field->column)
				continue;
			assert_in_range(field->column, COLUMN_COUNT, COLUMNS_MAX - 1);
			assert_true(field->optional && !column_taken[field->column]);
			column_taken[field->column] = true;
		}
	}
}

TEST(every_row_keeps_the_rules_that_let_older_readers_skip_it)
{
	check_rows(&record_table);
	check_rows(later_table());
}

TEST(this_reader_gets_the_same_events_with_and_without_later_facts)
{
	CLEANUP(buffer_deinit) struct buffer plain = {0}, extended = {0};
	TRANSCRIPT(without);
	TRANSCRIPT(with);
	copy_frozen(LATER_NOTHING, &plain);
	copy_frozen(LATER_RECORDS, &extended);
	assert_true(extended.size > plain.size);
	read_with(&record_table, &plain, &without.sink);
	read_with(&record_table, &extended, &with.sink);
	assert_string_equal(buffer_text(&with.timed), buffer_text(&without.timed));
	assert_int_equal(with.definitions, without.definitions);
}

struct later_counts {
	bool present; /* whether the file is meant to have the later facts */
	size_t of[EVENT_TYPE_COUNT + 2];
};

static int check_later_facts(void *context, const struct event *event, struct error *error UNUSED)
{
	struct later_counts *counts = context;
	counts->of[event->type]++;
	if (event->type == EVENT_TASK || event->type >= LATER_DEFINITION)
		assert_string_equal(event->LATER_TEXT, counts->present ? "later fact" : "");
	if (event->type == EVENT_SAMPLE || event->type == EVENT_SWITCH_OUT ||
	    event->type == LATER_TIMED)
		assert_int_equal(event->LATER_NUMBER, counts->present ? event->tid + 1000 : 0);
	return 0;
}

TEST(a_later_reader_gets_the_facts_or_zeros_where_a_file_lacks_them)
{
	for (int present = 0; present < 2; present++) {
		CLEANUP(buffer_deinit) struct buffer file = {0};
		struct later_counts counts = {.present = present};
		copy_frozen(present ? LATER_RECORDS : LATER_NOTHING, &file);
		read_with(later_table(), &file,
			  &(struct event_sink){.take = check_later_facts, .context = &counts});
		assert_true(counts.of[EVENT_TASK] && counts.of[EVENT_SAMPLE] &&
			    counts.of[EVENT_SWITCH_OUT]);
		size_t added = present ? counts.of[EVENT_TASK] + counts.of[EVENT_SWITCH_OUT] : 0;
		assert_int_equal(counts.of[LATER_DEFINITION], added);
		assert_int_equal(counts.of[LATER_TIMED], added);
	}
}

/* The built-in table with other fields for one type. It lasts until the next call. */
static const struct record_table *table_with(enum event_type type, struct record_type row)
{
	static struct record_type rows[EVENT_TYPE_COUNT];
	static const struct record_table table = {rows, EVENT_TYPE_COUNT};
	memcpy(rows, record_types, sizeof(rows));
	rows[type].fields = row.fields;
	rows[type].field_count = row.field_count;
	return &table;
}

/* Encodes a segment that has the events, which end at an EVENT_END. */
static void encode(const struct record_table *table, const struct event *events,
		   struct buffer *payload)
{
	CLEANUP(format_encoder_destroyp) struct format_encoder *encoder = format_encoder_create();
	const struct event_sink *sink = format_encoder_sink(encoder);
	struct format_chunk chunk = {0};
	struct error error = {0};
	format_encoder_set_table(encoder, table);
	assert_ok(event_send(sink, &(struct event){.type = EVENT_SEGMENT}, &error), &error);
	do
		assert_ok(event_send(sink, events, &error), &error);
	while (events++->type != EVENT_END);
	assert_ok(format_encoder_take(encoder, &chunk, &error), &error);
	*payload = chunk.payload;
}

static uint8_t *column_of(struct buffer *payload, enum column column, size_t size)
{
	struct cursor columns[COLUMNS_MAX];
	assert_true(format_split_columns(payload->bytes, payload->size, columns));
	assert_int_equal(columns[column].left, size);
	return (uint8_t *)columns[column].at;
}

/* The last event of each type. Of its strings, only a note's text and a frame's name are kept. */
struct latest {
	struct event of[EVENT_TYPE_COUNT];
	char text[200];
};

static int keep_latest(void *context, const struct event *event, struct error *error UNUSED)
{
	struct latest *latest = context;
	latest->of[event->type] = *event;
	if (event->type == EVENT_NOTE || event->type == EVENT_FRAME)
		snprintf(latest->text, sizeof(latest->text), "%s",
			 event->type == EVENT_NOTE ? event->note.text : event->frame.name);
	return 0;
}

static void decode(const struct record_table *table, const struct buffer *payload,
		   struct latest *latest)
{
	CLEANUP(format_packer_destroyp) struct format_packer *packer = format_packer_create();
	CLEANUP(buffer_deinit) struct buffer file = {0};
	struct error error = {0};
	format_add_header(&file);
	assert_ok(format_pack(packer, &(struct format_chunk){*payload, true}, &file, &error),
		  &error);
	read_with(table, &file, &(struct event_sink){.take = keep_latest, .context = latest});
}

TEST(a_new_module_kind_is_written_as_unknown_and_travels_in_an_optional_field)
{
	const struct event events[] = {{EVENT_MODULE, .module = {1, .kind = MODULE_JIT + 1}},
				       {.type = EVENT_END}};
	const struct record_type *old = &record_types[EVENT_MODULE];
	struct record_field fields[16];
	memcpy(fields, old->fields, old->field_count * sizeof(*fields));
	struct record_field *exact = &fields[old->field_count];
	*exact = (struct record_field)RECORD_FIELD(FIELD_NUMBER, module.kind, .optional = true,
						   .max = MODULE_JIT + 1);
	const struct record_table *later =
		table_with(EVENT_MODULE, (struct record_type){.fields = fields,
							      .field_count = old->field_count + 1});

	CLEANUP(buffer_deinit) struct buffer payload = {0};
	struct latest got;
	encode(later, events, &payload);
	assert_memory_equal(column_of(&payload, COLUMN_DEFINITIONS, 9), "\3\7\0\0\0\0\0\0\6", 9);
	decode(later, &payload, &got);
	assert_int_equal(got.of[EVENT_MODULE].module.kind, MODULE_JIT + 1);

	/* A reader that has the field, but not yet the value, keeps what the first field said. */
	exact->max = MODULE_JIT;
	decode(later, &payload, &got);
	assert_int_equal(got.of[EVENT_MODULE].module.kind, MODULE_UNKNOWN);
}

TEST(unknown_kinds_units_states_and_markers_are_read_as_their_stand_ins)
{
	const struct event events[] = {
		{EVENT_MODULE, .module = {1, .kind = MODULE_JIT}},
		{EVENT_SOURCE, .source = {.unit = UNIT_EVENTS}},
		{EVENT_FRAME, .frame = {1, .address = MARKER_KERNEL}},
		{EVENT_STACK, .stack = {1, 0, 1}},
		{EVENT_SWITCH_OUT, .wait = {TASK_SLEEPING, WAIT_AT_SWITCH, 1}},
		{.type = EVENT_END},
	};
	CLEANUP(buffer_deinit) struct buffer payload = {0};
	encode(&record_table, events, &payload);
	/* Each definition is a wire id, a size, and then one byte for each of its fields. */
	uint8_t *module = column_of(&payload, COLUMN_DEFINITIONS, 8 + 14), *source = module + 8;
	module[2] = source[5] = 100;
	*column_of(&payload, COLUMN_WAITS, 1) = 15;
	/* The marker's address is stored as a step from 0. A width of 4 makes that 4 to 7. */
	*column_of(&payload, COLUMN_FRAME_NEAR, 1) = 4;

	struct latest got;
	decode(&record_table, &payload, &got);
	assert_int_equal(got.of[EVENT_MODULE].module.kind, MODULE_UNKNOWN);
	assert_int_equal(got.of[EVENT_SOURCE].source.unit, UNIT_UNKNOWN);
	assert_int_equal(got.of[EVENT_SWITCH_OUT].wait.state, TASK_BLOCKED);
	assert_int_equal(got.of[EVENT_FRAME].frame.address, MARKER_TRUNCATED);
	assert_string_equal(got.text, "[unknown]");
}

TEST(the_encoder_refuses_a_value_that_the_first_release_takes_for_damage)
{
	const struct event events[] = {
		{EVENT_LOSS, .loss.kind = LOSS_DAMAGE + 1},
		{EVENT_WAKE, .wake.kind = WAKER_INTERRUPT + 1},
		{EVENT_TASK, .task.reason = TASK_OUTSIDE + 1},
		{EVENT_SWITCH_OUT, .wait.origin = WAIT_GUESSED + 1},
		{EVENT_FRAME, .frame = {1, .address = MARKER_COUNT}},
	};
	for (size_t i = 0; i < ARRAY_LENGTH(events); i++) {
		CLEANUP(format_encoder_destroyp)
		struct format_encoder *encoder = format_encoder_create();
		const struct event_sink *sink = format_encoder_sink(encoder);
		struct error error = {0};
		assert_ok(event_send(sink, &(struct event){.type = EVENT_SEGMENT}, &error), &error);
		assert_int_equal(event_send(sink, &events[i], &error), -EINVAL);
	}
}

TEST(an_optional_field_that_is_zero_takes_no_bytes)
{
	const struct event events[] = {{EVENT_NOTE, .note = {"a", 0}},
				       {EVENT_NOTE, .note = {"b: c", 1}},
				       {.type = EVENT_END}};
	CLEANUP(buffer_deinit) struct buffer payload = {0};
	encode(&record_table, events, &payload);
	assert_memory_equal(column_of(&payload, COLUMN_DEFINITIONS, 12), "\2\2a\0\2\6b: c\0\1", 12);
}

static void read_addition(const char *path, const struct record_table *table, struct latest *latest)
{
	CLEANUP(buffer_deinit) struct buffer file = {0};
	assert_int_equal(file_read(path, 1 << 20, &file), 0);
	read_with(table, &file, &(struct event_sink){.take = keep_latest, .context = latest});
}

TEST(a_frozen_quotation_is_found_whether_or_not_the_file_marks_it)
{
	static const char *const paths[] = {ADDITIONS "note-unmarked-quote.frec",
					    ADDITIONS "note-marked-quote.frec"};
	/* This reads the field into another member, to see what the file itself says. */
	const struct record_type as_stored = {RECORD_FIELDS(
		record_types[EVENT_NOTE].fields[0],
		RECORD_FIELD(FIELD_NUMBER, LATER_NUMBER, .optional = true, .max = UINT32_MAX))};
	for (size_t marked = 0; marked < 2; marked++) {
		struct latest got;
		read_addition(paths[marked], &record_table, &got);
		uint32_t offset = got.of[EVENT_NOTE].note.quote_offset;
		assert_string_equal(got.text + offset,
				    ": someone@somewhere:~$ ./app --token=hidden");
		read_addition(paths[marked], table_with(EVENT_NOTE, as_stored), &got);
		assert_int_equal(got.of[EVENT_NOTE].LATER_NUMBER, marked ? offset : 0);
	}
}

TEST(the_redactor_goes_by_a_notes_field_and_not_by_its_words)
{
	struct latest got;
	const struct event_sink sink = {.take = keep_latest, .context = &got};
	CLEANUP(redactor_deinit) struct redactor redactor = {.next = &sink};
	struct error error = {0};
	struct event event = {EVENT_NOTE,
			      .note = {"skipped a line (secret)", strlen("skipped a line")}};
	assert_ok(redactor_take(&redactor, &event, &error), &error);
	assert_string_equal(got.text, "skipped a line");
	assert_int_equal(got.of[EVENT_NOTE].note.quote_offset, 0);

	event.note = (struct event_note){"it could not be read and is ignored: try again", 0};
	assert_ok(redactor_take(&redactor, &event, &error), &error);
	assert_string_equal(got.text, event.note.text);
}

/* The compiler makes the redactor handle a new type. This does the same for a new string field. */
TEST(the_redactor_has_been_written_for_every_string_field)
{
	static const size_t considered[EVENT_TYPE_COUNT] = {
		[EVENT_INFO] = 2,   [EVENT_SOURCE] = 3,	 [EVENT_NOTE] = 1,
		[EVENT_MODULE] = 1, [EVENT_TALLY] = 1,	 [EVENT_TASK] = 1,
		[EVENT_ARGV] = 1,   [EVENT_WAIT_FD] = 2, [EVENT_LINE_TEXT] = 2,
	};
	for (size_t type = 0; type < EVENT_TYPE_COUNT; type++) {
		size_t strings = 0;
		for (size_t i = 0; i < record_types[type].field_count; i++)
			strings += record_types[type].fields[i].kind == FIELD_STRING;
		if (strings != considered[type])
			fail_msg(
				"'%s' has a new string: handle it in lib/pack/redactor.c, then count it here",
				record_types[type].name);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_row_keeps_the_rules_that_let_older_readers_skip_it),
		cmocka_unit_test(this_reader_gets_the_same_events_with_and_without_later_facts),
		cmocka_unit_test(a_later_reader_gets_the_facts_or_zeros_where_a_file_lacks_them),
		cmocka_unit_test(
			a_new_module_kind_is_written_as_unknown_and_travels_in_an_optional_field),
		cmocka_unit_test(
			unknown_kinds_units_states_and_markers_are_read_as_their_stand_ins),
		cmocka_unit_test(
			the_encoder_refuses_a_value_that_the_first_release_takes_for_damage),
		cmocka_unit_test(an_optional_field_that_is_zero_takes_no_bytes),
		cmocka_unit_test(a_frozen_quotation_is_found_whether_or_not_the_file_marks_it),
		cmocka_unit_test(the_redactor_goes_by_a_notes_field_and_not_by_its_words),
		cmocka_unit_test(the_redactor_has_been_written_for_every_string_field),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
