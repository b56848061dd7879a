/*
 * The table of records: one row for each type of event, which gives its name, whether it is timed,
 * and how a .frec file stores it. The encoder and the decoder follow the table, so a new record or
 * a new field is a change to lib/event/record_table.c and to nothing in lib/format. What a row may
 * do without shutting out older readers is in docs/format.md, under "Later versions".
 *
 * The table does not describe the columns of the frequent events (samples, waits, wakes, stacks,
 * frames and symbols). Those are predicted by models that lib/format keeps for the types concerned.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	/* A reader skips a record that it does not know only if its wire id is at least this. */
	RECORD_FIRST_SKIPPABLE_ID = 64
};

enum field_kind {
	FIELD_NUMBER,
	FIELD_STRING,
	FIELD_TIME,	/* stored as its distance before the event's own time */
	FIELD_BUILD_ID, /* a module's `build_id` and `build_id_size` */
	FIELD_LEVELS,	/* the `levels` and `count` of an EVENT_LINES */
	FIELD_DECLS,	/* the `decl_line` and `decl_file` of each of those levels */
};

/* One member of struct event, as it is stored. */
struct record_field {
	enum field_kind kind;
	uint8_t offset;
	uint8_t size;
	/*
	 * The field was added after its record was released, so a file may lack it, and the member
	 * is then zero. Optional fields come last, and those at the end that are zero or empty are
	 * not written.
	 */
	bool optional;
	/*
	 * If not 0, the field is stored in this column instead of in the record. That is how a
	 * field is added to a columnar event. Such a field must be optional, and
	 * must have a column to itself, after those of version 1.
	 */
	uint8_t column;
	/*
	 * A number above `max` is written and read as `fallback` if the field has one. Otherwise a
	 * reader ignores it in an optional field, and it is an error in any other.
	 */
	bool has_fallback;
	uint8_t fallback;
	uint64_t max;
};

enum record_storage {
	RECORD_SIZED,	 /* a size and then the fields, so that more can be appended */
	RECORD_COLUMNAR, /* a frequent event with no record: any field needs a `column` */
	RECORD_IMPLIED,	 /* not even a wire id: the event follows from its own columns */
};

struct record_type {
	const char *name; /* for messages and JSON */
	uint8_t wire_id;  /* what stands for the type in a file; it never changes */
	bool timed;	  /* the event has a time, a thread and a CPU */
	enum record_storage storage;
	const struct record_field *fields;
	size_t field_count;
};

/* The rows are indexed by enum event_type. */
struct record_table {
	const struct record_type *rows;
	size_t count;
};

extern const struct record_type record_types[];
extern const struct record_table record_table;

/* These write the rows. After the member come any settings, such as `.optional = true`. */
#define RECORD_FIELD(of_kind, member, ...)                                           \
	{                                                                            \
		.kind = (of_kind), .offset = offsetof(struct event, member),         \
		.size = sizeof(__typeof__(((struct event *)0)->member)), __VA_ARGS__ \
	}
#define RECORD_FIELDS(...)                                    \
	.fields = (const struct record_field[]){__VA_ARGS__}, \
	.field_count = sizeof((struct record_field[]){__VA_ARGS__}) / sizeof(struct record_field)
