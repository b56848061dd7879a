#include "lib/python/stack.h"

#define UNKNOWN_INSTRUCTION UINT64_MAX
/* No program frees a function, compiles another and calls it in less time than this. */
#define REPLACEMENT_NS_MIN 15000

struct builder {
	struct matcher matcher;
	struct codes *codes;
	const struct python_thread *thread;
	struct python_stack *stack;
	uint64_t time; /* at which the sample's own code objects were there */
	/* The call outside the activations so far, as the latest match has it. */
	struct match outer;
	uint64_t outer_call_site;
	uint32_t followed_from; /* the activation from which all matches are of that one chain */
	bool has_root;		/* that match has no such call */
};

static int push(struct builder *builder, uint32_t function, uint32_t line)
{
	struct python_stack *stack = builder->stack;
	if (stack->frames.count >= PYTHON_FRAMES_MAX - 1)
		function = PYTHON_GAP;
	if (function == PYTHON_GAP) {
		stack->grade = PYTHON_GAPPED;
		if (stack->frames.count && vector_last(&stack->frames)->function == PYTHON_GAP)
			return 0;
	}
	return vector_append(&stack->frames,
			     (struct python_frame){function, line, builder->matcher.activation});
}

static int push_gap(struct builder *builder)
{
	return push(builder, PYTHON_GAP, 0);
}

static int push_code(struct builder *builder, const struct code *code, uint32_t line,
		     uint64_t seen_at)
{
	if (!code || code->valid_from > MIN(seen_at, builder->time))
		return push_gap(builder);
	return code->object.is_shim ? 0 : push(builder, code->object.function, line);
}

static int push_evidence(struct builder *builder, const struct evidence *evidence)
{
	return push_code(builder, evidence->code, evidence_line(evidence), builder->time);
}

/* `instruction` is as in a reading, or UNKNOWN_INSTRUCTION. */
static int push_call(struct builder *builder, struct match match, uint64_t instruction)
{
	const struct matcher *matcher = &builder->matcher;
	struct code *code;
	TRY(codes_get(builder->codes, history_call(matcher->history, match.call)->code,
		      (struct code_use){matcher->sample->time, builder->stack->frames.count},
		      &code));
	uint32_t offset = (uint32_t)instruction;
	if (code && matcher->style != STYLE_ONE_EACH && instruction != UNKNOWN_INSTRUCTION)
		TRY(codes_find_offset(builder->codes, code, instruction, &offset));
	builder->stack->grade = MAX(builder->stack->grade, match.grade);
	return push_code(builder, code, code ? line_table_find(&code->object.lines, offset) : 0,
			 match.seen_at);
}

/* A frame that returned during a reading has lost its caller, so one copy of it proves no root. */
static bool is_root(const struct matcher *matcher, const struct call *call)
{
	bool is_confirmed =
		call->last_seen == matcher->history->readings && matcher->reading->confirmed;
	return !matcher->reading->is_cut && (is_confirmed || call->last_seen > call->first_seen);
}

/* Pushes the callers that the match has within its activation, and moves `outer` past them. */
static int push_callers(struct builder *builder, struct match match)
{
	const struct history *history = builder->matcher.history;
	for (;;) {
		const struct call *callee = history_call(history, match.call);
		match.call = callee->caller;
		if (!match.call || history_call(history, match.call)->anchor != callee->anchor) {
			builder->outer = match;
			builder->outer_call_site = callee->call_site;
			builder->has_root = !match.call && is_root(&builder->matcher, callee);
			return 0;
		}
		TRY(push_call(builder, match, callee->call_site));
	}
}

/* Whether a prompt reading shows that the activation had no frame yet, or none any more. */
static bool is_empty(const struct matcher *matcher)
{
	if (matcher->timing != TIMING_PROMPT || matcher->activation ||
	    matcher->reading->lacks_inner_frames)
		return false;
	vector_for_each(frame, &matcher->reading->frames)
		if (matcher_owns(matcher, frame->anchor))
			return false;
	return true;
}

