#include "tests/support/fake_python.h"

#include "base/units.h"

#define END (FAKE_PYTHON_BASE + FAKE_PYTHON_SIZE)
#define FRAMES (FAKE_PYTHON_BASE + (128 << 10))
#define C_STACK (END - 1024)

enum {
	OBJECT_SIZE = 256,
	FRAME_SIZE = 128,
	C_FRAME_SIZE = 256,
	ACTIVATIONS_MAX = 1024,
	/* Where in its C frame an activation has its _PyCFrame and its entry frame. */
	CFRAME_AT = 8,
	ENTRY_FRAME_AT = 64,
	INSTRUCTION_SIZE = 32, /* with its cache */
	WORD_FRAME = 3,
	WORD_INSTRUCTION = 12,
	WORD_STATE = PYTHON_REGISTERS + 2,
	WORD_CODE = PYTHON_REGISTERS + 3,
	TYPE_CODE = 0,
	TYPE_STRING = 1,
	TYPE_BYTES = 2,
};

uint64_t fake_python_now;

static uint64_t read_clock(void)
{
	return fake_python_now;
}

static ssize_t read_ranges(void *context, uint32_t tid UNUSED, const struct remote_range *ranges,
			   size_t count, void *bytes)
{
	struct fake_python *fake = context;
	if (count > REMOTE_RANGES_MAX)
		abort();
	fake->reads++;
	if (fake->before_read)
		fake->before_read(fake);
	if (fake->failure)
		return fake->failure;
	size_t done = 0;
	for (size_t i = 0; i < count; i++) {
		uint64_t offset = MIN(ranges[i].address - FAKE_PYTHON_BASE, FAKE_PYTHON_SIZE);
		size_t size = MIN(ranges[i].size, FAKE_PYTHON_SIZE - offset);
		memcpy((uint8_t *)bytes + done, fake->memory + offset, size);
		done += size;
		if (size < ranges[i].size)
			break;
	}
	return done ? (ssize_t)done : -EFAULT;
}

void fake_python_put(struct fake_python *fake, uint64_t address, const void *bytes, size_t size)
{
	if (address - FAKE_PYTHON_BASE <= FAKE_PYTHON_SIZE - size)
		memcpy(fake->memory + (address - FAKE_PYTHON_BASE), bytes, size);
}

void fake_python_put_word(struct fake_python *fake, uint64_t address, uint64_t word)
{
	fake_python_put(fake, address, &word, sizeof(word));
}

uint64_t fake_python_word(const struct fake_python *fake, uint64_t address)
{
	uint64_t word = 0;
	if (address - FAKE_PYTHON_BASE <= FAKE_PYTHON_SIZE - sizeof(word))
		memcpy(&word, fake->memory + (address - FAKE_PYTHON_BASE), sizeof(word));
	return word;
}

static uint64_t allocate(struct fake_python *fake, uint64_t type, size_t size)
{
	uint64_t object = fake->next_object;
	fake->next_object += (size + OBJECT_SIZE + 15) / 16 * 16;
	fake_python_put_word(fake, object, 1);
	fake_python_put_word(fake, object + fake->runtime.layout.object_type, type);
	return object;
}

uint64_t fake_python_string(struct fake_python *fake, const void *text, size_t length, size_t width)
{
	const struct python_layout *layout = &fake->runtime.layout;
	uint64_t string = allocate(fake, fake->types[TYPE_STRING], length * width);
	bool is_ascii = width == 1;
	for (size_t i = 0; i < length && is_ascii; i++)
		is_ascii = ((const uint8_t *)text)[i] < 0x80;
	fake_python_put_word(fake, string + layout->string_length, length);
	fake_python_put_word(fake, string + layout->string_state,
			     (width | 8 | (is_ascii ? 16 : 0)) << layout->string_kind_bit);
	fake_python_put(fake,
			string + (is_ascii ? layout->string_ascii_data : layout->string_wide_data),
			text, length * width);
	return string;
}

static uint64_t make_bytes(struct fake_python *fake, const void *contents, size_t size)
{
	uint64_t bytes = allocate(fake, fake->types[TYPE_BYTES], size);
	fake_python_put_word(fake, bytes + fake->runtime.layout.object_size, size);
	fake_python_put(fake, bytes + fake->runtime.layout.bytes_data, contents, size);
	return bytes;
}

