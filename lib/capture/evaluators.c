#include "lib/capture/evaluators.h"

#include "unwind/saved.h"

enum {
	ACTIVATIONS_MAX = 512 /* more than fit in the kernel's copy; a snapshot may be larger */
};

int evaluators_find(struct evaluators *evaluators, struct proc_space *space,
		    const struct unwind_frame *frames, uint32_t count)
{
	evaluators->frames.count = evaluators->activations.count = 0;
	evaluators->mapping = NULL;
	evaluators->calls_others = false;
	for (uint32_t at = 0, generated = 0; at < count; at++) {
		const struct mapping *mapping = mappings_find(space, frames[at].pc);
		struct capture_module *module = mapping ? mapping->module : NULL;
		bool is_first = !evaluators->frames.count;
		if (!module || !module->is_interpreter) {
			evaluators->calls_others |= is_first;
			generated =
				module && module->identity.kind == MODULE_JIT ? generated + 1 : 0;
			continue;
		}
		if (!module->python && !(module->python = python_runtime_create(module->object)))
			return -ENOMEM;
		if (is_first)
			evaluators->mapping = mapping;
		/* Generated code that calls the evaluator is a stub of -X perf. */
		if (!python_runtime_may_compile(module->python) ||
		    (!is_first && vector_last(&evaluators->frames)->at + generated + 1 == at))
			generated = 0;
		bool evaluates =
			python_runtime_evaluates(module->python, frames[at].pc - mapping->bias);
		if (module == evaluators->mapping->module && (evaluates || generated))
			TRY(vector_append(
				&evaluators->frames,
				(struct evaluator){at - !evaluates,
						   generated + (generated && evaluates)}));
		generated = 0;
	}
	return 0;
}

/* Returns false unless all of the C frame, which ends at `caller`'s sp, is in the copy. */
static bool fill(struct python_activation *activation, const struct unwind_input *input,
		 const struct unwind_frame *frame, const struct unwind_frame *caller,
		 const struct unwind_registers *registers)
{
	uint64_t start = unwind_registers_sp(input->registers);
	if (frame->sp < start || caller->sp < frame->sp || caller->sp - start > input->stack_size)
		return false;
	activation->sp = frame->sp;
	activation->cfa = caller->sp;
	for (uint32_t i = 0; i < PYTHON_REGISTERS; i++)
		activation->words[i] = registers->known >> i & 1 ? registers->values[i] : 0;
	size_t slots = MIN((caller->sp - frame->sp) / sizeof(uint64_t), PYTHON_SLOTS);
	const uint8_t *end = (const uint8_t *)input->stack + (caller->sp - start);
	for (size_t i = 0; i < slots; i++)
		memcpy(&activation->words[PYTHON_REGISTERS + i], end - (i + 1) * sizeof(uint64_t),
		       sizeof(uint64_t));
	activation->word_count = (uint32_t)(PYTHON_REGISTERS + slots);
	return true;
}

/*
 * The registers that it saved on entry may still be those of the activation outside it. They are in
 * the same places throughout the evaluator, whose CFI is slow to look up, so that is done once.
 */
static void clear_saved(struct evaluators *evaluators, struct python_activation *activation,
			const struct unwind_input *input, const struct unwind_frame *frame)
{
	const struct capture_module *module = evaluators->mapping->module;
	if (evaluators->saves_of != module && !activation->is_running && !activation->is_opaque) {
		const struct cfi_saves *saves = unwind_find_saves(input, frame);
		evaluators->saves = saves ? *saves : (struct cfi_saves){0};
		evaluators->saves_of = module;
	}
	for (uint32_t rest = evaluators->saves_of == module ? evaluators->saves.saved : 0; rest;
	     rest &= rest - 1) {
		size_t slot = (size_t)(-evaluators->saves.offsets[__builtin_ctz(rest)] /
					       (int)sizeof(uint64_t) -
				       1);
		if (slot < activation->word_count - PYTHON_REGISTERS)
			activation->words[PYTHON_REGISTERS + slot] = 0;
	}
}

int evaluators_read(struct evaluators *evaluators, const struct unwind_input *input,
		    const struct unwind_frame *frames, uint32_t count)
{
	size_t wanted = MIN(evaluators->frames.count, ACTIVATIONS_MAX);
	TRY(vector_reserve(&evaluators->activations, wanted));
	evaluators->activations.count = 0;
	struct unwind_registers registers = *input->registers;
	uint32_t reached = 0;
	for (size_t i = 0; i < wanted; i++) {
		uint32_t at = evaluators->frames.items[i].at, holder = at;
		if (at && python_runtime_uses_tail_calls(evaluators->mapping->module->python))
			holder--;
		for (; reached < holder && frames[reached + 1].sp; reached++)
			unwind_restore_saved(input, &frames[reached], &frames[reached + 1],
					     &registers);
		struct python_activation *activation = &evaluators->activations.items[i];
		if (reached < holder || at + 1 >= count ||
		    !fill(activation, input, &frames[at], &frames[at + 1], &registers))
			break;
		activation->site = frames[holder].pc - evaluators->mapping->bias;
		activation->is_opaque = evaluators->frames.items[i].compiled;
		activation->is_running = !holder;
		clear_saved(evaluators, activation, input, &frames[at]);
		evaluators->activations.count++;
	}
	return 0;
}

void evaluators_deinit(struct evaluators *evaluators)
{
	vector_deinit(&evaluators->frames);
	vector_deinit(&evaluators->activations);
}
