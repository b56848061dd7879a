#include "lib/python/evidence.h"

enum {
	VOTES_MAX = 1024, /* at this many, all are halved */
	/* The evaluator's pointer is past the instruction, and may be past its inline cache too. */
	INSTRUCTION_SIZE_MAX = 22,
};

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

bool evidence_is_near(uint64_t pointer, uint64_t instruction)
{
	return pointer - instruction <= INSTRUCTION_SIZE_MAX;
}

/* A tie goes to the lower index, and so to a register: a word in the C frame may be a stale copy.
 */
static void vote(struct poll *poll, uint32_t index)
{
	if (++poll->votes[index] == VOTES_MAX)
		for (uint32_t i = 0; i < PYTHON_WORDS; i++)
			poll->votes[i] /= 2;
}

static void elect(struct poll *poll)
{
	poll->winner = 0;
	for (uint32_t i = 1; i < PYTHON_WORDS; i++)
		if (poll->votes[i] > poll->votes[poll->winner])
			poll->winner = (uint8_t)i;
}

void evidence_learn(struct evidence_votes *votes, const struct python_activation *activation,
		    uint64_t frame, uint64_t instruction)
{
	struct poll *frames = &votes->frame[activation->is_running];
	struct poll *instructions = &votes->instruction[activation->is_running];
	for (uint32_t i = 0; i < activation->word_count; i++) {
		if (activation->words[i] == frame)
			vote(frames, i);
		if (evidence_is_near(activation->words[i], instruction))
			vote(instructions, i);
	}
	elect(frames);
	elect(instructions);
}

/* Until there are votes for the activation's state, those for the other state serve. */
static uint64_t winning_word(const struct poll polls[2], const struct python_activation *activation)
{
	const struct poll *poll = &polls[activation->is_running];
	if (!poll->votes[poll->winner])
		poll = &polls[!activation->is_running];
	return poll->votes[poll->winner] && poll->winner < activation->word_count
		       ? activation->words[poll->winner]
		       : 0;
}

static int try_pointer(struct codes *codes, uint64_t pointer, uint64_t since,
		       struct evidence *evidence)
{
	evidence->instruction = pointer;
	return codes_locate(codes, pointer, since, &evidence->code, &evidence->offset);
}

/* In the middle of some opcodes the pointer is in another register. All that may be it must agree.
 */
static int try_registers(struct codes *codes, const struct python_activation *activation,
			 uint64_t since, struct evidence *evidence)
{
	for (uint32_t i = 0; i < PYTHON_REGISTERS; i++) {
		struct evidence other = {.frame = evidence->frame};
		if (activation->words[i])
			TRY(try_pointer(codes, activation->words[i], since, &other));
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

/* A frame that has returned often still points to its code, which the instruction then confirms. */
static int try_frame(struct codes *codes, uint64_t pointer, uint64_t since,
		     struct evidence *evidence)
{
	struct code *code = NULL;
	if (codes->may_load && target_may_be_pointer(evidence->frame)) {
		uint64_t address = target_read_word(
			codes->target, evidence->frame + codes->target->layout.frame_code);
		TRY(codes_get(codes, address / 8 * 8, since, &code));
	}
	uint32_t offset;
	if (code)
		TRY(codes_find_offset(codes, code, pointer, &offset));
	return try_pointer(codes, pointer, since, evidence);
}

int evidence_find(const struct evidence_votes *votes, const struct python_activation *activation,
		  struct codes *codes, uint64_t since, struct evidence *evidence)
{
	*evidence = (struct evidence){.frame = winning_word(votes->frame, activation)};
	uint64_t pointer = winning_word(votes->instruction, activation);
	TRY(try_pointer(codes, pointer, since, evidence));
	if (!evidence->code)
		TRY(try_frame(codes, pointer, since, evidence));
	if (!evidence->code) {
		TRY(codes_search_before(codes, pointer, since));
		TRY(try_pointer(codes, pointer, since, evidence));
	}
	return evidence->code ? 0 : try_registers(codes, activation, since, evidence);
}

uint32_t evidence_current_offset(const struct evidence *evidence)
{
	return evidence->offset - MIN(evidence->offset, 2);
}
