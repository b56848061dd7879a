#include "object/exports.h"

#include "base/cleanup.h"
#include "lib/object/symbol_table.h"

enum {
	SECTION_BYTES_MAX = 16 << 20
};

/*
 * Gives the section's bytes with a NUL after them, or NULL. They are not asked of libelf, which
 * cannot read a file once that has been closed for lack of descriptors.
 */
static char *read_section(const struct object *object, Elf_Scn *section, GElf_Shdr *header)
{
	if (!gelf_getshdr(section, header) || header->sh_size > SECTION_BYTES_MAX)
		return NULL;
	AUTO_FREE char *bytes = calloc(1, header->sh_size + 1);
	if (!bytes ||
	    object_read_at(object, header->sh_offset, bytes, header->sh_size) != header->sh_size)
		return NULL;
	return TAKE(bytes);
}

bool object_find_exports(struct object *object, const char *const *names, size_t count,
			 uint64_t *addresses)
{
	memset(addresses, 0, count * sizeof(*addresses));
	GElf_Shdr table, pool;
	AUTO_FREE char *entries = read_section(object, object_section(object, ".dynsym"), &table);
	if (!entries)
		return false;
	AUTO_FREE char *strings =
		read_section(object, elf_getscn(object_elf(object), table.sh_link), &pool);
	if (!strings)
		return false;
	size_t found = 0;
	for (struct cursor bytes = cursor_over(entries, table.sh_size);
	     bytes.left && found < count;) {
		GElf_Sym symbol = symbol_table_decode(&bytes, object_info(object)->is_64_bit);
		if (bytes.failed || !symbol.st_value || symbol.st_name >= pool.sh_size)
			continue;
		for (size_t i = 0; i < count; i++) {
			if (!addresses[i] && !strcmp(strings + symbol.st_name, names[i])) {
				addresses[i] = symbol.st_value;
				found++;
			}
		}
	}
	return found == count;
}
