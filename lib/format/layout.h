/* The numbers of the .frec format. docs/format.md says what they mean. */
#pragma once

#include <stdint.h>

#include "base/cursor.h"

enum {
	FORMAT_VERSION = 1,
	FORMAT_OLDEST_READER = 1,

	/* Both kinds of header are zstd skippable frames, so `zstd -d` reads a whole file. */
	FILE_MAGIC = 0x184d2a56,
	CHUNK_MAGIC = 0x184d2a57,
	HEADER_SIZE = 24,
	HEADER_BODY_SIZE = HEADER_SIZE - 8,
	HEADER_CHECKED_SIZE = HEADER_SIZE - 4,

	PAYLOAD_MAX = 64 << 20,
	PACKED_MAX = PAYLOAD_MAX + (PAYLOAD_MAX >> 7),
};

#define FILE_SIGNATURE "flamerec"

enum column {
	COLUMN_PLACE,
	COLUMN_DEFINITIONS,
	COLUMN_SYMBOL_NAMES,
	COLUMN_SYMBOL_HEADS,
	COLUMN_SYMBOL_STARTS,
	COLUMN_SYMBOL_SIZES,
	COLUMN_SYMBOL_LIVES,
	COLUMN_CHAIN_PARENTS,
	COLUMN_FRAME_CODES,
	COLUMN_FRAME_IDS,
	COLUMN_FRAME_NEAR,
	COLUMN_FRAME_FAR,
	COLUMN_BITS,
	COLUMN_TYPES,
	COLUMN_THREADS,
	COLUMN_CPUS,
	COLUMN_TIMES,
	COLUMN_SAMPLE_TIMES,
	COLUMN_SAMPLE_HEADS,
	COLUMN_SAMPLE_NUMBERS,
	COLUMN_STACK_CODES,
	COLUMN_STACK_IDS,
	COLUMN_WAITS,
	COLUMN_DETAILS,
	COLUMN_COUNT, /* in version 1; the table of records may give its fields later ones */
	COLUMNS_MAX = 32,
};

enum symbol_head {
	SYMBOL_ALIGNED = 1 << 0, /* the step to its start is stored in units of 16 */
	SYMBOL_HAS_LIFE = 1 << 1,
	SYMBOL_FLAG_BITS = 2,
};

enum frame_code {
	FRAME_NEAR,
	FRAME_FAR,
	FRAME_NAMED,
	FRAME_KNOWN,
	FRAME_FIRST_RANK,
	FRAME_ENDS_CHAIN = 1 << 7, /* a flag on the code of a chain's last frame */
};

/*
 * The first release takes any later marker for damage. So those are stored as this one with a name,
 * which that release shows.
 */
#define WIRE_MARKER_MAX MARKER_FILTERED
#define WIRE_NAME_OF_GAP "[gap]"

enum thread_code {
	THREAD_SAME,
	THREAD_NEW,
	THREAD_FIRST_SLOT,
};

enum sample_head {
	SAMPLE_NEW_PERIOD = 1 << 0,
	SAMPLE_HAS_COUNT = 1 << 1,
	SAMPLE_HAS_VALUES = 1 << 2,
	SAMPLE_FLAG_BITS = 3,
};

enum stack_code {
	STACK_NONE,
	STACK_NEXT_CHAIN,
	STACK_AS_BEFORE,
	STACK_BY_ID,
};

enum {
	WAIT_STATE_BITS = 4
};

uint32_t format_checksum(const void *bytes, size_t size);

/* Splits a payload into its columns. Those that it lacks are empty. False if it is malformed. */
bool format_split_columns(const void *payload, size_t size, struct cursor columns[COLUMNS_MAX]);
