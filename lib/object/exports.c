#include "object/exports.h"

#include <gelf.h>
#include <string.h>

bool object_find_exports(struct object *object, const char *const *names, size_t count,
			 uint64_t *addresses)
{
	memset(addresses, 0, count * sizeof(*addresses));
	Elf_Scn *section = object_section(object, ".dynsym");
	GElf_Shdr header;
	Elf_Data *symbols = gelf_getshdr(section, &header) ? elf_getdata(section, NULL) : NULL;
	size_t found = 0;
	GElf_Sym symbol;
	for (int at = 0; symbols && found < count && gelf_getsym(symbols, at, &symbol); at++) {
		const char *name = elf_strptr(object_elf(object), header.sh_link, symbol.st_name);
		for (size_t i = 0; name && symbol.st_value && i < count; i++) {
			if (!addresses[i] && !strcmp(name, names[i])) {
				addresses[i] = symbol.st_value;
				found++;
			}
		}
	}
	return found == count;
}
