#include "lib/python/match.h"

enum {
	/* Frames that are not a generator's lie one after another, in chunks of this size. */
	CHUNK_SIZE = 16 << 10
};

/* A call that stands for an activation's innermost frame, and how well its callers are known. */
struct match {
	uint32_t call; /* 0 if there is none */
	enum python_grade grade;
	uint64_t seen_at; /* when those callers were there */
};

struct matcher {
	struct codes *codes;
	enum frame_style style;
	struct python_thread *thread;
	struct history *history;
	const struct python_sample *sample;
	enum timing timing;
	uint64_t time; /* at which the sample's own code objects were there */
	uint32_t steady_depth;
	struct python_stack *stack;
	uint32_t activation; /* the one in hand */
	/* The call outside the activation before, as that one's match has it. */
	struct match outer;
	uint64_t outer_call_site;
};

static void lower_grade(struct matcher *matcher, enum python_grade grade)
{
	matcher->stack->grade = MAX(matcher->stack->grade, grade);
}

static int push(struct matcher *matcher, uint32_t function, uint32_t line)
{
	struct python_stack *stack = matcher->stack;
	if (stack->frames.count >= PYTHON_FRAMES_MAX - 1)
		function = PYTHON_GAP;
	if (function == PYTHON_GAP) {
		lower_grade(matcher, PYTHON_GAPPED);
		if (stack->frames.count && vector_last(&stack->frames)->function == PYTHON_GAP)
			return 0;
	}
	return vector_append(&stack->frames,
			     (struct python_frame){function, line, matcher->activation});
}

static int push_gap(struct matcher *matcher)
{
	return push(matcher, PYTHON_GAP, 0);
}

static int push_code(struct matcher *matcher, const struct code *code, uint32_t offset,
		     uint64_t seen_at)
{
	if (!code || code->valid_from > MIN(seen_at, matcher->time))
		return push_gap(matcher);
	return code->object.is_shim ? 0
				    : push(matcher, code->object.function,
					   line_table_find(&code->object.lines, offset));
}

static int push_evidence(struct matcher *matcher, const struct evidence *evidence)
{
	return push_code(matcher, evidence->code, evidence_current_offset(evidence), matcher->time);
}

/* `instruction` is as in a reading, or UINT64_MAX if it is not known. */
static int push_call(struct matcher *matcher, struct match match, uint64_t instruction)
{
	struct code *code;
	TRY(codes_get(matcher->codes, history_call(matcher->history, match.call)->code,
		      match_checked_since(matcher->sample, matcher->stack->frames.count), &code));
	uint32_t offset = (uint32_t)instruction;
	if (code && matcher->style != STYLE_ONE_EACH && instruction != UINT64_MAX)
		TRY(codes_find_offset(matcher->codes, code, instruction, &offset));
	lower_grade(matcher, match.grade);
	return push_code(matcher, code, offset, match.seen_at);
}

/* Pushes the callers that the match has within its activation, and moves `outer` past them. */
static int push_callers(struct matcher *matcher, struct match match)
{
	for (;;) {
		const struct call *callee = history_call(matcher->history, match.call);
		match.call = callee->caller;
		if (!match.call ||
		    history_call(matcher->history, match.call)->anchor != callee->anchor) {
			matcher->outer = match;
			matcher->outer_call_site = callee->call_site;
			return 0;
		}
		TRY(push_call(matcher, match, callee->call_site));
	}
}

static const struct python_activation *activation_in_hand(const struct matcher *matcher)
{
	return &matcher->sample->activations[matcher->activation];
}

static bool is_owned(const struct matcher *matcher, uint64_t anchor)
{
	return activation_owns(activation_in_hand(matcher), matcher->style, anchor);
}

/* Whether the reading has the thread waiting at the very instruction at which it left its CPU. */
static bool is_same_wait(const struct matcher *matcher, const struct call *call,
			 const struct evidence *evidence)
{
	const struct reading *reading = &matcher->thread->reading;
	if (!matcher->sample->is_wait ||
	    (!matcher->activation && call->depth + 1 != reading->frames.count))
		return false;
	uint64_t instruction = reading->frames.items[call->depth].instruction;
	return !evidence->code || evidence_is_at(evidence, matcher->style, instruction);
}

/* Judges the callers of a call that has the activation's frame. */
static struct match judge(const struct matcher *matcher, uint32_t id,
			  const struct evidence *evidence)
{
	const struct history *history = matcher->history;
	const struct call *call = id ? history_call(history, id) : NULL;
	if (!call || !is_owned(matcher, call->anchor))
		return (struct match){0};
	if (matcher->timing != TIMING_NONE && history_has(history, id) &&
	    (matcher->timing == TIMING_PROMPT || call->depth < matcher->steady_depth ||
	     (!matcher->activation && is_same_wait(matcher, call, evidence))))
		return (struct match){id, PYTHON_READ, call->last_seen_at};
	/*
	 * Which of two twins was the caller is a fair guess. But it is not made if the frames
	 * inside might belong to the other one, since the stack would then show what cannot happen.
	 */
	bool has_inner_frames = matcher->activation || matcher->sample->calls_others;
	if (!history_agrees(history, id, matcher->steady_depth) ||
	    (has_inner_frames && history_has_twin(history, id)))
		return (struct match){0};
	return (struct match){id, PYTHON_ESTIMATED, call->last_seen_at};
}

