#include "lib/object/plt.h"

#include <gelf.h>

#include "base/cursor.h"
#include "lib/object/file_string.h"
#include "object/slots.h"

enum {
	STUB_SIZE = 16,
	SHORT_STUB_SIZE = 8,
	STUB_SIZE_MAX = 24, /* on arm64, with branch protection */
	RELOCATION_BYTES_MAX = 32 << 20,
};

/*
 * Both decoders set `code` to the stub's extent, and `slot` to where it loads its target from. This
 * one finds `jmp *slot(%rip)`, which may follow endbr64, a prefix or mold's `mov $n, %r11d`.
 */
static bool decode_x86_64(const struct object *object, const struct plt_section *section,
			  uint64_t address, struct object_extent *code, uint64_t *slot)
{
	static const uint8_t jump_offsets[] = {0, 1, 4, 5, 6, 10};
	enum {
		JUMP = 0x25ff,
		JUMP_SIZE = 6
	};
	code->start = address - (address - section->code.start) % section->stub_size;
	code->end = code->start + section->stub_size;
	uint8_t bytes[STUB_SIZE];
	size_t size = object_read(object, code->start, bytes, section->stub_size);
	for (size_t i = 0; i < ARRAY_LENGTH(jump_offsets); i++) {
		struct cursor stub = cursor_over(bytes, size);
		cursor_bytes(&stub, jump_offsets[i]);
		uint16_t operation = cursor_u16(&stub);
		int32_t distance = (int32_t)cursor_u32(&stub);
		if (operation == JUMP && !stub.failed) {
			*slot = code->start + jump_offsets[i] + JUMP_SIZE + (uint64_t)distance;
			return true;
		}
	}
	return false;
}

/* Steps back to `adrp x16, page; ldr x17, [x16, offset]`, which may follow `bti c`. */
static bool decode_arm64(const struct object *object, const struct plt_section *section,
			 uint64_t address, struct object_extent *code, uint64_t *slot)
{
	const uint32_t bti_c = 0xd503245f;
	address &= ~(uint64_t)3;
	*code = (struct object_extent){address, address + 4};
	for (uint64_t back = 0; back < STUB_SIZE_MAX && back <= address - section->code.start;
	     back += 4) {
		uint32_t words[3] = {0};
		uint64_t at = address - back;
		object_read(object, at, words, sizeof(words));
		size_t skip = words[0] == bti_c;
		uint32_t adrp = words[skip];
		uint32_t ldr = words[skip + 1];
		if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
			continue;
		uint64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
		pages = (pages ^ 1 << 20) - (1 << 20);
		*slot = ((at + 4 * skip) & ~(uint64_t)0xfff) + (pages << 12) +
			(ldr >> 10 & 0xfff) * 8;
		*code = (struct object_extent){at, MAX(at + STUB_SIZE, address + 4)};
		return true;
	}
	return false;
}

/*
 * A static program's stubs are short, but its section header does not say so. They are recognised
 * by the two-byte nop after the jump.
 */
static uint64_t stub_size_of(const struct object *object, const GElf_Shdr *section)
{
	static const uint8_t two_byte_nop[] = {0x66, 0x90};
	uint8_t bytes[SHORT_STUB_SIZE] = {0};
	object_read(object, section->sh_addr, bytes, sizeof(bytes));
	bool is_short = section->sh_entsize == SHORT_STUB_SIZE ||
			(bytes[0] == 0xff && !memcmp(bytes + 6, two_byte_nop, 2));
	return is_short ? SHORT_STUB_SIZE : STUB_SIZE;
}

