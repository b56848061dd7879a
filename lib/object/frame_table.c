#include "lib/object/frame_table.h"

#include <gelf.h>

#include "lib/object/cfi_reduce.h"
#include "lib/object/object_private.h"

enum {
	SECTION_SIZE_MAX = 256 << 20,
	IMAGE_ALIGNMENT = 8,
	LOOKUPS_REMEMBERED = 32,
	SPANS_MAX = 1 << 17,
};

/* The image's sections, in the order that libdw needs. */
enum {
	PART_NULL,
	PART_NAMES,
	PART_HEADER,
	PART_ENTRIES,
	PART_COUNT,
};

static const char part_names[] = "\0.eh_frame_hdr\0.eh_frame\0.debug_frame";
enum {
	NAME_HEADER = 1,
	NAME_EH_FRAME = NAME_HEADER + sizeof(".eh_frame_hdr"),
	NAME_DEBUG_FRAME = NAME_EH_FRAME + sizeof(".eh_frame"),
};

static bool find_section(const struct object *object, const char *name, GElf_Shdr *part)
{
	Elf_Scn *section = object_section(object, name);
	return section && gelf_getshdr(section, part) && part->sh_type != SHT_NOBITS &&
	       part->sh_size;
}

/* With no section headers, .eh_frame has no known size: take the rest of its segment. */
static bool find_eh_frame_by_header(const struct object *object, GElf_Shdr *part)
{
	uint64_t address;
	if (!frame_header_target(object, &address))
		return false;
	const struct object_segment *segment = object_segment_at(object, address);
	if (!segment)
		return false;
	uint64_t within = address - segment->address;
	*part = (GElf_Shdr){.sh_addr = address,
			    .sh_offset = segment->offset + within,
			    .sh_size = segment->file_size - within};
	return true;
}

static bool find_eh_frame(const struct object *object, GElf_Shdr *parts)
{
	if (!find_section(object, ".eh_frame", &parts[PART_ENTRIES]) &&
	    !find_eh_frame_by_header(object, &parts[PART_ENTRIES]))
		return false;
	parts[PART_ENTRIES].sh_name = NAME_EH_FRAME;
	parts[PART_ENTRIES].sh_flags = 0;
	uint64_t target;
	if (frame_header_target(object, &target) && target == parts[PART_ENTRIES].sh_addr)
		parts[PART_HEADER] = (GElf_Shdr){.sh_name = NAME_HEADER,
						 .sh_addr = object->eh_frame_header.address,
						 .sh_offset = object->eh_frame_header.offset,
						 .sh_size = object->eh_frame_header.file_size};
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
	if (part->sh_flags && object->is_64_bit)
		object_read_at(object, part->sh_offset + offsetof(Elf64_Chdr, ch_size), &inflated,
			       8);
	else if (part->sh_flags)
		object_read_at(object, part->sh_offset + offsetof(Elf32_Chdr, ch_size), &inflated,
			       4);
	return inflated <= SECTION_SIZE_MAX;
}

static void add_word(struct buffer *image, const struct object *object, uint64_t value)
{
	buffer_add(image, &value, object->is_64_bit ? 8 : 4);
}

static void add_file_header(struct buffer *image, const struct object *object)
{
	size_t size = object->is_64_bit ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr);
	buffer_add(image, elf_getident(object->elf, NULL), EI_NIDENT);
	buffer_add_u16(image, ET_DYN);
	buffer_add_u16(image, object->machine);
	buffer_add_u32(image, EV_CURRENT);
	add_word(image, object, 0);    /* e_entry */
	add_word(image, object, 0);    /* e_phoff */
	add_word(image, object, size); /* e_shoff */
	buffer_add_u32(image, 0);      /* e_flags */
	buffer_add_u16(image, (uint16_t)size);
	buffer_add_u32(image, 0); /* e_phentsize and e_phnum */
	buffer_add_u16(image, object->is_64_bit ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr));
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
		if (parts[i].sh_size > MIN(object->size, SECTION_SIZE_MAX))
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

static bool open_image(struct frame_table *table, const GElf_Shdr *parts,
		       enum frame_section section)
{
	table->elf = elf_memory((char *)table->image.bytes, table->image.size);
	if (!table->elf)
		return false;
	if (section == FRAME_SECTION_EH) {
		table->cfi = dwarf_getcfi_elf(table->elf);
	} else {
		table->dwarf = dwarf_begin_elf(table->elf, DWARF_C_READ, NULL);
		table->cfi = dwarf_getcfi(table->dwarf);
	}
	table->entries = elf_getdata(elf_getscn(table->elf, PART_ENTRIES), NULL);
	table->entries_address = parts[PART_ENTRIES].sh_addr;
	if (parts[PART_HEADER].sh_size)
		table->header = elf_getdata(elf_getscn(table->elf, PART_HEADER), NULL);
	table->header_address = parts[PART_HEADER].sh_addr;
	return table->cfi && table->entries;
}

