/*
 * Call frame information (CFI) says, for each address, how to recover the caller's registers. It
 * does so in terms of the canonical frame address (CFA), which is the stack pointer before the
 * call. Registers have their DWARF numbers.
 *
 * The unwinder uses it in two forms. A rule is eight bytes, and recovers only the return address,
 * sp and fp, which is enough for nearly every frame. A row covers every register of any frame.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
	CFI_REGISTERS = 32,
	CFI_OPERATIONS_MAX = 128, /* in all the expressions of a row */
};

enum cfi_kind {
	CFI_NONE,      /* nothing is known about this code */
	CFI_FROM_SP,   /* the CFA is the stack pointer plus `cfa_offset` */
	CFI_FROM_FP,   /* the CFA is the frame pointer plus `cfa_offset` */
	CFI_GENERAL,   /* a rule cannot express this frame, so use its row */
	CFI_OUTERMOST, /* a thread's entry, which has no caller */
	/*
	 * Just after clone(): the outermost frame in the child, and a frameless leaf in the parent.
	 */
	CFI_CLONE,
	CFI_OPAQUE, /* no CFI, and the frame pointer is known not to lead to the caller */
	/*
	 * The outermost frame of a fiber. The fiber's function returns to the next byte, although
	 * no call comes before that.
	 */
	CFI_FIBER_ENTRY,
	/* Go code that may have moved sp to another stack. Its frame pointer leads back. */
	CFI_OTHER_STACK,
	CFI_OTHER_STACK_FRAMELESS, /* the same, but the frame pointer is still its caller's */
};

struct cfi_rule {
	uint32_t kind : 8;
	int32_t cfa_offset : 24; /* with CFI_NONE, the distance from sp if it is known, or else 0 */
	int16_t return_offset;	 /* from the CFA; 0 if the address is still in the link register */
	int16_t fp_offset;	 /* from the CFA; 0 if the frame pointer is unchanged */
};

static inline bool cfi_rule_is_plain(struct cfi_rule rule)
{
	return rule.kind == CFI_FROM_SP || rule.kind == CFI_FROM_FP;
}

static inline bool cfi_rule_is_outermost(struct cfi_rule rule)
{
	return rule.kind == CFI_OUTERMOST || rule.kind == CFI_FIBER_ENTRY;
}

static inline bool cfi_rule_changes_stacks(struct cfi_rule rule)
{
	return rule.kind == CFI_OTHER_STACK || rule.kind == CFI_OTHER_STACK_FRAMELESS;
}

/* One step of a DWARF expression. A branch's operand is the index of its target. */
struct cfi_operation {
	uint8_t code; /* DW_OP_... */
	uint8_t base; /* the register of DW_OP_bregx, which stands for every register operation */
	uint64_t operand;
};

enum cfi_recovery {
	CFI_LOST,
	CFI_UNCHANGED,
	CFI_SAVED_AT, /* the expression gives the address of the value */
	CFI_COMPUTED, /* the expression gives the value */
};

/* How to recover one value. Its expression is `count` of the row's operations, from `first`. */
struct cfi_value {
	uint8_t recovery;
	uint8_t first;
	uint8_t count;
};

/* Where a frame keeps its caller's registers. The masks have a bit for each. */
struct cfi_saves {
	uint32_t saved;
	uint32_t lost;			/* or kept in a way that this cannot express */
	int16_t offsets[CFI_REGISTERS]; /* from the CFA */
};

struct cfi_row {
	bool signal_frame; /* the caller was interrupted, so its pc is not a return address */
	uint8_t operation_count;
	struct cfi_value cfa;
	struct cfi_value return_address;
	struct cfi_value registers[CFI_REGISTERS];
	struct cfi_operation operations[CFI_OPERATIONS_MAX];
};
