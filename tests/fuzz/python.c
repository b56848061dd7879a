/*
 * The input plays a hostile Python program: it calls and returns, writes over its own objects, also
 * in the middle of a read, and spoils the registers of its samples.
 */
#include "tests/fuzz/fuzz.h"
#include "tests/support/fake_python.h"

enum {
	CODES = 4,
	SAMPLES_MAX = 64,
};

enum step {
	STEP_CALL,
	STEP_RETURN,
	STEP_GO_TO,
	STEP_SAMPLE,
	STEP_FIND,
	STEP_WRITE,
	STEP_WRITE_LATER,
	STEP_SPOIL,
	STEP_COUNT,
};

struct play {
	struct cursor in;
	uint64_t codes[CODES];
	struct fake_sample sample;
	uint64_t write_at; /* the number of the read before which the next write comes */
};

/* An address among the objects, in a frame or in the C stack. */
static uint64_t take_address(const struct fake_python *fake, struct cursor *in)
{
	const uint64_t starts[] = {FAKE_PYTHON_BASE, fake->frames[0].address,
				   FAKE_PYTHON_BASE + FAKE_PYTHON_SIZE - 4096};
	uint64_t start = starts[cursor_u8(in) % ARRAY_LENGTH(starts)];
	return start + cursor_u16(in) % 2048 * 8;
}

static uint64_t take_value(const struct fake_python *fake, struct cursor *in)
{
	return cursor_u8(in) % 2 ? take_address(fake, in) : cursor_varint(in);
}

static void write_word(struct fake_python *fake, struct cursor *in)
{
	uint64_t address = take_address(fake, in);
	fake_python_put_word(fake, address, take_value(fake, in));
}

static void before_read(struct fake_python *fake)
{
	struct play *play = fake->context;
	if (fake->reads == play->write_at)
		write_word(fake, &play->in);
}

static void find(struct fake_python *fake, struct play *play, uint8_t choice)
{
	play->sample.is.is_wait = choice & 1;
	play->sample.is.calls_others = choice & 2;
	play->sample.is.is_cut |= choice & 4;
	play->sample.activations->is_running = choice & 8;
	play->sample.activations->is_opaque = choice & 64;
	if (choice & 128)
		play->sample.is.activation_count = 0;
	if (choice & 16)
		REQUIRE(python_read_ahead(fake->process, fake->thread) == 0);
	fake_python_find(fake, &play->sample, choice & 32 ? 100000 : 0);
	REQUIRE(fake->stack.frames.count <= PYTHON_FRAMES_MAX);
	REQUIRE(fake->stack.grade != PYTHON_UNREAD || !fake->stack.frames.count);
	uint32_t activation = 0;
	vector_for_each(frame, &fake->stack.frames) {
		REQUIRE(frame->activation >= activation);
		activation = frame->activation;
		REQUIRE(activation < play->sample.is.activation_count || play->sample.is.is_cut);
		if (frame->function == PYTHON_GAP)
			REQUIRE(fake->stack.grade == PYTHON_GAPPED);
		else
			REQUIRE(frame->line <=
				python_function(fake->python, frame->function)->line_count);
	}
}

/* Puts debug offsets from the input in the place of the layout that the program really has. */
static void misdescribe(struct fake_python *fake, struct cursor *in)
{
	uint64_t words[LAYOUT_OFFSETS_SIZE / 8] = {0x7970677562656478,
						   cursor_u8(in) % 2 ? 0x030d00f0 : 0x030e00f0};
	for (size_t i = 2; i < 82; i++)
		words[i] = cursor_u8(in);
	struct python_runtime runtime = {.state = fake->runtime.state};
	uint32_t version;
	if (!layout_from_debug_offsets(words, sizeof(words), &version, &runtime.layout))
		return;
	python_process_destroy(fake->process);
	fake->process = python_process_create(fake->python, &runtime, 0);
	REQUIRE(fake->process);
}

void fuzz_python(struct cursor in)
{
	static struct play play;
	uint8_t version = cursor_u8(&in) % 4;
	struct fake_python *fake = fake_python_create(10 + MIN(version, 2));
	if (version == 3)
		misdescribe(fake, &in);
	play = (struct play){.in = in};
	for (size_t i = 0; i < CODES; i++)
		play.codes[i] = fake_python_code(fake, (const char[]){(char)('a' + i), 0});
	fake->before_read = before_read;
	fake->context = &play;
	fake_python_call(fake, play.codes[0], true);
	fake_python_sample(fake, &play.sample);
	for (int samples = 0; play.in.left && samples < SAMPLES_MAX;) {
		enum step step = cursor_u8(&play.in) % STEP_COUNT;
		uint8_t choice = cursor_u8(&play.in);
		if (step == STEP_CALL)
			fake_python_call(fake, play.codes[choice % CODES], choice & CODES);
		else if (step == STEP_RETURN)
			fake_python_return(fake);
		else if (step == STEP_GO_TO)
			fake_python_go_to(fake, 1 + choice % FAKE_PYTHON_LINES);
		else if (step == STEP_SAMPLE)
			fake_python_sample(fake, &play.sample);
		else if (step == STEP_FIND)
			find(fake, &play, choice);
		else if (step == STEP_WRITE)
			write_word(fake, &play.in);
		else if (step == STEP_WRITE_LATER)
			play.write_at = fake->reads + 1 + choice;
		else
			play.sample.activations[choice / 64].words[choice % 64] =
				take_value(fake, &play.in);
		samples += step == STEP_FIND;
	}
	fake_python_destroy(fake);
}