/* The depth of the reading's frame at this address, if the activation owns it; or else its count.
 */
static uint32_t find_in_reading(const struct matcher *matcher, uint64_t address)
{
	const frame_list *frames = &matcher->thread->reading.frames;
	for (uint32_t depth = (uint32_t)frames->count; depth-- > 0;)
		if (frames->items[depth].address == address &&
		    is_owned(matcher, frames->items[depth].anchor))
			return depth;
	return (uint32_t)frames->count;
}

/*
 * A prompt reading that has the sample's frame needs no second copy to confirm it. With no code to
 * go by, as between two functions, the frame's address must do.
 */
static int match_reading(struct matcher *matcher, struct evidence *evidence, struct match *match)
{
	const struct reading *reading = &matcher->thread->reading;
	struct history *history = matcher->history;
	bool is_prompt = matcher->timing == TIMING_PROMPT;
	uint32_t depth = find_in_reading(matcher, evidence->frame);
	if (matcher->timing == TIMING_NONE || depth == reading->frames.count ||
	    (!is_prompt && (evidence->code || depth >= history->path.count)))
		return 0;
	bool has_other_code =
		evidence->code && evidence->code->address != reading->frames.items[depth].code;
	/* The thread may have gone on to the next function, which has the same address. */
	if (has_other_code && (matcher->activation || matcher->sample->calls_others ||
			       depth + 1 != reading->frames.count))
		return 0;
	TRY(history_extend(history, reading->frames.items, depth + 1));
	*match = judge(matcher, history->path.items[depth], evidence);
	if (match->grade != PYTHON_READ)
		match->call = 0;
	else if (has_other_code)
		evidence->code = NULL;
	return 0;
}

static int find_match(struct matcher *matcher, struct evidence *evidence, struct match *match)
{
	struct history *history = matcher->history;
	/* If it fits, the chain that the inner activations have is followed on. */
	*match = matcher->outer;
	if (match->call) {
		const struct call *call = history_call(history, match->call);
		if (is_owned(matcher, call->anchor) &&
		    (evidence->code ? call->code == evidence->code->address
				    : call->frame == evidence->frame))
			return 0;
	}
	*match = (struct match){0};
	TRY(match_reading(matcher, evidence, match));
	if (match->call || !evidence->code)
		return 0;
	const struct python_activation *activation = activation_in_hand(matcher);
	struct call_query query = {evidence->frame, evidence->code->address, activation->sp,
				   activation->cfa};
	if (matcher->style == STYLE_ONE_EACH)
		query.anchors_end = (query.anchors_start = evidence->frame) + 1;
	uint32_t id = history_find(history, query);
	if (!id && matcher->style != STYLE_ONE_EACH && !evidence->may_be_stale)
		id = history_find_neighbour(history, query);
	*match = judge(matcher, id, evidence);
	return 0;
}

/* Pushes a gap, and then those steady calls of the activation that the sample leaves room for. */
static int push_steady_callers(struct matcher *matcher, const struct evidence *evidence)
{
	struct history *history = matcher->history;
	struct match match = {0, PYTHON_READ, history->time};
	for (uint32_t depth = 0; depth < matcher->steady_depth; depth++) {
		const struct call *call = history_call(history, history->path.items[depth]);
		if (!is_owned(matcher, call->anchor))
			continue;
		if (call->frame - evidence->frame < CHUNK_SIZE) {
			if (evidence->code && call->frame == evidence->frame &&
			    call->code != evidence->code->address)
				history_note_absence(history, depth);
			break;
		}
		match.call = history->path.items[depth];
	}
	TRY(push_gap(matcher));
	if (!match.call)
		return 0;
	TRY(push_call(matcher, match, UINT64_MAX));
	return push_callers(matcher, match);
}

/* Whether a prompt reading shows that the activation had no frame yet, or none any more. */
static bool is_empty(const struct matcher *matcher)
{
	if (matcher->timing != TIMING_PROMPT || matcher->activation)
		return false;
	vector_for_each(frame, &matcher->thread->reading.frames)
		if (is_owned(matcher, frame->anchor))
			return false;
	return true;
}

/* Where no call fits, the sample still gives the innermost function. */
static int push_unmatched(struct matcher *matcher, struct evidence *evidence)
{
	if (evidence->may_be_stale)
		evidence->code = NULL;
	if (evidence->code)
		TRY(push_evidence(matcher, evidence));
	if (matcher->style == STYLE_ONE_EACH)
		return evidence->code ? 0 : push_gap(matcher);
	return !evidence->code && is_empty(matcher) ? 0 : push_steady_callers(matcher, evidence);
}

