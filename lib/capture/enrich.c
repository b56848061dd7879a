#include "lib/capture/enrich.h"

static void push(struct frames *frames, enum frame_kind kind, uint64_t value, uint32_t id)
{
	frames->items[frames->count++] = (struct frame){value, kind, id};
}

/* The kernel's chain can be the one that lacks its root only if no user frame lies outside it. */
static bool lacks_root(const struct raw_stack *raw)
{
	if (raw->user.stop == UNWIND_NO_REGISTERS)
		return !raw->user.count && raw->kernel_chain_is_cut;
	return raw->user.stop != UNWIND_COMPLETE;
}

/* Pushes the script's frames that follow the user frame at `caller`. `left` have yet to come. */
static void push_script_frames(struct frames *frames, const struct raw_stack *raw, uint32_t caller,
			       uint32_t *left)
{
	bool follows_gap = false;
	for (; unlikely(*left) && raw->script_frames[*left - 1].caller == caller; --*left) {
		uint64_t value = raw->script_frames[*left - 1].value;
		if (value != SCRIPT_GAP)
			push(frames, FRAME_SCRIPT, value, 0);
		else if (!follows_gap)
			push(frames, FRAME_MARKER, MARKER_GAP, 0);
		follows_gap = value == SCRIPT_GAP;
	}
}

static void push_user_frames(struct frames *frames, const struct raw_stack *raw)
{
	bool has_gap = false;
	uint32_t scripts_left = raw->script_frame_count;
	push_script_frames(frames, raw, raw->user.count, &scripts_left);
	for (uint32_t at = raw->user.count; at-- > raw->skid.later_frames;) {
		if (likely(raw->user_frames[at].tag != FRAME_TAG_DROPPED))
			push(frames, FRAME_USER, raw->user_frames[at].pc, raw->user_frames[at].tag);
		has_gap = raw->join.kind == JOIN_WITH_GAP && at == raw->join.gap_at;
		if (unlikely(has_gap))
			push(frames, FRAME_MARKER, MARKER_GAP, 0);
		push_script_frames(frames, raw, at, &scripts_left);
	}
	if (likely(!raw->precise_pc))
		return;
	if (raw->skid.has_gap && !has_gap && raw->skid.later_frames < raw->user.count)
		push(frames, FRAME_MARKER, MARKER_GAP, 0);
	push(frames, FRAME_USER, raw->precise_pc, 0);
}

/*
 * Consecutive addresses that the host cannot place become one marker. The frames of the tracing
 * code itself stay: the readers drop those, since they have the names.
 */
static int push_kernel_chain(struct frames *frames, struct kernel_code *kernel,
			     const struct raw_stack *raw, struct error *error)
{
	struct perf_words chain = raw->kernel_chain;
	bool hidden = false;
	for (uint64_t at = MIN(chain.count, KERNEL_FRAMES_MAX); at-- > 0;) {
		/* All but the first are return addresses, which lie just after their call. */
		uint64_t address = perf_word(chain, at) - (at > 0);
		/*
		 * The extents of kernel functions are not known here. A precise address that is far
		 * from the interrupted one is in another function, whose caller is then not known.
		 */
		if (unlikely(raw->precise_kernel_pc) && at == 0) {
			uint64_t precise = raw->precise_kernel_pc;
			if (MAX(precise, address) - MIN(precise, address) > SKID_NEAR && !hidden &&
			    chain.count > 1)
				push(frames, FRAME_MARKER, MARKER_GAP, 0);
			address = precise;
		}
		const struct capture_kernel_place *place;
		TRY(kernel_code_locate(kernel, address, &place, error));
		if (place->module)
			push(frames, FRAME_KERNEL, address, 0);
		else if (!hidden)
			push(frames, FRAME_MARKER, MARKER_KERNEL, 0);
		hidden = !place->module;
	}
	return 0;
}

int enrich_stack(const struct raw_stack *raw, struct kernel_code *kernel, struct frames *frames,
		 struct error *error)
{
	frames->count = 0;
	if (lacks_root(raw))
		push(frames, FRAME_MARKER, MARKER_TRUNCATED, 0);
	push_user_frames(frames, raw);
	for (size_t at = MIN(raw->kernel_function_count, KERNEL_FRAMES_MAX); at-- > 0;) {
		const char *function = raw->kernel_functions[at];
		uint32_t name;
		TRY(string_pool_add(&kernel->names, function, strlen(function), &name));
		push(frames, FRAME_KERNEL_NAME, name, 0);
	}
	return push_kernel_chain(frames, kernel, raw, error);
}
