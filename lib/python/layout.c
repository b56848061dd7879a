#include "lib/python/layout.h"

#include "base/cursor.h"

/* tests/live/python_layout.bats compares all of this file with each version's headers. */

#define SAME_BEFORE_3_13                                                                 \
	.thread_interpreter = 16, .object_type = 8, .object_size = 16, .bytes_data = 32, \
	.string_length = 16, .string_state = 32, .string_kind_bit = 2

static const struct python_layout layouts[LAYOUT_OFFSETS_MINOR - LAYOUT_MINOR_MIN] = {
	{
		SAME_BEFORE_3_13,
		.style = STYLE_ONE_EACH,
		.runtime_interpreters = 32,
		.thread_frame = 24,
		.thread_cframe = 48,
		.frame_previous = 24,
		.frame_code = 32,
		.frame_instruction = 96,
		.code_name = 112,
		.code_file = 104,
		.code_first_line = 40,
		.code_lines = 120,
		.code_bytecode = 48,
		.string_ascii_data = 48,
		.string_wide_data = 72,
	},
	{
		SAME_BEFORE_3_13,
		.style = STYLE_FLAGGED,
		.has_cframe = true,
		.runtime_interpreters = 40,
		.thread_frame = 56,
		.cframe_frame = 8,
		.cframe_previous = 16,
		.frame_previous = 48,
		.frame_code = 32,
		.frame_instruction = 56,
		.frame_entry = 68,
		.code_name = 128,
		.code_file = 112,
		.code_first_line = 72,
		.code_lines = 136,
		.code_bytecode = 184,
		.string_ascii_data = 48,
		.string_wide_data = 72,
	},
	{
		SAME_BEFORE_3_13,
		.style = STYLE_ENTRY_FRAMES,
		.has_cframe = true,
		.runtime_interpreters = 40,
		.thread_frame = 56,
		.cframe_previous = 8,
		.frame_previous = 8,
		.frame_instruction = 56,
		.frame_entry = 70,
		.code_name = 128,
		.code_file = 112,
		.code_first_line = 68,
		.code_lines = 136,
		.code_bytecode = 192,
		.string_ascii_data = 40,
		.string_wide_data = 56,
	},
};

bool layout_of_version(unsigned minor, struct python_layout *layout)
{
	if (minor < LAYOUT_MINOR_MIN || minor >= LAYOUT_OFFSETS_MINOR)
		return false;
	*layout = layouts[minor - LAYOUT_MINOR_MIN];
	return true;
}

/*
 * The debug offsets are 64-bit words, in a group for each structure. Only their header is promised
 * to stay. So far the groups have only moved and grown, and this says where each begins.
 */
static const struct offset_groups {
	uint8_t thread;
	uint8_t frame;
	uint8_t code;
	uint8_t object;
	uint8_t bytes;
	uint8_t string;
} groups_by_minor[LAYOUT_MINOR_MAX + 1 - LAYOUT_OFFSETS_MINOR] = {
	{19, 28, 34, 44, 64, 67},
	{22, 31, 39, 50, 74, 77},
};

enum {
	WORD_VERSION = 1,
	WORD_FREE_THREADED = 2,
	WORD_INTERPRETERS = 5,
	WORD_INTERPRETER_NEXT = 8,
	RELEASE_CANDIDATE = 0xc, /* the layout may change until this release level */
	LARGE_OFFSET_MAX = 1 << 24,
	FIELD_OFFSET_MAX = LAYOUT_OBJECT_MAX - 32,
};

struct offsets {
	struct cursor all;
	bool is_sound;
};

static uint32_t word_at(struct offsets *offsets, size_t index, uint64_t max)
{
	struct cursor cursor = offsets->all;
	cursor_array(&cursor, index, sizeof(uint64_t));
	uint64_t word = cursor_u64(&cursor);
	offsets->is_sound &= !cursor.failed && word <= max;
	return (uint32_t)word;
}

static uint32_t field_at(struct offsets *offsets, size_t index)
{
	return word_at(offsets, index, FIELD_OFFSET_MAX);
}

bool layout_from_debug_offsets(const void *bytes, size_t size, uint32_t *version,
			       struct python_layout *layout)
{
	static const char cookie[8] = "xdebugpy";
	struct offsets offsets = {cursor_over(bytes, size), true};
	*version = 0;
	if (size < sizeof(cookie) || memcmp(bytes, cookie, sizeof(cookie)) != 0)
		return false;
	*version = word_at(&offsets, WORD_VERSION, UINT32_MAX);
	unsigned minor = *version >> 16 & 0xff;
	if (*version >> 24 != 3 || minor < LAYOUT_OFFSETS_MINOR || minor > LAYOUT_MINOR_MAX ||
	    (*version >> 4 & 0xf) < RELEASE_CANDIDATE)
		return false;
	struct offset_groups at = groups_by_minor[minor - LAYOUT_OFFSETS_MINOR];
	bool is_free_threaded = word_at(&offsets, WORD_FREE_THREADED, 1);
	bool has_copies = is_free_threaded && minor >= 14;
	*layout = (struct python_layout){
		.style = STYLE_ENTRY_FRAMES,
		.is_free_threaded = is_free_threaded,
		.runtime_interpreters = word_at(&offsets, WORD_INTERPRETERS, LARGE_OFFSET_MAX),
		.interpreter_next = word_at(&offsets, WORD_INTERPRETER_NEXT, LARGE_OFFSET_MAX),
		.thread_interpreter = field_at(&offsets, at.thread + 3),
		.thread_frame = field_at(&offsets, at.thread + 4),
		.frame_previous = field_at(&offsets, at.frame + 1),
		.frame_code = field_at(&offsets, at.frame + 2),
		.frame_instruction = field_at(&offsets, at.frame + 3),
		.frame_entry = field_at(&offsets, at.frame + 5),
		.object_type = field_at(&offsets, at.object + 1),
		.object_size = field_at(&offsets, at.bytes + 1),
		.code_file = field_at(&offsets, at.code + 1),
		.code_name = field_at(&offsets, at.code + 3),
		.code_lines = field_at(&offsets, at.code + 4),
		.code_first_line = field_at(&offsets, at.code + 5),
		.code_bytecode = field_at(&offsets, at.code + 9),
		.code_copies = has_copies ? field_at(&offsets, at.code + 10) : 0,
		.bytes_data = field_at(&offsets, at.bytes + 2),
		.string_state = field_at(&offsets, at.string + 1),
		.string_length = field_at(&offsets, at.string + 2),
		.string_kind_bit = has_copies ? 8 : 2,
		.string_ascii_data = field_at(&offsets, at.string + 3),
	};
	layout->string_wide_data = layout->string_ascii_data + 16;
	return offsets.is_sound;
}
