#include "lib/capture/stacks.h"

#include <stdio.h>

#include "event/info.h"
#include "lib/capture/state.h"

enum {
	PREFETCH_MAX = 12 << 10
};

void stacks_init(struct capture *capture)
{
	struct stack_builder *builder = &capture->builder;
	builder->table.sink = &capture->sink;
	builder->unknown_module.identity =
		(struct event_module){.kind = MODULE_UNKNOWN, .path = "[unknown]"};
	builder->named_kernel.identity =
		(struct event_module){.kind = MODULE_KERNEL, .path = "[kernel]"};
}

void stacks_clear(struct capture *capture)
{
	struct stack_builder *builder = &capture->builder;
	stack_table_clear(&builder->table);
	id_map_clear(&builder->kernel_index);
	builder->kernel_sites.count = 0;
	builder->modules = 0;
	builder->epoch++;
}

void stacks_deinit(struct capture *capture)
{
	struct stack_builder *builder = &capture->builder;
	stack_table_deinit(&builder->table);
	id_map_deinit(&builder->kernel_index);
	vector_deinit(&builder->kernel_sites);
	string_pool_deinit(&builder->kernel_names);
}

void stack_path_deinit(struct stack_path *path)
{
	vector_deinit(&path->steps);
}

static int define_module(struct capture *capture, struct capture_module *module,
			 struct error *error)
{
	if (likely(module->id_generation == capture->segments + 1))
		return 0;
	module->id_generation = capture->segments + 1;
	if (module->rules)
		rule_cache_clear_tags(module->rules);
	module->identity.id = ++capture->builder.modules;
	struct event event = {.type = EVENT_MODULE, .module = module->identity};
	return capture_send(capture, &event, error);
}

static int intern_own(struct capture *capture, struct capture_module *module, uint64_t address,
		      const char *name, uint32_t *frame, struct error *error)
{
	TRY(define_module(capture, module, error));
	return stack_table_add_frame(&capture->builder.table, module->identity.id, address, name,
				     frame, error);
}

static int intern_hosted(struct capture *capture, struct capture_module *module, uint64_t address,
			 uint32_t *frame, struct error *error)
{
	const struct capture_host *host = &capture->settings.host;
	int added = intern_own(capture, module, address, NULL, frame, error);
	if (added <= 0 || !capture->segments)
		return added;
	return host->frame(host->context, module, address, error);
}

/* The frame's id is kept beside the address's rule, for the unwinder to bring along next time. */
static int intern_mapped(struct capture *capture, struct capture_module *module, uint64_t address,
			 uint32_t *frame, struct error *error)
{
	TRY(intern_hosted(capture, module, address, frame, error));
	if (module->rules)
		rule_cache_set_tag(module->rules, address, *frame);
	return 0;
}

static int intern_frame(struct capture *capture, struct thread *thread, const struct step *step,
			uint32_t *frame, struct error *error)
{
	struct stack_builder *builder = &capture->builder;
	uint64_t value = step->value;
	if (step->kind == STEP_USER && thread) {
		const struct proc_region *region =
			proc_space_find(&thread->task.process->space, value);
		if (!region)
			return intern_own(capture, &builder->unknown_module, value, NULL, frame,
					  error);
		const struct mapping *mapping = mapping_of(region);
		return intern_mapped(capture, mapping->module, value - mapping->bias, frame, error);
	}
	if (step->kind == STEP_KERNEL) {
		const struct capture_kernel_place *site;
		TRY(kernel_locate(capture, value, &site, error));
		if (site->module)
			return intern_hosted(capture, site->module, site->address, frame, error);
		value = MARKER_KERNEL;
	}
	if (step->kind == STEP_NAMED)
		return intern_own(capture, &builder->named_kernel, 0,
				  string_pool_text(&builder->kernel_names, (uint32_t)value), frame,
				  error);
	return stack_table_add_frame(&builder->table, 0, value, NULL, frame, error);
}

/* Fills in the stack of each step from `known` on, and first the frame ids that are 0. */
static int intern_steps(struct capture *capture, struct thread *thread, struct step *steps,
			size_t known, size_t count, uint32_t *stack, struct error *error)
{
	struct stack_builder *builder = &capture->builder;

	for (size_t at = known; at < count; at++)
		if (!builder->frame_ids[at])
			TRY(intern_frame(capture, thread, &steps[at], &builder->frame_ids[at],
					 error));
	TRY(stack_table_add_path(&builder->table, known ? steps[known - 1].stack : 0,
				 builder->frame_ids + known, (uint32_t)(count - known),
				 builder->stack_ids + known, error));
	for (size_t at = known; at < count; at++)
		steps[at].stack = builder->stack_ids[at];
	*stack = count ? steps[count - 1].stack : 0;
	return 0;
}

