#include "lib/capture/scripts.h"

#include "base/units.h"
#include "event/info.h"
#include "perf/loan.h"

/* With a faster clock, only a sample in each such span is waited for. */
#define EXPECT_INTERVAL_MIN (900 * NS_PER_US)

/* What is kept for a process that runs a script. */
struct script_process {
	uint64_t bias; /* of its interpreter */
	struct python_process *python;
};

static const char without_copy[] =
	"Python's functions are found from a copy of the stack, so they are missing; record with --call-graph dwarf";
static const char forbidden[] =
	"a Python could not be read, so it shows only its C frames: that takes the right to trace it (see kernel.yama.ptrace_scope), which sudo gives";

static int add_note(struct scripts *scripts, const char *text)
{
	return string_pool_copy(&scripts->notes, text) ? 0 : -ENOMEM;
}

void scripts_forget(struct thread *thread, bool whole_process)
{
	python_thread_destroy(TAKE(thread->script));
	AUTO_FREE struct script_process *process =
		whole_process ? TAKE(thread->task.process->script) : NULL;
	if (process)
		python_process_destroy(process->python);
}

/* Makes what is kept for the thread and its process, unless it is there. */
static int prepare(struct scripts *scripts, struct thread *thread,
		   const struct mapping *interpreter)
{
	const struct capture_host *host = scripts->host;
	struct script_process **process = &thread->task.process->script;
	if (!scripts->python)
		scripts->python = python_create(host->read_ranges, host->context, host->now);
	if (*process && (*process)->bias != interpreter->bias)
		scripts_forget(thread, true);
	if (!*process)
		*process = calloc(1, sizeof(**process));
	if (!scripts->python || !*process)
		return -ENOMEM;
	(*process)->bias = interpreter->bias;
	if (!(*process)->python)
		(*process)->python = python_process_create(
			scripts->python, interpreter->module->python, interpreter->bias);
	if (!thread->script)
		thread->script = python_thread_create(thread->task.tid);
	return (*process)->python && thread->script ? 0 : -ENOMEM;
}

/* How many user frames, from the innermost, follow each other without a gap. */
static uint32_t count_unbroken(const struct raw_stack *raw)
{
	return raw->join.kind == JOIN_WITH_GAP ? raw->join.gap_at : raw->user.count;
}

static int read_activations(struct scripts *scripts, const struct script_input *input,
			    const struct raw_stack *raw)
{
	struct unwind_input unwound = *input->unwound;
	TRY(evaluators_read(&scripts->evaluators, &unwound, input->frames, count_unbroken(raw)));
	unwound.stack = perf_loan_recalled(input->moment.loan);
	return unwound.stack ? evaluators_read(&scripts->evaluators, &unwound, input->frames,
					       count_unbroken(raw))
			     : 0;
}

/* `python -X perf` calls the evaluator through a stub for each function, which only has its name.
 */
static bool is_perf_stub(struct scripts *scripts, struct thread *thread,
			 const struct unwind_frame *frame)
{
	static const uint8_t call_x86_64[] = {0xff, 0xd1},
			     call_aarch64[] = {0x60, 0x00, 0x3f, 0xd6};
	const struct mapping *mapping = mappings_find(&thread->task.process->space, frame->pc);
	if (!mapping || mapping->module->identity.kind != MODULE_JIT)
		return false;
	uint8_t code[UNWIND_CODE_WINDOW];
	const size_t size = sizeof(call_aarch64);
	return runtimes_read_code(scripts->runtimes, &thread->task, frame->pc + 1 - size, code) >=
		       size &&
	       (!memcmp(code, call_aarch64, size) ||
		!memcmp(code + size - sizeof(call_x86_64), call_x86_64, sizeof(call_x86_64)));
}

/* The script's frames stand for the details of the evaluator. */
static void simplify_evaluator(struct scripts *scripts, struct thread *thread,
			       const struct script_input *input, struct raw_stack *raw,
			       struct evaluator evaluator)
{
	uint32_t at = evaluator.at;
	const struct mapping *mapping = scripts->evaluators.mapping;
	const struct python_runtime *runtime = mapping->module->python;
	input->frames[at].pc = python_runtime_evaluator(runtime) + mapping->bias;
	input->frames[at].tag = 0;
	for (uint32_t i = 1; i < evaluator.compiled; i++)
		input->frames[at - i].tag = FRAME_TAG_DROPPED;
	if (at + 1 < count_unbroken(raw) && is_perf_stub(scripts, thread, &input->frames[at + 1]))
		input->frames[at + 1].tag = FRAME_TAG_DROPPED;
	/* A precise address in the evaluator would take its place, and that of the script's frames.
	 */
	if (raw->precise_pc && raw->skid.later_frames == at + 1 &&
	    python_runtime_evaluates(runtime, raw->precise_pc - mapping->bias)) {
		raw->skid = (struct unwind_skid){.later_frames = at};
		raw->precise_pc = 0;
	}
}

