#include "lib/import/scout.h"

#include <zlib.h>
#include <zstd.h>

#include "base/budget.h"
#include "base/cleanup.h"
#include "import/stream.h"

enum {
	/* Few honest files expand this much, and they only lose the time that the scout takes. */
	SUSPICIOUS_RATIO = 200,
	SUSPICIOUS_SIZE = 4 << 20,
	SCRAP_SIZE = 128 << 10,
};

static void free_zstd(ZSTD_DCtx **zstd)
{
	ZSTD_freeDCtx(*zstd);
}

static int run_ahead_zstd(const struct scout *scout, void *scrap, struct error *error)
{
	CLEANUP(free_zstd) ZSTD_DCtx *zstd = ZSTD_createDCtx();
	if (!zstd)
		return error_no_memory(error);
	ZSTD_inBuffer packed = {scout->start.bytes, scout->start.size, 0};
	for (uint64_t unpacked = 0;;) {
		size_t before = packed.pos;
		ZSTD_outBuffer plain = {scrap, SCRAP_SIZE, 0};
		if (ZSTD_isError(ZSTD_decompressStream(zstd, &plain, &packed)) ||
		    (!plain.pos && packed.pos == before))
			return 0;
		unpacked += plain.pos;
		uint64_t stored = scout->overhead + packed.pos + STREAM_READ_SIZE;
		TRY(budget_check_unpacked(unpacked, MIN(stored, scout->stored_max), error));
	}
}

static int run_ahead_gzip(const struct scout *scout, void *scrap, struct error *error)
{
	CLEANUP(inflateEnd)
	z_stream zlib = {.next_in = scout->start.bytes, .avail_in = (uInt)scout->start.size};
	if (inflateInit2(&zlib, 16 + MAX_WBITS) != Z_OK)
		return error_no_memory(error);
	for (uint64_t unpacked = 0;;) {
		zlib.next_out = scrap;
		zlib.avail_out = SCRAP_SIZE;
		int result = inflate(&zlib, Z_NO_FLUSH);
		if (result != Z_OK && (result != Z_STREAM_END || inflateReset(&zlib) != Z_OK))
			return 0;
		unpacked += SCRAP_SIZE - zlib.avail_out;
		TRY(budget_check_gunzipped(unpacked, scout->start.size - zlib.avail_in, error));
	}
}

int scout_check(struct scout *scout, uint64_t packed, uint64_t unpacked, struct error *error)
{
	if (!scout->start.size || unpacked < SUSPICIOUS_SIZE + SUSPICIOUS_RATIO * packed)
		return 0;
	AUTO_FREE void *scrap = malloc(SCRAP_SIZE);
	if (!scrap)
		return error_no_memory(error);
	/* Both leave damage for the real reading to report. */
	int result = scout->is_gzip ? run_ahead_gzip(scout, scrap, error)
				    : run_ahead_zstd(scout, scrap, error);
	scout->start.size = 0;
	return result;
}

void scout_deinit(struct scout *scout)
{
	buffer_deinit(&scout->start);
}