static int intern(struct capture *capture, struct thread *thread, uint32_t *stack,
		  struct error *error)
{
	struct stack_builder *builder = &capture->builder;
	size_t count = builder->count;
	if (!thread || !count)
		return intern_steps(capture, NULL, builder->steps, 0, count, stack, error);
	struct stack_path *path = &thread->path;
	TRY(vector_reserve(&path->steps, count));
	struct step *steps = path->steps.items;
	size_t most = path->epoch == builder->epoch ? MIN(count, path->steps.count) : 0;
	size_t known = 0;
	while (known < most && steps[known].value == builder->steps[known].value &&
	       steps[known].kind == builder->steps[known].kind)
		known++;
	memcpy(steps + known, builder->steps + known, (count - known) * sizeof(*steps));
	path->steps.count = known;
	path->epoch = builder->epoch;
	TRY(intern_steps(capture, thread, steps, known, count, stack, error));
	path->steps.count = count;
	return 0;
}

int stacks_restate(struct capture *capture, struct thread *thread, uint32_t *stack,
		   struct error *error)
{
	struct stack_path *path = &thread->path;
	if (!path->steps.count || vector_last(&path->steps)->stack != *stack) {
		*stack = 0;
		return 0;
	}
	path->epoch = capture->builder.epoch;
	memset(capture->builder.frame_ids, 0, path->steps.count * sizeof(uint32_t));
	return intern_steps(capture, thread, path->steps.items, 0, path->steps.count, stack, error);
}

struct site_finder {
	struct proc_space *space;
	uint64_t segment; /* what a module has if its notes are of this one */
};

/* The site's tag is its frame's id, or 0. */
static bool find_site(void *context, uint64_t address, struct unwind_site *site)
{
	const struct site_finder *finder = context;
	const struct proc_region *region = proc_space_find(finder->space, address);
	if (!region)
		return false;
	const struct mapping *mapping = mapping_of(region);
	const struct capture_module *module = mapping->module;
	if (module->rules)
		rule_cache_find(module->rules, address - mapping->bias, site);
	if (unlikely(module->id_generation != finder->segment))
		site->tag = 0;
	return true;
}

static struct unwind_result push_user(struct capture *capture, struct thread *thread,
				      struct unwind_input *input)
{
	struct stack_builder *builder = &capture->builder;
	struct site_finder finder = {&thread->task.process->space, capture->segments + 1};
	input->machine = capture->settings.machine;
	input->find = find_site;
	input->context = &finder;
	/* Another CPU wrote the copy, and each step of the walk would wait for one line of it. */
	for (size_t at = 0; at < MIN(input->stack_size, PREFETCH_MAX); at += CACHE_LINE)
		__builtin_prefetch((const uint8_t *)input->stack + at);
	struct unwind_result result = unwind_stack(input, builder->frames, USER_FRAMES_MAX);
	if (result.stop == UNWIND_NO_REGISTERS)
		return result;
	if (unlikely(result.stop == UNWIND_UNMAPPED || result.stop == UNWIND_CHAIN_ENDED))
		recovery_note_unmapped(capture, thread);
	if (unlikely(thread->in_exec)) {
		/* The program that called exec is gone, and the new one has not begun. */
		if (!result.count || !proc_space_find(finder.space, builder->frames[0].pc))
			return (struct unwind_result){.stop = UNWIND_NO_REGISTERS};
		thread->in_exec = false;
	}
	builder->stops[result.stop]++;
	for (int guess = 0; guess < UNWIND_GUESS_COUNT; guess++)
		builder->guesses[guess] += result.guesses >> guess & 1;
	if (result.stop != UNWIND_COMPLETE)
		stack_builder_push(builder, STEP_MARKER, MARKER_TRUNCATED);
	for (uint32_t at = result.count; at-- > 0;)
		stack_builder_push_frame(builder, STEP_USER, builder->frames[at].pc,
					 builder->frames[at].tag);
	return result;
}

/*
 * The kernel's copy stops at the first page that the program has never touched, as in a large
 * buffer that is mostly unused. Such pages are mapped when a program starts, and wherever a copy is
 * seen to stop at one, so that later copies pass them.
 */
