#include "lib/object/elf_note.h"

static void skip_padding(struct cursor *notes, const uint8_t *start, size_t alignment)
{
	size_t padding = -(size_t)(notes->at - start) & (alignment - 1);
	cursor_bytes(notes, MIN(padding, notes->left));
}

bool elf_note_find(struct cursor notes, size_t alignment, const char *owner, uint32_t type,
		   struct cursor *value)
{
	for (const uint8_t *start = notes.at; notes.left; skip_padding(&notes, start, alignment)) {
		uint32_t name_size = cursor_u32(&notes);
		uint32_t value_size = cursor_u32(&notes);
		bool has_type = cursor_u32(&notes) == type;
		const char *name = cursor_bytes(&notes, name_size);
		skip_padding(&notes, start, alignment);
		*value = cursor_slice(&notes, value_size);
		if (!notes.failed && has_type && name_size > strlen(owner) &&
		    !memcmp(name, owner, strlen(owner) + 1))
			return true;
	}
	return false;
}