uint64_t fake_python_code(struct fake_python *fake, const char *name)
{
	const struct python_layout *layout = &fake->runtime.layout;
	static const uint8_t bytecode[FAKE_PYTHON_LINES * INSTRUCTION_SIZE];
	bool is_old = layout->style == STYLE_ONE_EACH;
	uint8_t table[FAKE_PYTHON_LINES][4];
	for (int line = 0; line < FAKE_PYTHON_LINES; line++) {
		/* Each line has two entries of half its size. The new ones are of the form with no
		 * columns. */
		const uint8_t old[] = {INSTRUCTION_SIZE / 2, line > 0, INSTRUCTION_SIZE / 2, 0};
		const uint8_t new[] = {0xef, line > 0 ? 2 : 0, 0xef, 0};
		memcpy(table[line], is_old ? old : new, sizeof(old));
	}
	uint64_t code = allocate(fake, fake->types[TYPE_CODE], sizeof(bytecode));
	fake_python_put_word(fake, code + layout->code_first_line, 10);
	if (is_old)
		fake_python_put_word(fake, code + layout->code_bytecode,
				     make_bytes(fake, bytecode, sizeof(bytecode)));
	else
		fake_python_put_word(fake, code + layout->object_size, sizeof(bytecode) / 2);
	fake_python_put_word(fake, code + layout->code_name,
			     fake_python_string(fake, name, strlen(name), 1));
	fake_python_put_word(fake, code + layout->code_file,
			     fake_python_string(fake, "app.py", 6, 1));
	fake_python_put_word(fake, code + layout->code_lines,
			     make_bytes(fake, table, sizeof(table)));
	return code;
}

void fake_python_rename(struct fake_python *fake, uint64_t code, const char *name)
{
	const struct python_layout *layout = &fake->runtime.layout;
	uint64_t string = fake_python_word(fake, code + layout->code_name);
	fake_python_put_word(fake, string + layout->string_length, strlen(name));
	fake_python_put(fake, string + layout->string_ascii_data, name, strlen(name) + 1);
}

static uint64_t instruction_of(const struct fake_python *fake, const struct fake_frame *frame)
{
	const struct python_layout *layout = &fake->runtime.layout;
	uint64_t bytecode = frame->code + layout->code_bytecode;
	if (layout->style == STYLE_ONE_EACH)
		bytecode = fake_python_word(fake, bytecode) + layout->bytes_data;
	return bytecode + (frame->line - 1) * INSTRUCTION_SIZE;
}

static bool begins_activation(const struct fake_python *fake, uint32_t depth)
{
	return !depth || fake->frames[depth].is_from_c ||
	       fake->runtime.layout.style == STYLE_ONE_EACH;
}

/* Activations count from 1. The thread's own _PyCFrame is in the place of number 0. */
static uint64_t sp_of(uint32_t activation)
{
	return C_STACK - MIN(activation, ACTIVATIONS_MAX) * C_FRAME_SIZE;
}

/* Writes the frames from `first` on, and all that points to the innermost. */
static void lay_out(struct fake_python *fake, uint32_t first)
{
	const struct python_layout *layout = &fake->runtime.layout;
	uint32_t activation = 0;
	uint64_t previous = 0;
	for (uint32_t depth = 0; depth < fake->depth; previous = fake->frames[depth++].address) {
		const struct fake_frame *frame = &fake->frames[depth];
		bool begins = begins_activation(fake, depth);
		activation += begins;
		if (depth < first)
			continue;
		uint64_t cframe = sp_of(activation) + CFRAME_AT,
			 entry = sp_of(activation) + ENTRY_FRAME_AT;
		if (layout->has_cframe) {
			fake_python_put_word(fake, cframe + layout->cframe_previous,
					     sp_of(activation - 1) + CFRAME_AT);
			fake_python_put_word(fake, cframe + layout->cframe_frame, frame->address);
		}
		if (begins && layout->style == STYLE_ENTRY_FRAMES) {
			fake_python_put_word(fake, entry + layout->frame_previous, previous);
			fake_python_put(fake, entry + layout->frame_entry,
					&(uint8_t){LAYOUT_OWNER_ENTRY}, 1);
			previous = entry;
		}
		if (layout->style == STYLE_FLAGGED)
			fake_python_put(fake, frame->address + layout->frame_entry, &begins, 1);
		fake_python_put_word(fake, frame->address + layout->frame_previous, previous);
		fake_python_put_word(fake, frame->address + layout->frame_code, frame->code);
		fake_python_put_word(fake, frame->address + layout->frame_instruction,
				     layout->style == STYLE_ONE_EACH
					     ? (frame->line - 1) * INSTRUCTION_SIZE / 2
					     : instruction_of(fake, frame));
	}
	if (layout->thread_cframe)
		fake_python_put_word(fake, fake->state + layout->thread_cframe,
				     sp_of(activation) + CFRAME_AT);
	fake_python_put_word(fake, fake->state + layout->thread_frame,
			     layout->has_cframe ? sp_of(activation) + CFRAME_AT : previous);
}