static void bridge_gaps(const struct capture *capture, const struct thread *thread,
			const struct unwind_input *input, enum unwind_stop stop, bool is_first)
{
	enum {
		PAGE_MIN = 4096,
		COPY_MAX = 64 << 10,
		FIRST_STACK_SIZE = 128 << 10
	};
	const struct capture_host *host = &capture->settings.host;
	if (!host->map_stack || !input->stack_size || stop == UNWIND_NO_REGISTERS)
		return;
	uint64_t sp = unwind_registers_sp(input->registers), end = sp + input->stack_size;
	if (is_first)
		host->map_stack(host->context, thread->task.tid, sp, sp - FIRST_STACK_SIZE);
	if (stop != UNWIND_COMPLETE && end % PAGE_MIN == 0)
		host->map_stack(host->context, thread->task.tid, end, sp + COPY_MAX);
}

static struct unwind_result push_sampled_user(struct capture *capture, struct thread *thread,
					      const struct perf_record *record)
{
	const struct perf_sample *sample = &record->sample;
	bool in_user = (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
	struct unwind_registers registers;
	struct unwind_input input = {
		.stack = sample->stack,
		.stack_size = sample->stack_size,
		.chain = sample->user_chain.bytes,
		.chain_length = sample->user_chain.count,
	};
	bool is_first = thread->in_exec;
	if (in_user)
		thread->in_exec = false;
	if (sample->abi != PERF_SAMPLE_REGS_ABI_NONE) {
		unwind_registers_from_perf(&registers, capture->settings.machine, sample->abi,
					   sample->register_mask, sample->registers.bytes);
		input.registers = &registers;
	}
	if (input.registers || input.chain_length) {
		struct unwind_result result = push_user(capture, thread, &input);
		if (input.registers && unlikely(is_first || result.stop != UNWIND_COMPLETE))
			bridge_gaps(capture, thread, &input, result.stop, is_first);
		return result;
	}
	if (in_user && sample->ip)
		stack_builder_push(&capture->builder, STEP_USER, sample->ip);
	return (struct unwind_result){.stop = UNWIND_NO_REGISTERS};
}

int stacks_from_sample(struct capture *capture, struct thread *thread,
		       const struct perf_record *record, enum stack_use use,
		       struct built_stack *built, struct error *error)
{
	struct stack_builder *builder = &capture->builder;
	builder->count = 0;
	built->user = (struct unwind_result){.stop = UNWIND_NO_REGISTERS};
	if (thread)
		built->user = push_sampled_user(capture, thread, record);
	if (!builder->count && record->sample.kernel_chain.count >= capture->settings.chain_most)
		stack_builder_push(builder, STEP_MARKER, MARKER_TRUNCATED);
	TRY(kernel_push_chain(capture, record, use, error));
	return intern(capture, thread, &built->stack, error);
}

int stacks_from_snapshot(struct capture *capture, struct thread *thread,
			 const struct capture_snapshot *snapshot, struct built_stack *built,
			 struct error *error)
{
	struct unwind_input input = {
		.registers = &snapshot->registers,
		.stack = snapshot->stack,
		.stack_size = snapshot->stack_size,
	};
	capture->builder.count = 0;
	built->user = push_user(capture, thread, &input);
	TRY(kernel_push_names(&capture->builder, snapshot->kernel_functions,
			      snapshot->kernel_function_count));
	return intern(capture, thread, &built->stack, error);
}

static int send_tally(struct capture *capture, const char *prefix, const char *kind,
		      uint64_t *amount, struct error *error)
{
	char name[64];
	if (!*amount)
		return 0;
	(void)snprintf(name, sizeof(name), "%s%s", prefix, kind);
	struct event event = {.type = EVENT_TALLY, .tally = {name, *amount}};
	*amount = 0;
	return capture_send(capture, &event, error);
}

int stacks_send_tallies(struct capture *capture, struct error *error)
{
	struct stack_builder *builder = &capture->builder;
	for (enum unwind_stop stop = 0; stop < UNWIND_STOP_COUNT; stop++)
		TRY(send_tally(capture, TALLY_UNWIND_PREFIX, unwind_stop_name(stop),
			       &builder->stops[stop], error));
	for (enum unwind_guess guess = 0; guess < UNWIND_GUESS_COUNT; guess++)
		TRY(send_tally(capture, TALLY_GUESS_PREFIX, unwind_guess_name(guess),
			       &builder->guesses[guess], error));
	return 0;
}
