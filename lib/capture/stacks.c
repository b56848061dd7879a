#include "lib/capture/stacks.h"

#include <stdio.h>

#include "event/info.h"
#include "lib/capture/mappings.h"
#include "perf/loan.h"
#include "unwind/rule_cache.h"

enum {
	PREFETCH_MAX = 12 << 10,
	PAGE_SIZE_MIN = 4096,
	COPY_SIZE_MAX = 64 << 10,     /* the most that perf copies of a stack */
	FIRST_STACK_SIZE = 128 << 10, /* how much of a new program's stack is mapped in advance */
};

struct site_finder {
	struct proc_space *space;
	const struct interner *interner;
	const struct proc_thread *task;
	struct runtimes *runtimes;
};

/* The unwinder's callback. The site's tag is the id of its frame, or 0 if that is not known. */
static bool find_site(void *context, uint64_t address, struct unwind_site *site)
{
	const struct site_finder *finder = context;
	const struct mapping *mapping = mappings_find(finder->space, address);
	if (!mapping)
		return false;
	if (mapping->module->rules)
		rule_cache_find(mapping->module->rules, address - mapping->bias, site);
	else if (runtimes_code_is_opaque(finder->task, mapping, address))
		site->rule.kind = CFI_OPAQUE;
	if (unlikely(!interner_knows(finder->interner, mapping->module)))
		site->tag = 0;
	return true;
}

static size_t read_code(void *context, uint64_t address, uint8_t bytes[UNWIND_CODE_WINDOW])
{
	const struct site_finder *finder = context;
	return runtimes_read_code(finder->runtimes, finder->task, address, bytes);
}

static void count_outcome(struct stacks *stacks, const struct thread *thread,
			  const struct raw_stack *raw)
{
	const struct unwind_result *result = &raw->user;
	if (raw->join.kind == JOIN_WITH_GAP)
		stacks->gaps++;
	else
		stacks->stops[result->stop]++;
	stacks->joins += raw->join.kind == JOIN_WITH_GAP || raw->join.kind == JOIN_WHOLE;
	if (result->count)
		runtimes_count(&stacks->runtimes, &thread->task,
			       stacks->user_frames[result->count - 1].pc, result->stop);
	for (int guess = 0; guess < UNWIND_GUESS_COUNT; guess++)
		stacks->guesses[guess] += result->guesses >> guess & 1;
}

/* Another CPU wrote the copy, so without this each step would wait for a cache line. */
static void prefetch_frames(const struct thread *thread, const struct unwind_input *input)
{
	/* Beyond the outermost frame lie the environment or thread-local data, often far larger. */
	size_t size = MIN(input->stack_size, PREFETCH_MAX);
	if (input->registers)
		size = MIN(size, thread->sightings.root_sp - unwind_registers_sp(input->registers));
	for (size_t at = 0; at < size; at += CACHE_LINE)
		__builtin_prefetch((const uint8_t *)input->stack + at);
}

/*
 * Fills `user_frames` and the user part of `raw`. `precise_pc` is the address that a precise event
 * sampled, if that was in user code, and otherwise 0. Returns 0 or -ENOMEM.
 */