void frame_table_load(struct frame_table *table, const struct object *object,
		      enum frame_section section)
{
	GElf_Shdr parts[PART_COUNT] = {0};
	bool found = section == FRAME_SECTION_EH ? find_eh_frame(object, parts)
						 : find_debug_frame(object, parts);
	if (!found || !build_image(&table->image, object, parts) ||
	    !open_image(table, parts, section) || !frame_table_index(table))
		frame_table_deinit(table);
}

/*
 * libdw keeps each entry that it has read in a tree, and searches that first. Once the tree is
 * large it is slower than the header's sorted table, and we seldom ask about a function twice.
 */
static void forget_entries(struct frame_table *table)
{
	Dwarf_CFI *fresh = dwarf_getcfi_elf(table->elf);
	if (!fresh)
		return;
	dwarf_cfi_end(table->cfi);
	table->cfi = fresh;
}

/* Sets `end` to that of the function. */
static Dwarf_Frame *ask_libdw(struct frame_table *table, size_t function, uint64_t address,
			      uint64_t *end)
{
	frame_table_prefetch_search(table, function);
	/* In .debug_frame, libdw would also believe the entries of functions that were dropped. */
	if (!frame_table_is_safe_at(table, function, address, end))
		return NULL;
	if (table->sorted && ++table->lookups % LOOKUPS_REMEMBERED == 0)
		forget_entries(table);
	Dwarf_Frame *frame;
	return dwarf_cfi_addrframe(table->cfi, address, &frame) ? NULL : frame;
}

Dwarf_Frame *frame_table_frame(struct frame_table *table, uint64_t address)
{
	uint64_t end;
	return ask_libdw(table, frame_table_find(table, address), address, &end);
}

/* The span that holds `address`, or else the one that ends at `end`, or NULL. */
static struct frame_span *find_span(const struct frame_table *table, size_t function,
				    uint64_t address, uint64_t end)
{
	for (uint32_t next = function ? table->first_spans[function] : 0; next;) {
		struct frame_span *span = &table->spans.items[next - 1];
		if (address - span->start < span->size || span->start + span->size == end)
			return span;
		next = span->next;
	}
	return NULL;
}

static void keep_span(struct frame_table *table, size_t function, uint64_t start, uint64_t end,
		      struct cfi_rule rule)
{
	if (end <= start || end - start > UINT32_MAX)
		return;
	struct frame_span span = {start, (uint32_t)(end - start), table->first_spans[function],
				  rule};
	struct frame_span *shorter = find_span(table, function, start, end);
	if (shorter) {
		span.next = shorter->next;
		*shorter = span;
	} else if (table->spans.count < SPANS_MAX && vector_append(&table->spans, span) == 0) {
		table->first_spans[function] = (uint32_t)table->spans.count;
	}
}

bool frame_table_rule(struct frame_table *table, uint64_t address, const struct abi *abi,
		      struct cfi_rule *rule)
{
	size_t function = frame_table_find(table, address);
	const struct frame_span *known = find_span(table, function, address, 0);
	if (known) {
		*rule = known->rule;
		return true;
	}
	uint64_t function_end;
	AUTO_FREE Dwarf_Frame *frame = ask_libdw(table, function, address, &function_end);
	if (!frame)
		return false;
	*rule = cfi_reduce_to_rule(frame, abi);

	/* Not the row's start: after DW_CFA_restore_state, libdw gives that of the saved row. */
	Dwarf_Addr end = 0;
	dwarf_frame_info(frame, NULL, &end, NULL);
	keep_span(table, function, address, MIN(end, function_end), *rule);
	return true;
}

void frame_table_deinit(struct frame_table *table)
{
	if (table->dwarf)
		dwarf_end(table->dwarf);
	else
		dwarf_cfi_end(table->cfi);
	elf_end(table->elf);
	buffer_deinit(&table->image);
	vector_deinit(&table->listed);
	start_index_deinit(&table->index);
	free(table->first_spans);
	vector_deinit(&table->spans);
	*table = (struct frame_table){0};
}
