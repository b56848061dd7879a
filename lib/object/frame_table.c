#include "lib/object/frame_table.h"

#include <gelf.h>

#include "lib/object/cfi_reduce.h"

enum {
	LOOKUPS_REMEMBERED = 32,
	SPANS_MAX = 1 << 17,
};

/* The bytes and the address of a section of the image; NULL if it is absent. */
static Elf_Data *read_part(Elf *elf, size_t part, uint64_t *address)
{
	GElf_Shdr header = {0};
	gelf_getshdr(elf_getscn(elf, part), &header);
	*address = header.sh_addr;
	return header.sh_size ? elf_getdata(elf_getscn(elf, part), NULL) : NULL;
}

int frame_table_open(struct frame_table *table, bool is_eh_frame)
{
	errno = 0;
	Elf *elf = table->elf = elf_memory((char *)table->image.bytes, table->image.size);
	table->dwarf = elf && !is_eh_frame ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
	table->cfi = elf && is_eh_frame ? dwarf_getcfi_elf(elf) : dwarf_getcfi(table->dwarf);
	struct fde_section section = {(const unsigned char *)elf_getident(elf, NULL),
				      .is_eh_frame = is_eh_frame};
	section.entries = read_part(elf, PART_ENTRIES, &section.entries_address);
	section.header = read_part(elf, PART_HEADER, &section.header_address);
	if (!table->cfi || !section.entries)
		return elfutils_failure() ?: -EINVAL;
	TRY(fde_index_build(&table->fdes, section));
	table->first_spans = calloc(table->fdes.count + 1, sizeof(*table->first_spans));
	return table->first_spans ? 0 : -ENOMEM;
}

/*
 * Replaces libdw's reader for .eh_frame with a new one. libdw keeps each entry that it has read in
 * a tree, and searches that first. A large tree is slower than the header's sorted table, and we
 * seldom ask about a function twice.
 */
static int forget_entries(struct frame_table *table)
{
	Dwarf_CFI *fresh = dwarf_getcfi_elf(table->elf);
	if (!fresh)
		return -ENOMEM;
	dwarf_cfi_end(table->cfi);
	table->cfi = fresh;
	return 0;
}

/* As frame_table_frame(), in function number `function`. Also sets `extent` to that function's. */
static int ask_libdw(struct frame_table *table, size_t function, uint64_t address,
		     struct object_extent *extent, Dwarf_Frame **frame)
{
	*frame = NULL;
	fde_index_prefetch_search(&table->fdes, function);
	/*
	 * Our index goes first: in .debug_frame, libdw would also believe the entries of functions
	 * that the linker dropped. A function that has a span has passed the screening before.
	 */
	Dwarf_CFI_Entry entry;
	if (!fde_index_read(&table->fdes, function, address, &entry, extent) ||
	    (!table->first_spans[function] && !fde_index_is_safe(&table->fdes, &entry.fde)))
		return 0;
	if (table->fdes.sorted && ++table->lookups % LOOKUPS_REMEMBERED == 0)
		forget_entries(table);
	errno = 0;
	if (!dwarf_cfi_addrframe(table->cfi, address, frame) || !elfutils_failure())
		return 0;
	/*
	 * libdw skips for good an entry that it had no memory for, so its reader must be replaced.
	 */
	table->status = table->dwarf ? -ENOMEM : forget_entries(table);
	return -ENOMEM;
}

int frame_table_frame(struct frame_table *table, uint64_t address, Dwarf_Frame **frame)
{
	struct object_extent extent;
	return ask_libdw(table, fde_index_find(&table->fdes, address), address, &extent, frame);
}

/* Finds the function's span that holds `address` or that ends at `end`, or returns NULL. */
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

int frame_table_rule(struct frame_table *table, uint64_t address, const struct abi *abi,
		     struct cfi_rule *rule)
{
	size_t function = fde_index_find(&table->fdes, address);
	const struct frame_span *known = find_span(table, function, address, 0);
	*rule = known ? known->rule : (struct cfi_rule){.kind = CFI_NONE};
	struct object_extent extent;
	AUTO_FREE Dwarf_Frame *frame = NULL;
	if (!known)
		TRY(ask_libdw(table, function, address, &extent, &frame));
	if (!frame)
		return 0;
	*rule = cfi_reduce_to_rule(frame, abi);

	/*
	 * The span starts at `address`, not at the start of the row: after DW_CFA_restore_state,
	 * libdw gives the start of the row that was saved.
	 */
	Dwarf_Addr end = 0;
	dwarf_frame_info(frame, NULL, &end, NULL);
	keep_span(table, function, address, MIN(end, extent.end), *rule);
	return 0;
}

void frame_table_deinit(struct frame_table *table)
{
	if (table->dwarf)
		dwarf_end(table->dwarf);
	else
		dwarf_cfi_end(table->cfi);
	elf_end(table->elf);
	buffer_deinit(&table->image);
	fde_index_deinit(&table->fdes);
	free(table->first_spans);
	vector_deinit(&table->spans);
	*table = (struct frame_table){0};
}
