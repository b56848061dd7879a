/*
 * Given the file itself, libdw would read all of its debug info to reach .debug_frame, and all of a
 * file that has no section headers. So each section is copied into a small ELF image of its own.
 */
#include "lib/object/frame_load.h"

#include <gelf.h>

enum {
	SECTION_SIZE_MAX = 256 << 20,
	IMAGE_ALIGNMENT = 8,
};

static const char part_names[] = "\0.eh_frame_hdr\0.eh_frame\0.debug_frame";
enum {
	NAME_HEADER = 1,
	NAME_EH_FRAME = NAME_HEADER + sizeof(".eh_frame_hdr"),
	NAME_DEBUG_FRAME = NAME_EH_FRAME + sizeof(".eh_frame"),
};

static bool find_section(const struct object *object, const char *name, GElf_Shdr *part)
{
	return gelf_getshdr(object_section(object, name), part) && part->sh_type != SHT_NOBITS &&
	       part->sh_size;
}

static bool find_eh_frame(const struct object *object, GElf_Shdr *parts)
{
	GElf_Shdr *entries = &parts[PART_ENTRIES];
	const struct object_segment *header = &object_info(object)->eh_frame_header;
	uint8_t bytes[12];
	size_t size = object_read_at(object, header->offset, bytes,
				     MIN(header->file_size, sizeof(bytes)));
	uint64_t target; /* where .eh_frame is, according to .eh_frame_hdr */
	bool has_header = fde_header_target(cursor_over(bytes, size), header->address,
					    object_info(object)->is_64_bit, &target);
	if (!find_section(object, ".eh_frame", entries)) {
		/*
		 * With no section headers its size is not known, so take the rest of its segment.
		 */
		const struct object_segment *segment =
			has_header ? object_segment_at(object, target) : NULL;
		if (!segment)
			return false;
		uint64_t within = target - segment->address;
		*entries = (GElf_Shdr){.sh_addr = target,
				       .sh_offset = segment->offset + within,
				       .sh_size = segment->file_size - within};
	}
	entries->sh_name = NAME_EH_FRAME;
	entries->sh_flags = 0;
	if (has_header && target == entries->sh_addr)
		parts[PART_HEADER] = (GElf_Shdr){.sh_name = NAME_HEADER,
						 .sh_addr = header->address,
						 .sh_offset = header->offset,
						 .sh_size = header->file_size};
	return true;
}

static bool find_debug_frame(const struct object *object, GElf_Shdr *parts)
{
	GElf_Shdr *part = &parts[PART_ENTRIES];
	if (!find_section(object, ".debug_frame", part))
		return false;
	part->sh_name = NAME_DEBUG_FRAME;
	part->sh_flags &= SHF_COMPRESSED;
	uint64_t inflated = 0;
	/* The second word of a compressed section is the size that it inflates to. */
	size_t word = object_info(object)->is_64_bit ? 8 : 4;
	if (part->sh_flags)
		object_read_at(object, part->sh_offset + word, &inflated, word);
	return inflated <= SECTION_SIZE_MAX;
}

static void add_word(struct buffer *image, const struct object *object, uint64_t value)
{
	buffer_add(image, &value, object_info(object)->is_64_bit ? 8 : 4);
}

static void add_file_header(struct buffer *image, const struct object *object)
{
	size_t size = object_info(object)->is_64_bit ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr);
	buffer_add(image, elf_getident(object_elf(object), NULL), EI_NIDENT);
	buffer_add_u16(image, ET_DYN);
	buffer_add_u16(image, object_info(object)->machine);
	buffer_add_u32(image, EV_CURRENT);
	add_word(image, object, 0);    /* e_entry */
	add_word(image, object, 0);    /* e_phoff */
	add_word(image, object, size); /* e_shoff */
	buffer_add_u32(image, 0);      /* e_flags */
	buffer_add_u16(image, (uint16_t)size);
	buffer_add_u32(image, 0); /* e_phentsize and e_phnum */
	buffer_add_u16(image,
		       object_info(object)->is_64_bit ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr));
	buffer_add_u16(image, PART_COUNT);
	buffer_add_u16(image, PART_NAMES);
}

static void add_section_header(struct buffer *image, const struct object *object,
			       const GElf_Shdr *part, uint32_t type, uint64_t offset)
{
	buffer_add_u32(image, part->sh_name);
	buffer_add_u32(image, part->sh_size ? type : SHT_NULL);
	add_word(image, object, part->sh_flags);
	add_word(image, object, part->sh_addr);
	add_word(image, object, offset);
	add_word(image, object, part->sh_size);
	buffer_add_u64(image, 0);   /* sh_link and sh_info */
	add_word(image, object, 1); /* sh_addralign */
	add_word(image, object, 0); /* sh_entsize */
}

static bool build_image(struct buffer *image, const struct object *object, GElf_Shdr *parts)
{
	parts[PART_NAMES].sh_size = sizeof(part_names);
	uint64_t offsets[PART_COUNT];
	size_t end = sizeof(Elf64_Ehdr) + PART_COUNT * sizeof(Elf64_Shdr);
	add_file_header(image, object);
	for (int i = 0; i < PART_COUNT; i++) {
		if (parts[i].sh_size > MIN(object_info(object)->size, SECTION_SIZE_MAX))
			return false;
		offsets[i] = (end + IMAGE_ALIGNMENT - 1) / IMAGE_ALIGNMENT * IMAGE_ALIGNMENT;
		end = offsets[i] + parts[i].sh_size;
		add_section_header(image, object, &parts[i],
				   i == PART_NAMES ? SHT_STRTAB : SHT_PROGBITS, offsets[i]);
	}
	if (!buffer_room(image, end - image->size) || image->failed)
		return false;
	image->size = end;
	memcpy(image->bytes + offsets[PART_NAMES], part_names, sizeof(part_names));
	for (int i = PART_HEADER; i < PART_COUNT; i++)
		if (object_read_at(object, parts[i].sh_offset, image->bytes + offsets[i],
				   parts[i].sh_size) != parts[i].sh_size)
			return false;
	return !object_has_changed(object);
}

static int read_table(struct frame_table *table, const struct object *object,
		      enum frame_section section)
{
	GElf_Shdr parts[PART_COUNT] = {0};
	errno = 0;
	if (!(section == FRAME_SECTION_EH ? find_eh_frame : find_debug_frame)(object, parts))
		return elfutils_failure();
	int result = build_image(&table->image, object, parts)
			     ? frame_table_open(table, section == FRAME_SECTION_EH)
			     : buffer_status(&table->image) ?: -EINVAL;
	if (result < 0)
		frame_table_deinit(table);
	return result == -ENOMEM ? result : 0;
}

int frame_table_load(struct object *object, enum frame_section section, struct frame_table **table)
{
	*table = &object_frame_tables(object)[section];
	if (!(*table)->is_loaded) {
		(*table)->status = read_table(*table, object, section);
		(*table)->is_loaded = true;
	}
	return (*table)->status;
}

bool object_function(struct object *object, uint64_t address, struct object_extent *function)
{
	for (int section = 0; section < FRAME_SECTION_COUNT; section++) {
		struct frame_table *table;
		Dwarf_CFI_Entry entry;
		if (frame_table_load(object, section, &table) == 0 &&
		    fde_index_read(&table->fdes, fde_index_find(&table->fdes, address), address,
				   &entry, function))
			return true;
	}
	return false;
}
