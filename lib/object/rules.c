/* Finds the rule for an address in .eh_frame, .debug_frame, Go's table, or known code. */
#include "lib/object/cfi_reduce.h"
#include "lib/object/frame_load.h"
#include "lib/object/go_rules.h"
#include "lib/object/known_code.h"

/*
 * For a Go program whose table of functions cannot be read (go_rules.h), the CFI is used only where
 * a function has not set up a frame.
 */
static bool go_rule_is_reliable(struct cfi_rule rule, const struct abi *abi)
{
	int pushed_by_call = abi->link == ABI_NO_REGISTER ? abi->word_size : 0;
	return rule.kind == CFI_OUTERMOST ||
	       (rule.kind == CFI_FROM_SP && rule.cfa_offset == pushed_by_call);
}

static int find_frame(struct object *object, enum frame_section section, uint64_t address,
		      Dwarf_Frame **frame)
{
	struct frame_table *table;
	TRY(frame_table_load(object, section, &table));
	return frame_table_frame(table, address, frame);
}

/*
 * A signal handler returns to the first byte of a trampoline. Like any return address, that is
 * looked up less one, and the CFI of some trampolines does not cover the byte before them. This
 * leaves `frame` NULL unless a trampoline begins just after `address`.
 */
static int find_trampoline_after(struct object *object, uint64_t address, Dwarf_Frame **frame)
{
	AUTO_FREE Dwarf_Frame *next = NULL;
	TRY(find_frame(object, FRAME_SECTION_EH, address + 1, &next));
	bool is_signal_frame = false;
	dwarf_frame_info(next, NULL, NULL, &is_signal_frame);
	*frame = is_signal_frame ? TAKE(next) : NULL;
	return 0;
}

/*
 * Whether a function starts here with a `bti c` or a `nop`. These change no register, so the rule
 * of the next instruction holds too. It is the better one: glibc's arm64 resolver describes what
 * the PLT has pushed only from its second instruction on.
 */
static bool is_landing_pad(struct object *object, uint64_t address)
{
	const uint32_t nop = 0xd503201f, bti_c = 0xd503245f;
	uint32_t code;
	struct object_extent function;
	return object_info(object)->machine == EM_AARCH64 && address % sizeof(code) == 0 &&
	       object_read_code(object, address, &code, sizeof(code)) == sizeof(code) &&
	       (code == nop || code == bti_c) && object_function(object, address, &function) &&
	       function.start == address && function.end - address > sizeof(code);
}

int object_find_rule(struct object *object, uint64_t address, struct cfi_rule *rule)
{
	const struct object_info *info = object_info(object);
	const struct abi *abi = abi_of_machine(info->machine);
	/* The CFI of some _start functions marks the outermost frame an instruction too late. */
	bool is_entry = abi && info->is_program && address == info->entry;
	*rule = (struct cfi_rule){.kind = is_entry ? CFI_OUTERMOST : CFI_NONE};
	if (!abi || is_entry || address == UINT64_MAX)
		return 0;
	if (info->is_go && known_code_rule(object, address).kind == CFI_NONE &&
	    go_rule_find(object, address, abi, rule))
		return 0;
	if (is_landing_pad(object, address))
		address += sizeof(uint32_t);
	for (int section = 0; section < FRAME_SECTION_COUNT; section++) {
		struct frame_table *table;
		TRY(frame_table_load(object, section, &table));
		TRY(frame_table_rule(table, address, abi, rule));
		if (rule->kind != CFI_NONE && (!info->is_go || section == FRAME_SECTION_EH ||
					       (go_rule_is_reliable(*rule, abi) &&
						known_code_rule(object, address).kind == CFI_NONE)))
			return 0;
	}
	AUTO_FREE Dwarf_Frame *trampoline = NULL;
	TRY(find_trampoline_after(object, address, &trampoline));
	*rule = trampoline ? cfi_reduce_to_rule(trampoline, abi) : known_code_rule(object, address);
	return 0;
}

bool object_find_row(struct object *object, uint64_t address, struct cfi_row *row)
{
	const struct object_info *info = object_info(object);
	const struct abi *abi = abi_of_machine(info->machine);
	if (!abi)
		return false;
	/*
	 * For Go and for arm64, the known layout of the kernel's signal frame is preferred to the
	 * CFI. Some arm64 kernels describe their trampoline only by its frame record.
	 */
	if ((info->is_go || info->machine == EM_AARCH64) &&
	    known_code_signal_row(object, address, row))
		return true;
	/* A lookup that fails leaves the frame NULL, and the next source is tried. */
	AUTO_FREE Dwarf_Frame *frame = NULL;
	for (int section = 0; !frame && section < FRAME_SECTION_COUNT; section++)
		find_frame(object, section, address, &frame);
	if (!frame)
		find_trampoline_after(object, address, &frame);
	return frame ? cfi_reduce_to_row(frame, abi, row)
		     : known_code_signal_row(object, address, row);
}
