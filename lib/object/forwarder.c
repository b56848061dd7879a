#include "lib/object/forwarder.h"

#include "base/cursor.h"

#define X86_ENDBR64 0xfa1e0ff3
#define X86_JUMP 0xe9
#define X86_SHORT_JUMP 0xeb
#define ARM64_BTI_C 0xd503245f
#define ARM64_BRANCH 0x05 /* the top six bits */

uint64_t forwarder_target(const struct object *object, uint64_t start)
{
	uint8_t bytes[9];
	struct cursor code = cursor_over(bytes, object_read(object, start, bytes, sizeof(bytes)));
	struct cursor after_landing_pad = code;
	uint32_t first = cursor_u32(&after_landing_pad);
	if (first == X86_ENDBR64 || first == ARM64_BTI_C) {
		code = after_landing_pad;
		start += sizeof(first);
	}
	if (object_info(object)->machine == EM_AARCH64) {
		uint32_t word = cursor_u32(&code);
		return word >> 26 == ARM64_BRANCH ? start + (uint64_t)((int32_t)(word << 6) >> 4)
						  : 0;
	}
	uint8_t operation = object_info(object)->machine == EM_X86_64 ? cursor_u8(&code) : 0;
	if (operation == X86_SHORT_JUMP)
		return start + 2 + (uint64_t)(int8_t)cursor_u8(&code);
	return operation == X86_JUMP ? start + 5 + (uint64_t)(int32_t)cursor_u32(&code) : 0;
}
