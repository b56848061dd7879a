#include "lib/unwind/expression.h"

#include <dwarf.h>

enum {
	DEPTH_MAX = 32,
	STEPS_MAX = 256, /* an expression may loop */
};

/* The first failure stays in `stop`, so operations need not check each push and pop. */
struct machine {
	const struct walk *walk;
	const uint64_t *cfa;
	enum unwind_stop stop;
	size_t next;
	size_t depth;
	uint64_t stack[DEPTH_MAX];
};

static uint64_t fail(struct machine *machine, enum unwind_stop stop)
{
	if (machine->stop == STEP_TAKEN)
		machine->stop = stop;
	return 0;
}

static void push(struct machine *machine, uint64_t value)
{
	if (machine->depth == DEPTH_MAX)
		fail(machine, UNWIND_BAD_RULE);
	else
		machine->stack[machine->depth++] =
			machine->walk->abi.word_size == 4 ? (uint32_t)value : value;
}

static uint64_t pop(struct machine *machine)
{
	return machine->depth ? machine->stack[--machine->depth] : fail(machine, UNWIND_BAD_RULE);
}

static uint64_t peek(struct machine *machine, uint64_t below)
{
	return below < machine->depth ? machine->stack[machine->depth - 1 - below]
				      : fail(machine, UNWIND_BAD_RULE);
}

static int64_t as_signed(const struct machine *machine, uint64_t value)
{
	return machine->walk->abi.word_size == 4 ? (int32_t)value : (int64_t)value;
}

static uint64_t load(struct machine *machine, uint64_t address, uint64_t size)
{
	uint64_t value;
	if (!walk_read(machine->walk, address, &value))
		return fail(machine, UNWIND_STACK_ENDED);
	return size < sizeof(value) ? value & ((1ULL << (8 * size)) - 1) : value;
}

/* DWARF numbers the pc just after the last register. The CFI of the PLT uses it. */
static uint64_t register_value(struct machine *machine, unsigned number)
{
	const struct walk *walk = machine->walk;
	if (number == walk->abi.register_count)
		return walk->pc;
	return walk_knows(walk, number) ? walk->values[number]
					: fail(machine, UNWIND_LOST_REGISTER);
}

static uint64_t combine(struct machine *machine, uint8_t code, uint64_t a, uint64_t b)
{
	int64_t left = as_signed(machine, a);
	int64_t right = as_signed(machine, b);
	switch (code) {
	case DW_OP_plus:
		return a + b;
	case DW_OP_minus:
		return a - b;
	case DW_OP_mul:
		return a * b;
	case DW_OP_div:
		if (right == -1)
			return -a;
		return right ? (uint64_t)(left / right) : fail(machine, UNWIND_BAD_RULE);
	case DW_OP_mod:
		return b ? a % b : fail(machine, UNWIND_BAD_RULE);
	case DW_OP_and:
		return a & b;
	case DW_OP_or:
		return a | b;
	case DW_OP_xor:
		return a ^ b;
	case DW_OP_shl:
		return b < 64 ? a << b : 0;
	case DW_OP_shr:
		return b < 64 ? a >> b : 0;
	case DW_OP_shra:
		return (uint64_t)(left >> MIN(b, 63));
	case DW_OP_eq:
		return left == right;
	case DW_OP_ne:
		return left != right;
	case DW_OP_lt:
		return left < right;
	case DW_OP_le:
		return left <= right;
	case DW_OP_gt:
		return left > right;
	case DW_OP_ge:
		return left >= right;
	default:
		return fail(machine, UNWIND_BAD_RULE);
	}
}

/* Moves the top of the stack under the `count` entries below it. */
static void rotate(struct machine *machine, size_t count)
{
	if (machine->depth <= count) {
		fail(machine, UNWIND_BAD_RULE);
		return;
	}
	uint64_t *lowest = &machine->stack[machine->depth - 1 - count];
	uint64_t top = lowest[count];
	memmove(lowest + 1, lowest, count * sizeof(*lowest));
	*lowest = top;
}

/* Computes the result of any operation that pushes exactly one value. */
static uint64_t compute(struct machine *machine, const struct cfi_operation *operation)
{
	switch (operation->code) {
	case DW_OP_constu:
		return operation->operand;
	case DW_OP_bregx:
		return register_value(machine, operation->base) + operation->operand;
	case DW_OP_call_frame_cfa:
		return machine->cfa ? *machine->cfa : fail(machine, UNWIND_BAD_RULE);
	case DW_OP_dup:
		return peek(machine, 0);
	case DW_OP_over:
		return peek(machine, 1);
	case DW_OP_pick:
		return peek(machine, operation->operand);
	case DW_OP_deref:
		return load(machine, pop(machine), sizeof(uint64_t));
	case DW_OP_deref_size:
		return load(machine, pop(machine), operation->operand);
	case DW_OP_plus_uconst:
		return pop(machine) + operation->operand;
	case DW_OP_neg:
		return -pop(machine);
	case DW_OP_not:
		return ~pop(machine);
	case DW_OP_abs: {
		uint64_t value = pop(machine);
		return as_signed(machine, value) < 0 ? -value : value;
	}
	default: {
		uint64_t right = pop(machine);
		return combine(machine, operation->code, pop(machine), right);
	}
	}
}

static void execute(struct machine *machine, const struct cfi_operation *operation)
{
	switch (operation->code) {
	case DW_OP_nop:
	case DW_OP_stack_value:
		break;
	case DW_OP_drop:
		pop(machine);
		break;
	case DW_OP_swap:
		rotate(machine, 1);
		break;
	case DW_OP_rot:
		rotate(machine, 2);
		break;
	case DW_OP_skip:
	case DW_OP_bra:
		if (operation->code == DW_OP_skip || pop(machine))
			machine->next = operation->operand;
		break;
	default:
		push(machine, compute(machine, operation));
	}
}

enum unwind_stop expression_evaluate(const struct walk *walk, const struct cfi_row *row,
				     struct cfi_value expression, const uint64_t *cfa,
				     uint64_t *result)
{
	struct machine machine = {.walk = walk, .cfa = cfa, .stop = STEP_TAKEN};
	for (size_t steps = 0; machine.next < expression.count && machine.stop == STEP_TAKEN;
	     steps++) {
		if (steps == STEPS_MAX)
			return UNWIND_BAD_RULE;
		execute(&machine, &row->operations[expression.first + machine.next++]);
	}
	*result = pop(&machine);
	return machine.stop;
}