static int unwind(struct stacks *stacks, struct thread *thread, struct unwind_input input,
		  struct stack_moment moment, uint64_t precise_pc, struct raw_stack *raw)
{
	struct unwind_registers last_registers;
	last_registers.has_pc = false;
	struct site_finder finder = {&thread->task.process->space, &stacks->interner, &thread->task,
				     &stacks->runtimes};
	input.machine = stacks->settings->machine;
	input.find = find_site;
	input.read_code = read_code;
	input.context = &finder;
	input.last_registers = &last_registers;
	prefetch_frames(thread, &input);
	struct unwind_result result = unwind_stack(&input, stacks->user_frames, USER_FRAMES_MAX);
	const uint8_t *saved = perf_loan_recalled(moment.loan);
	if (unlikely(saved)) {
		input.stack = saved;
		last_registers.has_pc = false;
		result = unwind_stack(&input, stacks->user_frames, USER_FRAMES_MAX);
	}
	if (result.stop == UNWIND_NO_REGISTERS)
		return 0;
	if (unlikely(result.stop == UNWIND_UNMAPPED || result.stop == UNWIND_CHAIN_ENDED))
		recovery_note_unmapped(stacks->recovery, thread);
	if (unlikely(thread->in_exec)) {
		/* The registers are still those of the program that called exec, which is gone. */
		if (!result.count || !proc_space_find(finder.space, stacks->user_frames[0].pc))
			return 0;
		thread->in_exec = false;
	}
	raw->user = result;
	struct unwound_stack unwound = {&input,		  stacks->user_frames,	       &raw->user,
					thread->task.tid, thread->task.process->image, moment.time,
					thread->left_at,  thread->returned_at};
	TRY(join_stack(&stacks->reader, &thread->sightings, &unwound, &raw->join));
	thread->is_deep = raw->join.kind == JOIN_FAILED || raw->join.kind == JOIN_WITH_GAP;
	count_outcome(stacks, thread, raw);
	if (unlikely(precise_pc && result.count && precise_pc != stacks->user_frames[0].pc)) {
		raw->skid = unwind_undo_skid(&input, precise_pc, stacks->user_frames,
					     raw->join.kind == JOIN_WITH_GAP ? raw->join.gap_at
									     : raw->user.count);
		raw->precise_pc = precise_pc;
		stacks->skids += raw->skid.later_frames != 1 || raw->skid.has_gap;
	}
	if (!scripts_concern(thread))
		return 0;
	struct script_input script = {&input, stacks->user_frames, moment};
	return scripts_add_frames(&stacks->scripts, thread, &script, raw);
}

/*
 * The kernel's copy of a stack stops at the first page that the program has never touched, as in a
 * large buffer that is mostly unused. So the host is asked to map such pages when a program starts,
 * and wherever a copy ends on a page boundary. Later copies then get past them.
 */
static void map_untouched_pages(const struct stacks *stacks, const struct thread *thread,
				const struct unwind_input *input, const struct raw_stack *raw,
				bool is_first)
{
	enum unwind_stop stop = raw->user.stop;
	const struct capture_host *host = &stacks->settings->host;
	if (!host->map_stack || !input->stack_size || stop == UNWIND_NO_REGISTERS)
		return;
	uint64_t sp = stacks->user_frames[0].sp, end = sp + input->stack_size;
	if (is_first)
		host->map_stack(host->context, thread->task.tid, sp, sp - FIRST_STACK_SIZE);
	if ((stop != UNWIND_COMPLETE || raw->join.kind != JOIN_NOT_NEEDED) &&
	    end % PAGE_SIZE_MIN == 0)
		host->map_stack(host->context, thread->task.tid, end, sp + COPY_SIZE_MAX);
}

static int unwind_sample(struct stacks *stacks, struct thread *thread,
			 const struct perf_record *record, enum stack_use use,
			 struct raw_stack *raw)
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
	if (unlikely(sample->is_deferred) && in_user) {
		/* Its callers never came, and a chain of one address is marked as truncated. */
		input.chain = (const uint8_t *)&sample->ip;
		input.chain_length = 1;
	}
	bool is_first = thread->in_exec;
	if (in_user)
		thread->in_exec = false;
	if (sample->abi != PERF_SAMPLE_REGS_ABI_NONE) {
		unwind_registers_from_perf(&registers, stacks->settings->machine, sample->abi,
					   sample->register_mask, sample->registers.bytes);
		input.registers = &registers;
	}
	if (input.registers || input.chain_length) {
		TRY(unwind(stacks, thread, input,
			   (struct stack_moment){record->time, sample->loan, record->cpu,
						 use == STACK_AT_SWITCH},
			   in_user && use == STACK_PRECISE ? sample->ip : 0, raw));
		if (input.registers)
			map_untouched_pages(stacks, thread, &input, raw, is_first);
		return 0;
	}
	/* With nothing to unwind, the sampled address may still give one frame. */
	stacks->user_frames[0] = (struct unwind_frame){.pc = sample->ip};
	raw->user.count = in_user && sample->ip;
	return 0;
}

static int enrich_and_intern(struct stacks *stacks, struct thread *thread,
			     const struct raw_stack *raw, struct built_stack *built,
			     struct error *error)
{
	built->user = raw->user;
	built->has_gap = raw->join.kind == JOIN_WITH_GAP;
	built->has_script = raw->script_frame_count;
	TRY(enrich_stack(raw, &stacks->interner.kernel, &stacks->frames, error));
	return interner_add(&stacks->interner, &stacks->frames,
			    thread ? &thread->task.process->space : NULL,
			    thread ? &thread->last_stack : NULL, &built->stack, error);
}

