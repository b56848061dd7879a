#include "report/analysis/annotate/x86_length.h"

#include "base/cursor.h"

enum opcode_map {
	MAP_NONE,
	MAP_0F,
	MAP_0F38,
	MAP_0F3A,
};

static bool is_prefix(uint8_t byte)
{
	static const uint8_t legacy[] = {0x2e, 0x3e, 0x64, 0x65, 0x66, 0x67, 0xf0, 0xf2, 0xf3};
	return (byte & 0xf0) == 0x40 || memchr(legacy, byte, sizeof(legacy));
}

/* Reads up to and including the opcode. */
static unsigned read_opcode(struct cursor *in, uint8_t *opcode)
{
	uint8_t first = cursor_u8(in);
	while (is_prefix(first))
		first = cursor_u8(in);
	uint8_t second = cursor_u8(in);
	unsigned map = MAP_NONE;
	if (first == 0xc5) {
		map = MAP_0F;
	} else if (first == 0xc4 || first == 0x62) {
		map = second & 7;
		cursor_bytes(in, first == 0xc4 ? 1 : 2);
	} else if (first == 0x0f && (second == 0x38 || second == 0x3a)) {
		map = second == 0x38 ? MAP_0F38 : MAP_0F3A;
	} else if (first == 0x0f && (second == 0x01 || second == 0x1c || second == 0x1e ||
				     second == 0xae || second == 0xc7)) {
		*opcode = second;
		return MAP_0F;
	}
	*opcode = cursor_u8(in);
	return map;
}

static void skip_operand(struct cursor *in)
{
	uint8_t modrm = cursor_u8(in);
	unsigned mode = modrm >> 6, base = modrm & 7;
	if (mode != 3 && base == 4)
		base = cursor_u8(in) & 7;
	cursor_bytes(in, mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0);
}

size_t x86_length_of_extension(const uint8_t *bytes, size_t size)
{
	enum {
		LENGTH_MAX = 15,
		VZEROUPPER = 0x77
	};
	static const uint8_t with_immediate[] = {0x70, 0x71, 0x72, 0x73, 0xc2, 0xc4, 0xc5, 0xc6};
	size = size < LENGTH_MAX ? size : LENGTH_MAX;
	struct cursor in = cursor_over(bytes, size);
	uint8_t opcode;
	unsigned map = read_opcode(&in, &opcode);
	if (map != MAP_0F || opcode != VZEROUPPER)
		skip_operand(&in);
	if (map == MAP_0F3A ||
	    (map == MAP_0F && memchr(with_immediate, opcode, sizeof(with_immediate))))
		cursor_u8(&in);
	return map == MAP_NONE || in.failed ? 0 : size - in.left;
}
