#include "lib/python/matcher.h"

enum {
	/* Frames that are not a generator's lie one after another, in chunks of this size. */
	CHUNK_SIZE = 16 << 10
};

static const struct python_activation *activation_in_hand(const struct matcher *matcher)
{
	return &matcher->sample->activations[matcher->activation];
}

bool matcher_owns(const struct matcher *matcher, uint64_t anchor)
{
	return activation_owns(activation_in_hand(matcher), matcher->style, anchor);
}

static bool is_innermost(const struct reading *reading, uint32_t depth)
{
	return depth + 1 == reading->frames.count && !reading->lacks_inner_frames;
}

/* Judges the callers of a call that has the activation's frame. */
static struct match judge(const struct matcher *matcher, uint32_t id)
{
	const struct history *history = matcher->history;
	const struct call *call = id ? history_call(history, id) : NULL;
	if (!call || !matcher_owns(matcher, call->anchor))
		return (struct match){0};
	bool is_same_wait = matcher->sample->is_wait && !matcher->activation &&
			    is_innermost(matcher->reading, call->depth);
	if (matcher->timing != TIMING_NONE && history_has(history, id) &&
	    (matcher->timing == TIMING_PROMPT || call->depth < matcher->steady_depth ||
	     is_same_wait))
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

/*
 * The depth of the activation's frame in the reading, or else the reading's count. If the sample
 * says nothing of it, as in compiled code, that is the innermost frame that the activation has
 * there.
 */
static uint32_t find_in_reading(const struct matcher *matcher, const struct evidence *evidence)
{
	const struct reading *reading = matcher->reading;
	uint32_t count = (uint32_t)reading->frames.count, innermost = count;
	for (uint32_t depth = count; depth-- > 0;) {
		const struct read_frame *frame = &reading->frames.items[depth];
		if (frame->address != evidence->frame && (evidence->code || innermost < count))
			continue;
		if (!matcher_owns(matcher, frame->anchor))
			continue;
		if (frame->address == evidence->frame)
			return depth;
		innermost = depth;
	}
	/* A frame that the sample does name, and that has gone, was not that one. */
	bool is_unnamed =
		activation_in_hand(matcher)->is_opaque || matcher->style == STYLE_ONE_EACH;
	return is_unnamed && !matcher->activation && is_innermost(reading, innermost) ? innermost
										      : count;
}

/*
 * A prompt reading that has the sample's frame needs no second copy to confirm it. With no code to
 * go by, as between two functions, the frame must do.
 */
static int match_reading(struct matcher *matcher, struct evidence *evidence, struct match *match)
{
	const struct reading *reading = matcher->reading;
	struct history *history = matcher->history;
	bool is_prompt = matcher->timing == TIMING_PROMPT;
	if (matcher->timing == TIMING_NONE || (!is_prompt && evidence->code))
		return 0;
	uint32_t depth = find_in_reading(matcher, evidence);
	if (depth >= (is_prompt ? reading->frames.count : history->path.count))
		return 0;
	bool has_other_code =
		evidence->code && evidence->code->address != reading->frames.items[depth].code;
	/* The thread may have gone on to the next function, which has the same address. */
	if (has_other_code &&
	    (matcher->activation || matcher->sample->calls_others || !is_innermost(reading, depth)))
		return 0;
	TRY(history_extend(history, reading->frames.items, depth + 1));
	*match = judge(matcher, history->path.items[depth]);
	if (match->grade != PYTHON_READ)
		match->call = 0;
	else if (has_other_code)
		evidence->code = NULL;
	return 0;
}

static bool fits(const struct matcher *matcher, const struct call *call,
		 const struct evidence *evidence)
{
	if (!matcher_owns(matcher, call->anchor))
		return false;
	if (evidence->code)
		return call->code == evidence->code->address &&
		       (matcher->style != STYLE_ONE_EACH || call->frame == evidence->frame);
	return call->frame == evidence->frame || activation_in_hand(matcher)->is_opaque ||
	       matcher->style == STYLE_ONE_EACH;
}

int matcher_find(struct matcher *matcher, struct match expected, struct evidence *evidence,
		 struct match *match)
{
	struct history *history = matcher->history;
	*match = expected;
	if (expected.call && fits(matcher, history_call(history, expected.call), evidence))
		return 0;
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
	*match = judge(matcher, id);
	return 0;
}

struct match matcher_find_steady(struct matcher *matcher, const struct evidence *evidence)
{
	struct history *history = matcher->history;
	struct match match = {0, PYTHON_READ, history->time};
	for (uint32_t depth = 0; depth < matcher->steady_depth; depth++) {
		const struct call *call = history_call(history, history->path.items[depth]);
		if (!matcher_owns(matcher, call->anchor))
			continue;
		if (call->frame - evidence->frame < CHUNK_SIZE) {
			if (evidence->code && call->frame == evidence->frame &&
			    call->code != evidence->code->address)
				history_note_absence(history, depth);
			break;
		}
		match.call = history->path.items[depth];
	}
	return match;
}