static bool is_cut(const struct raw_stack *raw)
{
	return count_unbroken(raw) < raw->user.count || raw->user.stop != UNWIND_COMPLETE;
}

/*
 * The script's outer frames are about to follow the marker of a cut stack. Any evaluators outside
 * the marker ran those same frames, so they are dropped. If the stack goes on in an extension or a
 * library, a gap says that the script did not call that itself.
 */
static int join_at_marker(struct scripts *scripts, struct thread *thread,
			  const struct script_input *input, const struct raw_stack *raw)
{
	const struct evaluators *evaluators = &scripts->evaluators;
	uint32_t unbroken = count_unbroken(raw);
	uint32_t outermost = evaluators->frames.count ? vector_last(&evaluators->frames)->at : 0;
	if (outermost >= unbroken && outermost + 1 < raw->user.count)
		outermost += is_perf_stub(scripts, thread, &input->frames[outermost + 1]);
	for (uint32_t at = unbroken; evaluators->frames.count && at <= outermost; at++)
		input->frames[at].tag = FRAME_TAG_DROPPED;
	if (!unbroken || input->frames[unbroken - 1].tag == FRAME_TAG_DROPPED)
		return 0;
	const struct mapping *mapping =
		mappings_find(&thread->task.process->space, input->frames[unbroken - 1].pc);
	return mapping && (mapping->module->is_interpreter ||
			   mapping->module->identity.kind == MODULE_JIT)
		       ? 0
		       : vector_append(&scripts->frames,
				       (struct script_frame){SCRIPT_GAP, unbroken});
}

/* Gives each frame the C frame that it follows: its evaluator, or else the marker for that. */
static int place_frames(struct scripts *scripts, struct thread *thread,
			const struct script_input *input, struct raw_stack *raw)
{
	const struct evaluators *evaluators = &scripts->evaluators;
	uint32_t unbroken = count_unbroken(raw);
	const struct python_frame *frames = scripts->stack.frames.items;
	size_t next = 0, count = scripts->stack.frames.count;
	for (uint32_t i = 0; count && i < evaluators->frames.count; i++) {
		struct evaluator evaluator = evaluators->frames.items[i];
		while (next < count && frames[next].activation < i)
			next++;
		/* Generated code that has none of the script's frames may be another compiler's. */
		if (evaluator.at < unbroken &&
		    (!evaluator.compiled || (next < count && frames[next].activation == i)))
			simplify_evaluator(scripts, thread, input, raw, evaluator);
	}
	scripts->frames.count = 0;
	bool is_at_marker = false;
	vector_for_each(frame, &scripts->stack.frames) {
		uint32_t at =
			frame->activation < evaluators->frames.count
				? MIN(evaluators->frames.items[frame->activation].at, unbroken)
				: unbroken;
		if (at == unbroken && !is_cut(raw))
			at = vector_last(&evaluators->frames)->at;
		if (at == unbroken && !is_at_marker)
			TRY(join_at_marker(scripts, thread, input, raw));
		is_at_marker = at == unbroken;
		bool is_gap = frame->function == PYTHON_GAP;
		TRY(vector_append(
			&scripts->frames,
			(struct script_frame){is_gap ? SCRIPT_GAP
						     : id_map_key(frame->function, frame->line),
					      at}));
	}
	raw->script_frames = scripts->frames.items;
	raw->script_frame_count = (uint32_t)scripts->frames.count;
	return 0;
}