/* Where no call fits, the sample still gives the innermost function. */
static int push_unmatched(struct builder *builder, struct evidence *evidence)
{
	struct matcher *matcher = &builder->matcher;
	if (evidence->may_be_stale)
		evidence->code = NULL;
	if (evidence->code)
		TRY(push_evidence(builder, evidence));
	if (matcher->style == STYLE_ONE_EACH)
		return evidence->code ? 0 : push_gap(builder);
	struct match steady = matcher_find_steady(matcher, evidence);
	/* Generated code that no reading ties to the interpreter may be some other compiler's. */
	bool may_be_foreign =
		matcher->sample->activations[matcher->activation].is_opaque && !steady.call;
	if (!evidence->code && (may_be_foreign || is_empty(matcher)))
		return 0;
	TRY(push_gap(builder));
	if (!steady.call)
		return 0;
	TRY(push_call(builder, steady, UNKNOWN_INSTRUCTION));
	return push_callers(builder, steady);
}

static int push_activation(struct builder *builder, struct evidence *evidence)
{
	struct matcher *matcher = &builder->matcher;
	struct history *history = matcher->history;
	struct match expected = builder->outer, match;
	builder->outer.call = 0;
	builder->has_root = false;
	TRY(matcher_find(matcher, expected, evidence, &match));
	if (match.call != expected.call)
		builder->followed_from = matcher->activation;
	if (!match.call)
		return push_unmatched(builder, evidence);
	bool is_read = matcher->timing != TIMING_NONE && history_has(history, match.call);
	bool is_wait = matcher->sample->is_wait;
	if (is_read && !matcher->activation && !is_wait)
		history_count_match(history, match.call);
	/* A wait that is still going on keeps its code objects alive. */
	if (is_wait && !matcher->activation && match.grade == PYTHON_READ)
		builder->time = builder->codes->now;

	/* The frame's own instruction is exact, if it is of the sample's moment. */
	uint64_t instruction = UNKNOWN_INSTRUCTION;
	if (match.call == expected.call)
		instruction = builder->outer_call_site;
	else if (is_read && (matcher->timing == TIMING_PROMPT || is_wait))
		instruction =
			matcher->reading->frames.items[history_call(history, match.call)->depth]
				.instruction;
	if (!evidence->code)
		TRY(push_call(builder, match, instruction));
	else if (instruction != UNKNOWN_INSTRUCTION &&
		 (evidence_is_at(evidence, matcher->style, instruction) ||
		  !evidence_line(evidence)))
		TRY(push_call(builder, (struct match){match.call, PYTHON_READ, builder->time},
			      instruction));
	else
		TRY(push_evidence(builder, evidence));
	return push_callers(builder, match);
}

/* Until an activation has set up its registers, they are still those of the one outside it. */
static bool is_inherited(const struct evidence *evidence, const struct evidence *outer)
{
	return evidence->code && evidence->frame && evidence->frame == outer->frame;
}

/*
 * A greenlet's chain ends at its own function, but its C stack goes on into that of the greenlet
 * that started it. Another interpreter's activations, which are real callers, have another thread
 * state.
 */
static bool is_suspended(const struct builder *builder, const struct python_activation *activation)
{
	return builder->has_root && activation_has_word(activation, builder->thread->state);
}

static int push_activations(struct builder *builder)
{
	struct matcher *matcher = &builder->matcher;
	const struct python_sample *sample = matcher->sample;
	struct evidence evidence = {0}, outer = {0};
	for (uint32_t i = 0; i <= sample->activation_count; i++) {
		evidence = outer;
		outer = (struct evidence){0};
		if (i < sample->activation_count && !sample->activations[i].is_opaque)
			TRY(evidence_find(&sample->runtime->polls, &sample->activations[i],
					  builder->codes, (struct code_use){sample->time, i},
					  &outer));
		if (!i)
			continue;
		if (!is_inherited(&evidence, &outer) &&
		    !is_suspended(builder, &sample->activations[i - 1]))
			TRY(push_activation(builder, &evidence));
		matcher->activation++;
	}
	return 0;
}

/* Whether the anchor is in the C stack that was copied, or further in. */
static bool is_in_copy(const struct matcher *matcher, uint64_t anchor)
{
	const struct python_sample *sample = matcher->sample;
	if (!sample->activation_count)
		return false;
	const struct python_activation *last = &sample->activations[sample->activation_count - 1];
	return matcher->style == STYLE_ONE_EACH ? activation_has_word(last, anchor)
						: anchor < last->cfa;
}

