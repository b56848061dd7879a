/*
 * Call frame information in the two forms that the unwinder uses. A rule is eight bytes, and says
 * how nearly every frame is left. A row says it for any frame and every register. Both describe the
 * caller's registers through the CFA, the stack pointer before the call. Registers have their DWARF
 * numbers.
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
	CFI_GENERAL,   /* only the row can say */
	CFI_OUTERMOST, /* a thread's entry, which has no caller */
	CFI_CLONE,     /* just after clone(): an entry in the child, a bare leaf in the parent */
};

struct cfi_rule {
	uint32_t kind : 8;
	int32_t cfa_offset : 24;
	int16_t return_offset; /* from the CFA; 0 if the address is still in the link register */
	int16_t fp_offset;     /* from the CFA; 0 if the frame pointer is unchanged */
};

static inline bool cfi_rule_is_plain(struct cfi_rule rule)
{
	return rule.kind == CFI_FROM_SP || rule.kind == CFI_FROM_FP;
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

/* The expression is `count` of the row's operations, from `first`. */
struct cfi_value {
	uint8_t recovery;
	uint8_t first;
	uint8_t count;
};

struct cfi_row {
	bool signal_frame; /* the caller was interrupted, so its pc is not a return address */
	uint8_t operation_count;
	struct cfi_value cfa;
	struct cfi_value return_address;
	struct cfi_value registers[CFI_REGISTERS];
	struct cfi_operation operations[CFI_OPERATIONS_MAX];
};