int scripts_add_frames(struct scripts *scripts, struct thread *thread,
		       const struct script_input *input, struct raw_stack *raw)
{
	struct evaluators *evaluators = &scripts->evaluators;
	struct proc_process *process = thread->task.process;
	TRY(evaluators_find(evaluators, &process->space, input->frames, raw->user.count));
	struct python_runtime *runtime =
		evaluators->mapping ? evaluators->mapping->module->python : NULL;
	if (runtime && python_runtime_refusal(runtime))
		return add_note(scripts, python_runtime_refusal(runtime));
	if (!input->unwound->registers)
		return evaluators->frames.count ? add_note(scripts, without_copy) : 0;
	if (runtime && evaluators->frames.count)
		TRY(prepare(scripts, thread, evaluators->mapping));
	else if (!is_cut(raw) || !thread->script || !process->script || !process->script->python)
		return 0;

	TRY(read_activations(scripts, input, raw));
	struct python_sample sample = {
		.time = input->moment.time,
		.runtime = runtime,
		.activations = evaluators->activations.items,
		.activation_count = (uint32_t)evaluators->activations.count,
		.is_cut = is_cut(raw) || evaluators->activations.count < evaluators->frames.count,
		.activation_total = is_cut(raw) ? 0 : (uint32_t)evaluators->frames.count,
		.sp = input->frames[0].sp,
		.is_on_our_cpu = input->moment.cpu == (uint32_t)scripts->host->cpu(),
		.is_wait = input->moment.is_wait,
		.calls_others = evaluators->calls_others || raw->kernel_chain.count,
	};
	TRY(python_find_stack(process->script->python, thread->script, &sample, &scripts->stack));
	if (!scripts->stack.frames.count && !evaluators->frames.count)
		return 0;
	bool is_unread = !scripts->stack.frames.count && vector_last(&evaluators->frames)->compiled;
	scripts->tallies[is_unread ? PYTHON_UNREAD : scripts->stack.grade]++;
	scripts->stack_count++;
	if (python_process_is_forbidden(process->script->python))
		TRY(add_note(scripts, forbidden));
	return place_frames(scripts, thread, input, raw);
}

void scripts_expect_next(struct scripts *scripts, const struct thread *thread,
			 const struct perf_record *record)
{
	uint64_t period = record->sample.period;
	if (!period || period > NS_PER_S)
		return;
	/* It takes the thread's own place, or else that of the sample that is the longest overdue.
	 */
	size_t place = 0;
	for (size_t i = 0; i < SCRIPT_EXPECTED_MAX; i++) {
		const struct expected_sample *sample = &scripts->expected[i].sample;
		if (sample->tid == thread->task.tid ||
		    sample->time < scripts->expected[place].sample.time)
			place = i;
		if (sample->tid == thread->task.tid)
			break;
	}
	struct expected_sample *sample = &scripts->expected[place].sample;
	if (sample->tid == thread->task.tid && scripts->expected[place].serial == thread->serial &&
	    sample->time > record->time + period / 2)
		return;
	uint64_t interval = (EXPECT_INTERVAL_MIN + period - 1) / period * period;
	*sample = (struct expected_sample){thread->task.tid, record->cpu, record->time + interval};
	scripts->expected[place].serial = thread->serial;
}

bool scripts_find_expected(const struct scripts *scripts, const struct proc_tasks *tasks,
			   uint64_t after, struct expected_sample *expected)
{
	*expected = (struct expected_sample){.time = NEVER};
	for (size_t i = 0; i < SCRIPT_EXPECTED_MAX; i++) {
		const struct expected_sample *sample = &scripts->expected[i].sample;
		if (sample->time <= after || sample->time >= expected->time)
			continue;
		const struct thread *thread = thread_find(tasks, sample->tid);
		if (thread && thread->serial == scripts->expected[i].serial)
			*expected = *sample;
	}
	return expected->time != NEVER;
}

int scripts_read_ahead(struct thread *thread)
{
	const struct script_process *process = thread->task.process->script;
	return thread->script && process && process->python
		       ? python_read_ahead(process->python, thread->script)
		       : 0;
}

int scripts_send_tallies(struct scripts *scripts, struct sender *sender, struct error *error)
{
	static const char *const names[PYTHON_GRADE_COUNT] = {
		[PYTHON_READ] = TALLY_PYTHON_READ,
		[PYTHON_ESTIMATED] = TALLY_PYTHON_ESTIMATED,
		[PYTHON_GAPPED] = TALLY_PYTHON_GAP,
		[PYTHON_UNREAD] = TALLY_PYTHON_UNREAD,
	};
	for (enum python_grade grade = 0; grade < PYTHON_GRADE_COUNT; grade++)
		TRY(sender_tally(sender, "", names[grade], &scripts->tallies[grade], error));
	return 0;
}

void scripts_deinit(struct scripts *scripts)
{
	python_destroy(scripts->python);
	string_pool_deinit(&scripts->notes);
	evaluators_deinit(&scripts->evaluators);
	vector_deinit(&scripts->stack.frames);
	vector_deinit(&scripts->frames);
}
