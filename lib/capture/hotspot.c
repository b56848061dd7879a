#include "lib/capture/hotspot.h"

#include <string.h>

#include "object/exports.h"

enum {
	NAME_SIZE = 32,	 /* more than any name that is looked for */
	ROWS_MAX = 8192, /* in any of the JVM's tables, which have about a thousand */
};

/* The exported variables that say where the tables of fields and of types are, and their layout. */
enum {
	FIELDS,
	FIELD_STRIDE,
	FIELD_TYPE,
	FIELD_NAME,
	FIELD_OFFSET,
	FIELD_ADDRESS,
	TYPES,
	TYPE_STRIDE,
	TYPE_NAME,
	TYPE_SIZE,
	EXPORT_COUNT,
};

static const char *const export_names[EXPORT_COUNT] = {
	[FIELDS] = "gHotSpotVMStructs",
	[FIELD_STRIDE] = "gHotSpotVMStructEntryArrayStride",
	[FIELD_TYPE] = "gHotSpotVMStructEntryTypeNameOffset",
	[FIELD_NAME] = "gHotSpotVMStructEntryFieldNameOffset",
	[FIELD_OFFSET] = "gHotSpotVMStructEntryOffsetOffset",
	[FIELD_ADDRESS] = "gHotSpotVMStructEntryAddressOffset",
	[TYPES] = "gHotSpotVMTypes",
	[TYPE_STRIDE] = "gHotSpotVMTypeEntryArrayStride",
	[TYPE_NAME] = "gHotSpotVMTypeEntryTypeNameOffset",
	[TYPE_SIZE] = "gHotSpotVMTypeEntrySizeOffset",
};

enum {
	FLAGS,
	FLAG_COUNT,
	FLAG_NAME,
	FLAG_VALUE,
	INTERPRETER,
	QUEUE_START,
	QUEUE_SIZE,
	CALL_STUB_RETURN,
	WANTED_COUNT,
};

static const struct {
	const char *type;
	const char *name;
} wanted_fields[WANTED_COUNT] = {
	[FLAGS] = {"JVMFlag", "flags"},
	[FLAG_COUNT] = {"JVMFlag", "numFlags"},
	[FLAG_NAME] = {"JVMFlag", "_name"},
	[FLAG_VALUE] = {"JVMFlag", "_addr"},
	[INTERPRETER] = {"AbstractInterpreter", "_code"},
	[QUEUE_START] = {"StubQueue", "_stub_buffer"},
	[QUEUE_SIZE] = {"StubQueue", "_buffer_limit"},
	[CALL_STUB_RETURN] = {"StubRoutines", "_call_stub_return_address"},
};

struct reader {
	const struct capture_host *host;
	uint32_t tid;
	bool failed; /* every read after a failed one gives 0 */
	uint64_t exports[EXPORT_COUNT];
	uint64_t fields[WANTED_COUNT]; /* a static field's address, or another's offset */
};

struct name {
	char text[NAME_SIZE];
};

static uint64_t read_number(struct reader *reader, uint64_t address, size_t size)
{
	const struct capture_host *host = reader->host;
	uint64_t value = 0;
	reader->failed = reader->failed || host->read_memory(host->context, reader->tid, address,
							     &value, size) != size;
	return reader->failed ? 0 : value;
}

static uint64_t read_word(struct reader *reader, uint64_t address)
{
	return read_number(reader, address, sizeof(uint64_t));
}

/* Reads the string that the word at `address` points to. It is empty for a null pointer. */
static struct name read_name(struct reader *reader, uint64_t address)
{
	const struct capture_host *host = reader->host;
	struct name name = {{0}};
	uint64_t text = read_word(reader, address);
	if (text)
		host->read_memory(host->context, reader->tid, text, name.text, NAME_SIZE - 1);
	return name;
}

/* Before Java 11, JVMFlag was called Flag. */
static struct name read_type_name(struct reader *reader, uint64_t address)
{
	struct name name = read_name(reader, address);
	return strcmp(name.text, "Flag") ? name : (struct name){"JVMFlag"};
}

static void find_fields(struct reader *reader)
{
	const uint64_t *layout = reader->exports;
	for (uint64_t index = 0; index < ROWS_MAX; index++) {
		uint64_t row = layout[FIELDS] + index * layout[FIELD_STRIDE];
		struct name type = read_type_name(reader, row + layout[FIELD_TYPE]);
		if (!type.text[0])
			return;
		for (size_t i = 0; i < WANTED_COUNT; i++)
			if (!strcmp(type.text, wanted_fields[i].type) &&
			    !strcmp(read_name(reader, row + layout[FIELD_NAME]).text,
				    wanted_fields[i].name))
				reader->fields[i] =
					read_word(reader, row + layout[FIELD_ADDRESS])
						?: read_word(reader, row + layout[FIELD_OFFSET]);
	}
}

static uint64_t find_flag_size(struct reader *reader)
{
	const uint64_t *layout = reader->exports;
	for (uint64_t index = 0; index < ROWS_MAX && !reader->failed; index++) {
		uint64_t row = layout[TYPES] + index * layout[TYPE_STRIDE];
		if (!strcmp(read_type_name(reader, row + layout[TYPE_NAME]).text, "JVMFlag"))
			return read_word(reader, row + layout[TYPE_SIZE]);
	}
	return 0;
}

/* A JVM that is too old to have the flag never preserves the frame pointer. */
static bool preserves_frame_pointer(struct reader *reader)
{
	uint64_t size = find_flag_size(reader);
	uint64_t flags = read_word(reader, reader->fields[FLAGS]);
	uint64_t count = read_word(reader, reader->fields[FLAG_COUNT]);
	for (uint64_t index = 0; index < MIN(count, ROWS_MAX) && !reader->failed; index++) {
		uint64_t flag = flags + index * size;
		if (!strcmp(read_name(reader, flag + reader->fields[FLAG_NAME]).text,
			    "PreserveFramePointer"))
			return read_number(reader,
					   read_word(reader, flag + reader->fields[FLAG_VALUE]), 1);
	}
	return false;
}

/* This fails in the JVM's first moments, before it has generated its interpreter. */
static void find_interpreter(struct reader *reader, struct capture_jvm *jvm)
{
	uint64_t queue = read_word(reader, reader->fields[INTERPRETER]);
	jvm->call_stub_return = read_word(reader, reader->fields[CALL_STUB_RETURN]);
	jvm->interpreter = read_word(reader, queue + reader->fields[QUEUE_START]);
	jvm->interpreter_size =
		read_number(reader, queue + reader->fields[QUEUE_SIZE], sizeof(uint32_t));
}

void hotspot_examine(const struct mapping *library, uint32_t tid, struct capture_jvm *jvm)
{
	struct reader reader = {.host = library->host, .tid = tid};
	struct object *object = library->module->object;
	if (!object || !object_info(object)->is_64_bit ||
	    !object_find_exports(object, export_names, EXPORT_COUNT, reader.exports))
		return;
	for (size_t i = 0; i < EXPORT_COUNT; i++)
		reader.exports[i] = read_word(&reader, reader.exports[i] + library->bias);
	find_fields(&reader);
	bool preserves = preserves_frame_pointer(&reader);
	if (reader.failed)
		return;
	jvm->kind = preserves ? JVM_WITH_FRAME_POINTERS : JVM_WITHOUT_FRAME_POINTERS;
	find_interpreter(&reader, jvm);
}