static int push_activation(struct matcher *matcher, struct evidence *evidence)
{
	struct history *history = matcher->history;
	uint32_t expected = matcher->outer.call;
	struct match match;
	TRY(find_match(matcher, evidence, &match));
	matcher->outer.call = 0;
	if (!match.call)
		return push_unmatched(matcher, evidence);
	bool is_read = history_has(history, match.call) && matcher->timing != TIMING_NONE;
	if (is_read && !matcher->activation && !matcher->sample->is_wait)
		history_count_match(history, match.call);
	/* A wait that is still going on keeps its code objects alive. */
	if (!matcher->activation && matcher->sample->is_wait && match.grade == PYTHON_READ)
		matcher->time = matcher->codes->now;

	/* The sample's pointer may be past its instruction, whereas the frame's own is exact. */
	uint64_t instruction = UINT64_MAX;
	if (match.call == expected)
		instruction = matcher->outer_call_site;
	else if (is_read && (matcher->timing == TIMING_PROMPT || matcher->sample->is_wait))
		instruction = matcher->thread->reading.frames
				      .items[history_call(history, match.call)->depth]
				      .instruction;
	if (!evidence->code)
		TRY(push_call(matcher, match, instruction));
	else if (evidence_is_at(evidence, matcher->style, instruction))
		TRY(push_call(matcher, (struct match){match.call, PYTHON_READ, matcher->time},
			      instruction));
	else
		TRY(push_evidence(matcher, evidence));
	return push_callers(matcher, match);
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
static int find_outer_frames(struct matcher *matcher)
{
	const struct history *history = matcher->history;
	const struct python_thread *thread = matcher->thread;
	bool is_whole = matcher->timing != TIMING_NONE && !matcher->sample->activation_count &&
			(matcher->timing == TIMING_PROMPT || matcher->sample->is_wait ||
			 matcher->steady_depth == thread->reading.frames.count) &&
			history->path.count == thread->reading.frames.count;
	uint32_t depth = 0,
		 limit = is_whole ? (uint32_t)history->path.count : matcher->steady_depth;
	while (!thread->state_is_stale && depth < limit &&
	       !is_in_copy(matcher, history_call(history, history->path.items[depth])->anchor))
		depth++;
	if (!depth)
		return 0;
	matcher->outer = (struct match){history->path.items[depth - 1], PYTHON_READ, history->time};
	matcher->outer_call_site =
		is_whole ? thread->reading.frames.items[depth - 1].instruction : UINT64_MAX;
	if (is_whole && !matcher->sample->is_wait)
		history_count_match(matcher->history, matcher->outer.call);
	return is_whole ? 0 : push_gap(matcher);
}

static int push_frames_beyond_copy(struct matcher *matcher)
{
	if (!matcher->outer.call)
		TRY(find_outer_frames(matcher));
	for (; matcher->outer.call; matcher->activation++) {
		TRY(push_call(matcher, matcher->outer, matcher->outer_call_site));
		TRY(push_callers(matcher, matcher->outer));
	}
	return 0;
}

/* Until an activation has set up its registers, they are still those of the one outside it. */
static bool is_inherited(const struct evidence *evidence, const struct evidence *outer)
{
	return evidence->code && evidence->instruction == outer->instruction &&
	       evidence->frame == outer->frame;
}

static int push_activations(struct matcher *matcher)
{
	const struct python_sample *sample = matcher->sample;
	struct evidence evidence = {0}, outer = {0};
	for (uint32_t i = 0; i <= sample->activation_count; i++) {
		evidence = outer;
		outer = (struct evidence){0};
		if (i < sample->activation_count)
			TRY(evidence_find(&sample->runtime->polls, &sample->activations[i],
					  matcher->codes, match_checked_since(sample, i), &outer));
		if (!i)
			continue;
		if (!is_inherited(&evidence, &outer))
			TRY(push_activation(matcher, &evidence));
		matcher->activation++;
	}
	return 0;
}

int match_sample(struct python_process *process, struct python_thread *thread,
		 const struct python_sample *sample, enum timing timing, struct python_stack *stack)
{
	struct matcher matcher = {
		.codes = &process->codes,
		.style = process->target.layout.style,
		.thread = thread,
		.history = &thread->history,
		.sample = sample,
		.timing = timing,
		.time = timing == TIMING_PROMPT ? process->codes.now : sample->time,
		.steady_depth = timing == TIMING_NONE ? 0 : history_steady_depth(&thread->history),
		.stack = stack,
	};
	stack->frames.count = 0;
	stack->grade = PYTHON_READ;
	TRY(push_activations(&matcher));
	if (sample->is_cut)
		TRY(push_frames_beyond_copy(&matcher));
	if (thread->reading.is_cut && stack->frames.count) {
		matcher.activation = vector_last(&stack->frames)->activation;
		TRY(push_gap(&matcher));
	}
	if (stack->frames.count == 1 && stack->frames.items->function == PYTHON_GAP) {
		stack->frames.count = 0;
		stack->grade = PYTHON_UNREAD;
	}
	return 0;
}
