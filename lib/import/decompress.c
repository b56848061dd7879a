/* Gzip and zstd as stream filters. Damage ends the stream there, marked as cut. */
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/budget.h"
#include "import/stream.h"
#include "lib/import/scout.h"

enum {
	PULL_SIZE = 128 * 1024,
	GZIP_WINDOW = 16 + MAX_WBITS,
};

struct gzip {
	z_stream zlib;
	bool in_member;
	uint64_t unpacked;
	struct scout scout;
};

static int start_scout(struct scout *scout, struct byte_stream *in, struct error *error)
{
	if (in->unlimited)
		return 0;
	TRY(byte_stream_fill(in, SCOUT_RANGE, error));
	buffer_add(&scout->start, in->window.at, MIN(in->window.left, SCOUT_RANGE));
	scout->stored_max = in->given;
	return scout->start.failed ? error_no_memory(error) : 0;
}

static int start_gzip(struct gzip *gzip, struct byte_stream *in, struct error *error)
{
	gzip->scout.is_gzip = true;
	TRY(start_scout(&gzip->scout, in, error));
	return inflateInit2(&gzip->zlib, GZIP_WINDOW) == Z_OK ? 0 : error_no_memory(error);
}

static int pull_gzip(void *state, struct byte_stream *in, struct buffer *out, struct error *error)
{
	struct gzip *gzip = state;
	z_stream *zlib = &gzip->zlib;
	if (!zlib->state)
		TRY(start_gzip(gzip, in, error));
	TRY(byte_stream_fill(in, 1, error));
	if (!in->window.left && !gzip->in_member)
		return 0;
	uInt offered = (uInt)MIN(in->window.left, PULL_SIZE);
	zlib->next_in = (Bytef *)in->window.at;
	zlib->avail_in = offered;
	zlib->next_out = buffer_room(out, PULL_SIZE);
	zlib->avail_out = PULL_SIZE;
	int result = zlib->next_out ? inflate(zlib, Z_NO_FLUSH) : Z_MEM_ERROR;
	if (result == Z_MEM_ERROR)
		return error_no_memory(error);
	byte_stream_consume(in, offered - zlib->avail_in);
	out->size += PULL_SIZE - zlib->avail_out;
	gzip->unpacked += PULL_SIZE - zlib->avail_out;
	uint64_t packed = in->given - in->window.left;
	TRY(budget_check_gunzipped(gzip->unpacked, in->unlimited ? BUDGET_UNLIMITED : packed,
				   error));
	TRY(scout_check(&gzip->scout, packed, gzip->unpacked, error));
	gzip->in_member = result == Z_OK;
	if (result == Z_OK || (result == Z_STREAM_END && inflateReset(zlib) == Z_OK))
		return 1;
	in->cut = true;
	return 0;
}

static void deinit_gzip(void *state)
{
	struct gzip *gzip = state;
	inflateEnd(&gzip->zlib);
	scout_deinit(&gzip->scout);
}

struct zstd {
	ZSTD_DCtx *context;
	bool in_frame;
	uint64_t unpacked;
	struct scout scout;
};

static int start_zstd(struct zstd *zstd, struct byte_stream *in, struct error *error)
{
	TRY(start_scout(&zstd->scout, in, error));
	zstd->context = ZSTD_createDCtx();
	return zstd->context ? 0 : error_no_memory(error);
}

static int pull_zstd(void *state, struct byte_stream *in, struct buffer *out, struct error *error)
{
	struct zstd *zstd = state;
	if (!zstd->context)
		TRY(start_zstd(zstd, in, error));
	TRY(byte_stream_fill(in, 1, error));
	if (!in->window.left && !zstd->in_frame)
		return 0;
	ZSTD_inBuffer packed = {in->window.at, in->window.left, 0};
	ZSTD_outBuffer plain = {buffer_room(out, PULL_SIZE), PULL_SIZE, 0};
	if (!plain.dst)
		return error_no_memory(error);
	size_t result = ZSTD_decompressStream(zstd->context, &plain, &packed);
	if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
		return error_no_memory(error);
	if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge)
		return error_set(
			error, E2BIG,
			"its zstd window is over 128 MiB; unpack it first: zstd -d --long=31");
	byte_stream_consume(in, packed.pos);
	out->size += plain.pos;
	zstd->unpacked += plain.pos;
	TRY(scout_check(&zstd->scout, in->given - in->window.left, zstd->unpacked, error));
	zstd->in_frame = result != 0;
	if (!ZSTD_isError(result) && (packed.pos || plain.pos))
		return 1;
	in->cut = true;
	return 0;
}

static void deinit_zstd(void *state)
{
	struct zstd *zstd = state;
	ZSTD_freeDCtx(zstd->context);
	scout_deinit(&zstd->scout);
}

int byte_stream_decompress(struct byte_stream *stream, struct error *error)
{
	static const struct stream_filter gzip = {pull_gzip, sizeof(struct gzip), deinit_gzip};
	static const struct stream_filter zstd = {pull_zstd, sizeof(struct zstd), deinit_zstd};
	TRY(byte_stream_fill(stream, sizeof(uint32_t), error));
	struct cursor start = stream->window;
	uint32_t magic = cursor_u32(&start);
	if ((magic & 0xffffff) == 0x088b1f)
		return byte_stream_filter(stream, &gzip, error);
	/* The files that pzstd writes start with a skippable frame. */
	if (magic == ZSTD_MAGICNUMBER || magic == ZSTD_MAGIC_SKIPPABLE_START)
		return byte_stream_filter(stream, &zstd, error);
	return 0;
}