void plt_init(struct plt *plt, const struct object *object)
{
	static const char *const names[ARRAY_LENGTH(plt->sections)] = {".plt", ".plt.sec",
								       ".plt.got", ".iplt"};
	*plt = (struct plt){0};
	const struct object_info *info = object_info(object);
	if (!info->is_64_bit || (info->machine != EM_X86_64 && info->machine != EM_AARCH64))
		return;
	for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
		GElf_Shdr header;
		if (gelf_getshdr(object_section(object, names[i]), &header) &&
		    header.sh_type == SHT_PROGBITS)
			plt->sections[i] = (struct plt_section){
				{header.sh_addr, header.sh_addr + header.sh_size},
				stub_size_of(object, &header)};
	}
}

static bool search_relocations(const struct object *object, const GElf_Shdr *section, uint64_t slot,
			       Elf64_Rela *found)
{
	Elf64_Rela batch[1024];
	uint64_t size = MIN(section->sh_size, RELOCATION_BYTES_MAX);
	/* Search from the end: relocations with a symbol come after the many relative ones. */
	for (uint64_t left = size - size % sizeof(*batch); left;) {
		size_t wanted = MIN(left, sizeof(batch));
		left -= wanted;
		if (object_read_at(object, section->sh_offset + left, batch, wanted) != wanted)
			return false;
		for (size_t i = 0; i < wanted / sizeof(*batch); i++) {
			if (batch[i].r_offset == slot) {
				*found = batch[i];
				return true;
			}
		}
	}
	return false;
}

static void read_callee(const struct object *object, const GElf_Shdr *relocations, uint64_t index,
			struct buffer *callee)
{
	Elf *elf = object_elf(object);
	GElf_Shdr symbols;
	GElf_Shdr strings;
	Elf64_Sym symbol;
	if (gelf_getshdr(elf_getscn(elf, relocations->sh_link), &symbols) &&
	    gelf_getshdr(elf_getscn(elf, symbols.sh_link), &strings) &&
	    index < symbols.sh_size / sizeof(symbol) &&
	    object_read_at(object, symbols.sh_offset + index * sizeof(symbol), &symbol,
			   sizeof(symbol)) == sizeof(symbol))
		file_string_read_symbol(object, strings.sh_offset + symbol.st_name,
					strings.sh_offset + strings.sh_size, callee);
}

static void follow_slot(const struct object *object, uint64_t slot, struct plt_stub *stub,
			struct buffer *callee)
{
	static const char *const names[] = {".rela.plt", ".rela.iplt", ".rela.dyn"};
	for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
		GElf_Shdr section;
		Elf64_Rela relocation;
		if (!gelf_getshdr(object_section(object, names[i]), &section) ||
		    !search_relocations(object, &section, slot, &relocation))
			continue;
		if (ELF64_R_SYM(relocation.r_info))
			read_callee(object, &section, ELF64_R_SYM(relocation.r_info), callee);
		else
			stub->resolver = (uint64_t)relocation.r_addend;
		return;
	}
}

uint64_t object_follow_slot(const struct object *object, uint64_t address, struct buffer *callee)
{
	static const char *const names[] = {".got", ".got.plt"};
	struct plt_stub stub = {0};
	buffer_clear(callee);
	for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
		GElf_Shdr table;
		if (gelf_getshdr(object_section(object, names[i]), &table) &&
		    address - table.sh_addr < table.sh_size)
			follow_slot(object, address, &stub, callee);
	}
	return stub.resolver;
}

bool plt_find(const struct plt *plt, const struct object *object, uint64_t address,
	      struct plt_stub *stub, struct buffer *callee)
{
	for (size_t i = 0; i < ARRAY_LENGTH(plt->sections); i++) {
		const struct plt_section *section = &plt->sections[i];
		if (address < section->code.start || address >= section->code.end)
			continue;
		buffer_clear(callee);
		stub->resolver = 0;
		uint64_t slot;
		bool is_x86 = object_info(object)->machine == EM_X86_64;
		if ((is_x86 ? decode_x86_64 : decode_arm64)(object, section, address, &stub->code,
							    &slot))
			follow_slot(object, slot, stub, callee);
		return true;
	}
	return false;
}
