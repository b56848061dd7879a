#include "lib/import/scout.h"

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

/* Damage is left for the real reading to report. */
static int run_ahead(const struct scout *scout, ZSTD_DCtx *zstd, void *scrap, struct error *error)
{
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

int scout_check(struct scout *scout, uint64_t packed, uint64_t unpacked, struct error *error)
{
	if (!scout->start.size || unpacked < SUSPICIOUS_SIZE + SUSPICIOUS_RATIO * packed)
		return 0;
	AUTO_FREE void *scrap = malloc(SCRAP_SIZE);
	ZSTD_DCtx *zstd = ZSTD_createDCtx();
	int result = scrap && zstd ? run_ahead(scout, zstd, scrap, error) : error_no_memory(error);
	ZSTD_freeDCtx(zstd);
	scout->start.size = 0;
	return result;
}

void scout_deinit(struct scout *scout)
{
	buffer_deinit(&scout->start);
}
