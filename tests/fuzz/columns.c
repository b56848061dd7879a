/*
 * What lies behind a recording's checksums and compression. The input is a byte that picks the
 * command, and then columns with a mark after each, so that a mutation may change a column's size.
 * Every COLUMN_COUNT of them are packed as a chunk.
 */
#include <zstd.h>

#include "format/packer.h"
#include "lib/format/layout.h"
#include "tests/fuzz/fuzz.h"

static const char mark[] = {'\xfe', '|', '\xfd'};

static struct cursor take_column(struct cursor *in)
{
	const uint8_t *end = in->left ? memmem(in->at, in->left, mark, sizeof(mark)) : NULL;
	struct cursor column = cursor_slice(in, end ? (size_t)(end - in->at) : in->left);
	if (end)
		cursor_bytes(in, sizeof(mark));
	return column;
}

static void take_payload(struct cursor *in, struct buffer *payload)
{
	CLEANUP(buffer_deinit) struct buffer table = {0};
	CLEANUP(buffer_deinit) struct buffer columns = {0};
	for (int i = 0; i < COLUMN_COUNT && in->left; i++) {
		struct cursor column = take_column(in);
		buffer_add_varint(&table, column.left);
		buffer_add(&columns, column.at, column.left);
	}
	buffer_clear(payload);
	buffer_add_varint(payload, table.size);
	buffer_add(payload, table.bytes, table.size);
	buffer_add(payload, columns.bytes, columns.size);
}

void fuzz_columns(struct cursor in)
{
	static struct format_packer *packer;
	static struct format_chunk chunk;
	CLEANUP(buffer_deinit) struct buffer file = {0};
	struct error error;
	packer = packer ?: format_packer_create();
	uint8_t choice = cursor_u8(&in);
	format_add_header(&file);
	while (in.left) {
		take_payload(&in, &chunk.payload);
		REQUIRE(format_pack(packer, &chunk, &file, &error) == 0);
	}
	fuzz_readers(file.bytes, file.size, choice);
}

void seed_columns(struct cursor recording, struct buffer *seed)
{
	buffer_add_u8(seed, (uint8_t)recording.left);
	cursor_bytes(&recording, HEADER_SIZE);
	while (recording.left) {
		struct cursor header = cursor_slice(&recording, HEADER_SIZE), columns[COLUMNS_MAX];
		cursor_u64(&header);
		struct cursor packed = cursor_slice(&recording, cursor_u32(&header));
		size_t size = cursor_u32(&header);
		AUTO_FREE void *payload = malloc(size);
		REQUIRE(ZSTD_decompress(payload, size, packed.at, packed.left) == size);
		REQUIRE(format_split_columns(payload, size, columns));
		for (int i = 0; i < COLUMN_COUNT; i++) {
			buffer_add(seed, columns[i].at, columns[i].left);
			buffer_add(seed, mark, sizeof(mark));
		}
	}
}
