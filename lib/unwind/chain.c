#include "lib/unwind/chain.h"

#include <dwarf.h>

#include "lib/unwind/evidence.h"
#include "lib/unwind/other_stack.h"

static uint64_t chain_entry(const struct walk *walk, size_t index)
{
	uint64_t entry;
	memcpy(&entry, (const uint8_t *)walk->input->chain + index * sizeof(entry), sizeof(entry));
	return entry & walk->cpu->code_address_mask;
}

/* The last operation of the expression for where a value is saved, or NULL. */
static const struct cfi_operation *saved_at(const struct cfi_row *row, struct cfi_value value)
{
	return value.recovery == CFI_SAVED_AT ? &row->operations[value.first + value.count - 1]
					      : NULL;
}

static bool row_has_record(const struct walk *walk)
{
	const struct unwind_site *site = &walk->site;
	const struct cfi_row *row = rule_cache_row(site->rules, site->address);
	if (!row || row->signal_frame)
		return false;
	const struct cfi_operation *fp = saved_at(row, row->registers[walk->abi.fp]);
	const struct cfi_operation *link = saved_at(row, row->return_address);
	if (!fp || !link)
		return false;
	/* In a frame that realigns the stack, the CFI says that the caller's fp is saved at fp. */
	if (fp->code == DW_OP_bregx)
		return fp->base == walk->abi.fp && !fp->operand;
	/* On arm64 the record may lie too far from the CFA for a rule. */
	return !walk->cpu->record_ends_frame && fp->code == DW_OP_plus_uconst &&
	       link->code == DW_OP_plus_uconst &&
	       link->operand == fp->operand + walk->abi.word_size;
}

/* Whether fp points to this frame's own record. */
static bool keeps_record(const struct walk *walk)
{
	struct cfi_rule rule = walk->site.rule;
	bool adjacent =
		rule.fp_offset && rule.return_offset == rule.fp_offset + walk->abi.word_size;
	switch (rule.kind) {
	case CFI_NONE:
		return !evidence_of_no_record(walk);
	case CFI_OTHER_STACK:
		return true;
	case CFI_FROM_FP:
		return adjacent && rule.cfa_offset == -rule.fp_offset;
	case CFI_FROM_SP:
		/* On x86, such a function has only saved rbp as an ordinary register. */
		return adjacent && !walk->cpu->record_ends_frame;
	case CFI_GENERAL:
		return row_has_record(walk);
	default:
		return false;
	}
}

/*
 * Repeats the kernel's walk over the copy, checking each entry of the chain, until it reaches the
 * frame record that `walk` has in fp. Returns the index in the chain of that record's return
 * address, or 0 if the chain and the copy disagree.
 */
static size_t find_record(const struct walk *walk)
{
	const struct unwind_registers *start = walk->input->registers;
	unsigned fp = walk->abi.fp;
	if (walk->input->chain_length < 2 || !walk_knows(walk, fp) || !(start->known >> fp & 1) ||
	    chain_entry(walk, 0) != start->pc)
		return 0;
	uint64_t record = start->values[fp];
	for (size_t index = 1; index < walk->input->chain_length; index++) {
		if (record == walk->values[fp])
			return index;
		uint64_t return_address;
		if (!walk_read(walk, record + walk->abi.word_size, &return_address) ||
		    (return_address & walk->cpu->code_address_mask) != chain_entry(walk, index) ||
		    !walk_read(walk, record, &record))
			break;
	}
	return 0;
}

static bool move_to(struct walk *walk, size_t index)
{
	walk->pc = chain_entry(walk, index);
	walk->interrupted = index == 0;
	return walk_locate(walk);
}

size_t chain_find_caller(const struct walk *walk)
{
	size_t index = keeps_record(walk) ? find_record(walk) : 0;
	struct walk caller = *walk;
	return index && move_to(&caller, index) ? index : 0;
}

bool chain_read_return(const struct walk *walk, uint64_t *return_address)
{
	uint64_t record;
	if (walk_get(walk, walk->abi.fp, &record) &&
	    walk_read(walk, record + walk->abi.word_size, return_address))
		return true;
	size_t index = find_record(walk);
	*return_address = index ? chain_entry(walk, index) : 0;
	return index != 0;
}

enum unwind_stop chain_follow(struct walk *walk, size_t first, struct frame_list *list)
{
	walk->known = 0; /* the chain holds return addresses, and no registers */
	for (size_t index = first; index < walk->input->chain_length; index++) {
		if (other_stack_hides_caller(walk) &&
		    other_stack_guess_caller(walk, list, chain_entry(walk, index)) &&
		    !frame_list_add(list, walk))
			return UNWIND_TOO_DEEP;
		bool leads_on = first ? keeps_record(walk) : walk->site.rule.kind != CFI_OPAQUE;
		if (!leads_on || (!move_to(walk, index) && index))
			break;
		if (!frame_list_add(list, walk))
			return UNWIND_TOO_DEEP;
		if (cfi_rule_is_outermost(walk->site.rule))
			return UNWIND_COMPLETE;
	}
	return cfi_rule_changes_stacks(walk->site.rule) ? UNWIND_OTHER_STACK : UNWIND_CHAIN_ENDED;
}
