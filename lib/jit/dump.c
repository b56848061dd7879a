#include "base/cursor.h"
#include "jit/files.h"

enum {
	MAGIC = 0x4a695444,
	HEADER_SIZE = 40,
	FLAG_CPU_COUNTER = 1,
	RECORD_HEADER_SIZE = 16,
	RECORD_LOAD = 0,
	RECORD_MOVE = 1,
	IDS_AND_ADDRESS_SIZE = 16, /* pid, tid, and an address that the next one repeats */
};

/*
 * This and parse_record set `skip` to the size of the header or the record. They leave it at 0 if
 * more bytes must be read first.
 */
static void parse_header(struct jit_dump *dump, struct cursor bytes)
{
	uint32_t magic = cursor_u32(&bytes);
	cursor_u32(&bytes); /* version */
	uint32_t size = cursor_u32(&bytes);
	cursor_bytes(&bytes, 20); /* machine, padding, pid and time */
	uint64_t flags = cursor_u64(&bytes);
	if (bytes.failed)
		return;
	dump->started = true;
	dump->refused = magic != MAGIC || size < HEADER_SIZE;
	dump->timed = !(flags & FLAG_CPU_COUNTER);
	dump->skip = size;
}

static int parse_record(struct jit_dump *dump, struct jit_table *table, struct cursor bytes)
{
	uint32_t type = cursor_u32(&bytes);
	uint32_t size = cursor_u32(&bytes);
	struct jit_code code = {.born = cursor_u64(&bytes), .born_is_guess = !dump->timed};
	/*
	 * A compiler that writes through a mapping extends the file first, so a size of zero means
	 * that the record has not been written yet.
	 */
	if (bytes.failed || size < RECORD_HEADER_SIZE)
		return 0;
	struct cursor body = cursor_slice(&bytes, MIN(size, JIT_PIECE_MIN) - RECORD_HEADER_SIZE);
	if (body.failed)
		return 0;
	dump->skip = size;
	if (!dump->timed)
		code.born = ++dump->untimed_count;

	cursor_bytes(&body, IDS_AND_ADDRESS_SIZE);
	uint64_t from = type == RECORD_MOVE ? cursor_u64(&body) : 0;
	code.start = cursor_u64(&body);
	code.size = cursor_u64(&body);
	cursor_u64(&body); /* the code's number */
	if (body.failed)
		return 0;
	if (type == RECORD_LOAD)
		return jit_table_add(table, code, (const char *)body.at, body.left);
	return type == RECORD_MOVE ? jit_table_move(table, from, code) : 0;
}

int jit_dump_parse(struct jit_dump *dump, struct jit_table *table, const void *bytes, size_t size,
		   size_t *taken)
{
	struct cursor rest = cursor_over(bytes, size);
	while (rest.left && !dump->refused) {
		if (!dump->skip && !dump->started)
			parse_header(dump, rest);
		else if (!dump->skip)
			TRY(parse_record(dump, table, rest));
		if (!dump->skip)
			break;
		size_t step = MIN(dump->skip, rest.left);
		cursor_bytes(&rest, step);
		dump->skip -= step;
	}
	*taken = size - rest.left;
	return 0;
}