/* Makes the kernel's part of a sample's stack end at the address that was sampled. */
static void place_kernel_sample(const struct perf_record *record, enum stack_use use,
				struct raw_stack *raw)
{
	unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	const uint64_t *ip = &record->sample.ip;
	if (mode == PERF_RECORD_MISC_KERNEL && !raw->kernel_chain.count)
		raw->kernel_chain = (struct perf_words){(const uint8_t *)ip, 1};
	else if (mode == PERF_RECORD_MISC_KERNEL && use == STACK_PRECISE)
		raw->precise_kernel_pc = *ip;
	else if (mode == PERF_RECORD_MISC_USER && use == STACK_PRECISE)
		raw->kernel_chain.count = 0; /* the thread entered the kernel after the event */
}

int stacks_from_sample(struct stacks *stacks, struct thread *thread,
		       const struct perf_record *record, enum stack_use use,
		       struct built_stack *built, struct error *error)
{
	struct perf_words chain = record->sample.kernel_chain;
	struct raw_stack raw = {
		.user_frames = stacks->user_frames,
		.user.stop = UNWIND_NO_REGISTERS,
		.kernel_chain = chain,
		.kernel_chain_is_cut =
			record->sample.is_deferred ||
			chain.count >= (stacks->settings->chain_max ?: PERF_MAX_STACK_DEPTH),
	};
	if (thread && unwind_sample(stacks, thread, record, use, &raw) < 0)
		return error_no_memory(error);
	if (use == STACK_SAMPLED || use == STACK_PRECISE)
		place_kernel_sample(record, use, &raw);
	return enrich_and_intern(stacks, thread, &raw, built, error);
}

int stacks_from_snapshot(struct stacks *stacks, struct thread *thread,
			 const struct capture_snapshot *snapshot, struct built_stack *built,
			 struct error *error)
{
	struct unwind_input input = {
		.registers = &snapshot->registers,
		.stack = snapshot->stack,
		.stack_size = snapshot->stack_size,
	};
	struct raw_stack raw = {
		.user_frames = stacks->user_frames,
		.user.stop = UNWIND_NO_REGISTERS,
		.kernel_functions = snapshot->kernel_functions,
		.kernel_function_count = snapshot->kernel_function_count,
	};
	if (unwind(stacks, thread, input,
		   (struct stack_moment){snapshot->ended, NULL, EVENT_NO_CPU, true}, 0, &raw) < 0)
		return error_no_memory(error);
	*built = (struct built_stack){.user = raw.user};
	if (snapshot->wait.is_deep && thread->now.stack && thread->now.origin != WAIT_SUBSAMPLED &&
	    (raw.user.stop != UNWIND_COMPLETE || raw.join.kind == JOIN_WITH_GAP))
		return 0;
	return enrich_and_intern(stacks, thread, &raw, built, error);
}

int stacks_send_tallies(struct stacks *stacks, struct error *error)
{
	struct sender *sender = stacks->interner.sender;
	for (enum unwind_stop stop = 0; stop < UNWIND_STOP_COUNT; stop++)
		TRY(sender_tally(sender, TALLY_UNWIND_PREFIX, unwind_stop_name(stop),
				 &stacks->stops[stop], error));
	for (enum unwind_guess guess = 0; guess < UNWIND_GUESS_COUNT; guess++)
		TRY(sender_tally(sender, TALLY_GUESS_PREFIX, unwind_guess_name(guess),
				 &stacks->guesses[guess], error));
	TRY(sender_tally(sender, TALLY_UNWIND_PREFIX, "gap", &stacks->gaps, error));
	TRY(sender_tally(sender, TALLY_GUESS_PREFIX, "outer_frames", &stacks->joins, error));
	TRY(sender_tally(sender, TALLY_GUESS_PREFIX, "skid", &stacks->skids, error));
	for (enum runtime_tally tally = 0; tally < RUNTIME_TALLY_COUNT; tally++)
		TRY(sender_tally(sender, "", runtime_tally_name(tally),
				 &stacks->runtimes.tallies[tally], error));
	return scripts_send_tallies(&stacks->scripts, sender, error);
}
