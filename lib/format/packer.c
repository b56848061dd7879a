#include "format/packer.h"

#include <zstd.h>

#include "lib/format/layout.h"

enum {
	/*
	 * Symbol names gain from a high level. A large chunk means that events are arriving fast,
	 * and then speed matters more than size.
	 */
	SMALL_CHUNK_LEVEL = 7,
	LARGE_CHUNK_LEVEL = 1,
	LARGE_CHUNK = 256 << 10,
	/*
	 * Short matches among frame codes are coincidences that cost more than they save, so a
	 * large column of them is compressed as a zstd frame of its own, with these settings.
	 */
	CODES_LEVEL = 1,
	CODES_MATCH_MIN = 7,
	OWN_FRAME_MIN = 4096,
	/* A column gets entropy tables of its own once it is large enough to pay for them. */
	OWN_BLOCK_MIN = 128,
	BLOCK_OVERHEAD_MAX = 32,
};

struct format_packer {
	ZSTD_CCtx *zstd;
};

static void add_header(struct buffer *out, uint32_t magic, const void *body)
{
	const uint32_t frame[] = {magic, HEADER_BODY_SIZE};
	uint8_t *header = out->bytes + out->size;
	memcpy(header, frame, sizeof(frame));
	memcpy(header + sizeof(frame), body, HEADER_CHECKED_SIZE - sizeof(frame));
	uint32_t check = format_checksum(header, HEADER_CHECKED_SIZE);
	memcpy(header + HEADER_CHECKED_SIZE, &check, sizeof(check));
	out->size += HEADER_SIZE;
}

void format_add_header(struct buffer *out)
{
	struct {
		char signature[8];
		uint16_t version, oldest_reader;
	} body = {.version = FORMAT_VERSION, .oldest_reader = FORMAT_OLDEST_READER};
	memcpy(body.signature, FILE_SIGNATURE, sizeof(body.signature));
	if (buffer_room(out, HEADER_SIZE))
		add_header(out, FILE_MAGIC, &body);
}

struct format_packer *format_packer_create(void)
{
	AUTO_FREE struct format_packer *packer = calloc(1, sizeof(*packer));
	if (!packer)
		return NULL;
	packer->zstd = ZSTD_createCCtx();
	return packer->zstd ? TAKE(packer) : NULL;
}

void format_packer_destroy(struct format_packer *packer)
{
	if (packer)
		ZSTD_freeCCtx(packer->zstd);
	free(packer);
}

struct payload {
	const uint8_t *bytes;
	size_t size;
	struct cursor columns[COLUMNS_MAX]; /* all empty if the payload is malformed */
};

/*
 * Compresses the payload from `start` to `end` as one zstd frame. `out` has room for the worst
 * case, so zstd never needs a second call to finish a block. Returns zstd's result, which is 0 on
 * success.
 */
static size_t add_frame(ZSTD_CCtx *zstd, const struct payload *payload, size_t start, size_t end,
			bool is_codes, ZSTD_outBuffer *out)
{
	ZSTD_inBuffer in = {.src = payload->bytes, .pos = start};
	int level = payload->size < LARGE_CHUNK ? SMALL_CHUNK_LEVEL : LARGE_CHUNK_LEVEL;
	ZSTD_CCtx_reset(zstd, ZSTD_reset_session_only);
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, is_codes ? CODES_LEVEL : level);
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_minMatch, is_codes ? CODES_MATCH_MIN : 0);
	ZSTD_CCtx_setPledgedSrcSize(zstd, end - start);
	for (size_t i = 1; i < COLUMNS_MAX; i++) {
		const struct cursor *column = &payload->columns[i];
		in.size = column->left ? (size_t)(column->at - payload->bytes) : 0;
		if (in.size <= start || in.size >= end ||
		    (in.size - in.pos < OWN_BLOCK_MIN && column->left < OWN_BLOCK_MIN))
			continue;
		size_t result = ZSTD_compressStream2(zstd, out, &in, ZSTD_e_flush);
		if (result)
			return result;
	}
	in.size = end;
	return ZSTD_compressStream2(zstd, out, &in, ZSTD_e_end);
}

static size_t compress(ZSTD_CCtx *zstd, const struct buffer *whole, ZSTD_outBuffer *out)
{
	struct payload payload = {.bytes = whole->bytes, .size = whole->size};
	if (!format_split_columns(whole->bytes, whole->size, payload.columns))
		memset(payload.columns, 0, sizeof(payload.columns));
	const struct cursor *codes = &payload.columns[COLUMN_FRAME_CODES];
	if (codes->left < OWN_FRAME_MIN)
		return add_frame(zstd, &payload, 0, whole->size, false, out);
	size_t start = (size_t)(codes->at - whole->bytes), end = start + codes->left;
	size_t result = add_frame(zstd, &payload, 0, start, false, out);
	result = result ?: add_frame(zstd, &payload, start, end, true, out);
	return result ?: add_frame(zstd, &payload, end, whole->size, false, out);
}

int format_pack(struct format_packer *packer, const struct format_chunk *chunk, struct buffer *out,
		struct error *error)
{
	const struct buffer *payload = &chunk->payload;
	size_t bound = ZSTD_compressBound(payload->size) + (COLUMNS_MAX + 3UL) * BLOCK_OVERHEAD_MAX;
	uint8_t *room = buffer_room(out, HEADER_SIZE + bound);
	if (!room)
		return error_no_memory(error);
	ZSTD_outBuffer packed = {.dst = room + HEADER_SIZE, .size = bound};
	size_t result = compress(packer->zstd, payload, &packed);
	if (result)
		return error_set(error, ENOMEM, "cannot compress the recording: %s",
				 ZSTD_isError(result) ? ZSTD_getErrorName(result) : "no room");
	const uint32_t body[] = {(uint32_t)packed.pos, (uint32_t)payload->size,
				 format_checksum(packed.dst, packed.pos)};
	add_header(out, CHUNK_MAGIC, body);
	out->size += packed.pos;
	return 0;
}