void fake_python_call(struct fake_python *fake, uint64_t code, bool is_from_c)
{
	if (fake->depth == FAKE_PYTHON_DEPTH_MAX)
		return;
	fake->frames[fake->depth] =
		(struct fake_frame){FRAMES + fake->depth * FRAME_SIZE, code, 1, is_from_c};
	lay_out(fake, fake->depth++);
}

void fake_python_return(struct fake_python *fake)
{
	fake->depth -= fake->depth > 0;
	lay_out(fake, fake->depth - (fake->depth > 0));
}

void fake_python_go_to(struct fake_python *fake, uint32_t line)
{
	if (!fake->depth)
		return;
	fake->frames[fake->depth - 1].line = line;
	lay_out(fake, fake->depth - 1);
}

void fake_python_sample(struct fake_python *fake, struct fake_sample *sample)
{
	fake_python_now += NS_PER_MS;
	sample->is = (struct python_sample){.time = fake_python_now,
					    .runtime = &fake->runtime,
					    .activations = sample->activations};
	uint32_t number = 0;
	for (uint32_t depth = 0; depth < fake->depth; depth++)
		number += begins_activation(fake, depth);
	sample->is.sp = sp_of(number);
	sample->is.is_cut = number > FAKE_PYTHON_ACTIVATIONS_MAX;
	for (uint32_t depth = fake->depth;
	     depth-- && sample->is.activation_count < FAKE_PYTHON_ACTIVATIONS_MAX;) {
		if (depth + 1 < fake->depth && !begins_activation(fake, depth + 1))
			continue;
		const struct fake_frame *frame = &fake->frames[depth];
		sample->activations[sample->is.activation_count++] = (struct python_activation){
			.sp = sp_of(number),
			.cfa = sp_of(number - 1),
			.word_count = WORD_CODE + 1,
			.words = {[WORD_FRAME] = frame->address,
				  [WORD_INSTRUCTION] = instruction_of(fake, frame) + 2,
				  [WORD_STATE] = fake->state,
				  [WORD_CODE] = frame->code},
		};
		number--;
	}
}

const char *fake_python_find(struct fake_python *fake, struct fake_sample *sample, uint64_t delay)
{
	fake_python_now += delay;
	sample->is.activations = sample->activations;
	if (python_find_stack(fake->process, fake->thread, &sample->is, &fake->stack) < 0)
		abort();
	buffer_clear(&fake->text);
	for (size_t i = fake->stack.frames.count; i-- > 0;) {
		const struct python_frame *frame = &fake->stack.frames.items[i];
		if (fake->text.size)
			buffer_add_u8(&fake->text,
				      frame->activation == frame[1].activation ? ';' : '|');
		if (frame->function == PYTHON_GAP)
			buffer_add_text(&fake->text, "[gap]");
		else
			buffer_printf(&fake->text, "%s:%u",
				      python_function(fake->python, frame->function)->name,
				      frame->line);
	}
	return buffer_text(&fake->text);
}

struct fake_python *fake_python_create(unsigned minor)
{
	static const char *const type_names[] = {"code", "str", "bytes"};
	struct fake_python *fake = calloc(1, sizeof(*fake));
	if (!fake || !layout_of_version(minor, &fake->runtime.layout))
		abort();
	const struct python_layout *layout = &fake->runtime.layout;
	fake_python_now = NS_PER_S;
	fake->next_object = FAKE_PYTHON_BASE;
	for (size_t i = 0; i < ARRAY_LENGTH(type_names); i++) {
		uint64_t type = fake->types[i] = allocate(fake, 0, 0),
			 name = type + OBJECT_SIZE - 8;
		fake_python_put(fake, name, type_names[i], strlen(type_names[i]));
		fake_python_put_word(fake, type + layout->object_size + LAYOUT_TYPE_NAME, name);
	}
	fake->runtime.state = allocate(fake, 0, 0);
	fake->state = allocate(fake, 0, 0);
	uint64_t interpreter = allocate(fake, 0, 0);
	fake_python_put_word(fake, interpreter + layout->interpreter_next, 0);
	fake_python_put_word(fake, fake->runtime.state + layout->runtime_interpreters, interpreter);
	fake_python_put_word(fake, fake->state + layout->thread_interpreter, interpreter);
	lay_out(fake, 0);

	fake->python = python_create(read_ranges, fake, read_clock);
	fake->process =
		fake->python ? python_process_create(fake->python, &fake->runtime, 0) : NULL;
	fake->thread = python_thread_create(1);
	if (!fake->process || !fake->thread)
		abort();
	return fake;
}

void fake_python_destroy(struct fake_python *fake)
{
	python_thread_destroy(fake->thread);
	python_process_destroy(fake->process);
	python_destroy(fake->python);
	polls_deinit(&fake->runtime.polls);
	vector_deinit(&fake->stack.frames);
	buffer_deinit(&fake->text);
	free(fake);
}