/* With no chain to follow on, the frames beyond the copy are those of the reading, or steady ones.
 */
static int find_outer_frames(struct builder *builder)
{
	const struct matcher *matcher = &builder->matcher;
	const struct python_sample *sample = matcher->sample;
	const struct reading *reading = matcher->reading;
	struct history *history = matcher->history;
	/* A thread's state may have been freed, and its memory become another thread's. */
	if (matcher->timing == TIMING_NONE || reading->in_c_stack > builder->thread->c_stack_top ||
	    (!sample->activation_count && reading->in_c_stack < sample->sp) ||
	    (sample->activation_count && builder->thread->state_is_stale))
		return 0;
	bool is_whole = !sample->activation_count && !reading->lacks_inner_frames &&
			history->path.count == reading->frames.count &&
			(matcher->timing == TIMING_PROMPT || sample->is_wait ||
			 matcher->steady_depth == reading->frames.count);
	uint32_t depth = 0,
		 limit = is_whole ? (uint32_t)history->path.count : matcher->steady_depth;
	while (depth < limit &&
	       !is_in_copy(matcher, history_call(history, history->path.items[depth])->anchor))
		depth++;
	if (!depth)
		return 0;
	builder->outer = (struct match){history->path.items[depth - 1], PYTHON_READ, history->time};
	builder->outer_call_site =
		is_whole ? reading->frames.items[depth - 1].instruction : UNKNOWN_INSTRUCTION;
	if (is_whole && !sample->is_wait)
		history_count_match(history, builder->outer.call);
	return is_whole ? 0 : push_gap(builder);
}

/* Whether the chain that has been followed is fit to go on where the sample cannot check it. */
static bool may_follow_on(const struct builder *builder)
{
	const struct matcher *matcher = &builder->matcher;
	/* A recursion uses the same addresses at another depth each time. */
	if (builder->outer.grade != PYTHON_READ && builder->followed_from > matcher->activation / 2)
		return false;
	uint32_t count = matcher->activation;
	for (uint32_t id = builder->outer.call; id;) {
		const struct call *call = history_call(matcher->history, id);
		id = call->caller;
		count += !id || history_call(matcher->history, id)->anchor != call->anchor;
	}
	uint32_t total = matcher->sample->activation_total;
	return builder->outer.grade == PYTHON_READ || !total || count == total;
}

static int push_frames_beyond_copy(struct builder *builder)
{
	if (builder->outer.call && !may_follow_on(builder))
		builder->outer.call = 0;
	if (!builder->outer.call && !builder->has_root)
		TRY(find_outer_frames(builder));
	/* The C stack has evaluators whose frames are not known. */
	if (!builder->outer.call && !builder->has_root && builder->matcher.sample->activation_total)
		return push_gap(builder);
	for (; builder->outer.call; builder->matcher.activation++) {
		TRY(push_call(builder, builder->outer, builder->outer_call_site));
		TRY(push_callers(builder, builder->outer));
	}
	return 0;
}

int python_build_stack(struct python_process *process, struct python_thread *thread,
		       const struct python_sample *sample, enum timing timing,
		       struct python_stack *stack)
{
	struct builder builder = {
		.matcher = {.style = process->target.layout.style,
			    .reading = &thread->reading,
			    .history = &thread->history,
			    .sample = sample,
			    .timing = timing,
			    .steady_depth = timing == TIMING_NONE
						    ? 0
						    : history_steady_depth(&thread->history)},
		.codes = &process->codes,
		.thread = thread,
		.stack = stack,
		.time = MIN(process->codes.now, sample->time + REPLACEMENT_NS_MIN),
	};
	stack->frames.count = 0;
	stack->grade = PYTHON_READ;
	TRY(push_activations(&builder));
	if (sample->is_cut)
		TRY(push_frames_beyond_copy(&builder));
	if (thread->reading.is_cut && stack->frames.count) {
		builder.matcher.activation = vector_last(&stack->frames)->activation;
		TRY(push_gap(&builder));
	}
	if (stack->frames.count == 1 && stack->frames.items->function == PYTHON_GAP) {
		stack->frames.count = 0;
		stack->grade = PYTHON_UNREAD;
	}
	return 0;
}
