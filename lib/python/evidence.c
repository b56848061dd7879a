#include "lib/python/evidence.h"

bool activation_has_word(const struct python_activation *activation, uint64_t value)
{
	for (uint32_t i = 0; i < activation->word_count; i++)
		if (activation->words[i] == value)
			return true;
	return false;
}

bool activation_owns(const struct python_activation *activation, enum frame_style style,
		     uint64_t anchor)
{
	return style == STYLE_ONE_EACH ? activation_has_word(activation, anchor)
				       : anchor >= activation->sp && anchor < activation->cfa;
}

static int try_pointer(struct codes *codes, uint64_t pointer, struct code_use use,
		       struct evidence *evidence)
{
	evidence->instruction = pointer;
	return codes_locate(codes, pointer, use, &evidence->code, &evidence->offset);
}

/* In the middle of some opcodes the pointer is in another register. All that may be it must agree.
 */
static int try_registers(struct codes *codes, const struct python_activation *activation,
			 struct code_use use, struct evidence *evidence)
{
	for (uint32_t i = 0; i < PYTHON_REGISTERS; i++) {
		struct evidence other = {.frame = evidence->frame};
		if (activation->words[i])
			TRY(try_pointer(codes, activation->words[i], use, &other));
		if (!other.code)
			continue;
		if (evidence->code && evidence->code != other.code) {
			evidence->code = NULL;
			return 0;
		}
		if (!evidence->code || other.offset > evidence->offset)
			*evidence = other;
	}
	return 0;
}

/* Takes the code object at `address`, if the instruction is one of its own. */
static int try_code(struct codes *codes, uint64_t address, struct code_use use,
		    struct evidence *evidence)
{
	struct code *code;
	TRY(codes_get(codes, address, use, &code));
	if (code)
		TRY(codes_find_offset(codes, code, evidence->instruction, &evidence->offset));
	evidence->code = code && evidence->offset != UINT32_MAX ? code : NULL;
	return 0;
}

/*
 * A frame that has returned often still points to its code. If the activation has that code too, as
 * `own_code`, no instruction is needed: 3.10 keeps none while it calls a trace function.
 */
static int try_frame(struct codes *codes, uint64_t own_code, struct code_use use,
		     struct evidence *evidence)
{
	struct python_target *target = codes->target;
	if (!codes->may_load || !target_may_be_pointer(evidence->frame))
		return 0;
	uint64_t code = target_read_word(target, evidence->frame + target->layout.frame_code) &
			~(uint64_t)LAYOUT_REFERENCE_TAGS;
	TRY(try_code(codes, code, use, evidence));
	return !evidence->code && code == own_code ? codes_get(codes, code, use, &evidence->code)
						   : 0;
}

int evidence_find(const struct polls *polls, const struct python_activation *activation,
		  struct codes *codes, struct code_use use, struct evidence *evidence)
{
	struct poll_result instruction = polls_read(polls, activation, POINTER_INSTRUCTION);
	*evidence = (struct evidence){
		.frame = polls_read(polls, activation, POINTER_FRAME).pointer,
		.instruction = instruction.pointer,
		.place = instruction.place,
	};
	bool may_share_bytecode = codes->target->layout.style == STYLE_ONE_EACH;
	uint64_t code = polls_read(polls, activation, POINTER_CODE).pointer;
	if (may_share_bytecode)
		TRY(try_code(codes, code, use, evidence));
	else
		TRY(try_pointer(codes, instruction.pointer, use, evidence));
	if (!evidence->code)
		TRY(try_frame(codes, code, use, evidence));
	if (may_share_bytecode)
		return 0;
	if (!evidence->code) {
		TRY(codes_search_before(codes, instruction.pointer, use));
		TRY(try_pointer(codes, instruction.pointer, use, evidence));
	}
	evidence->may_be_stale = evidence->code && instruction.may_be_stale;
	return evidence->code ? 0 : try_registers(codes, activation, use, evidence);
}

uint32_t evidence_line(const struct evidence *evidence)
{
	const struct line_table *lines = &evidence->code->object.lines;
	uint32_t at = line_table_find(lines, evidence->offset);
	uint32_t before = evidence->offset ? line_table_find(lines, evidence->offset - 1) : at;
	if (evidence->place == POINTS_UNKNOWN)
		return at == before ? at : 0;
	return evidence->place == POINTS_AT ? at : before;
}

bool evidence_is_at(const struct evidence *evidence, enum frame_style style, uint64_t instruction)
{
	return instruction_is_near(
		style == STYLE_ONE_EACH ? evidence->offset : evidence->instruction, instruction);
}
