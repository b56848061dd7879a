#include "lib/capture/join.h"

enum {
	/* With no read after a sample, the time since the one before is multiplied by this. */
	ONE_SIDED_FACTOR = 8,
	/* Code without CFI is unwound by a search, which may fail if the copy ends this close. */
	SEARCH_MARGIN = 4096,
	ENTRY_SIZE = 64, /* a program makes its first call within this many bytes of its entry */
};

/* Notes that `sp` is on the stack whose outermost frame is that of `sighting`. */
static void note_reach(struct thread_sightings *sightings, const struct sighting *sighting,
		       uint64_t sp)
{
	uint64_t root_sp = sighting->frames.items[0].sp;
	sightings->lowest_sp = root_sp == sightings->root_sp ? MIN(sightings->lowest_sp, sp) : sp;
	sightings->root_sp = root_sp;
}

static int learn(struct thread_sightings *sightings, const struct unwound_stack *stack)
{
	struct sighting *before = &sightings->before;
	if (!stack->frames[stack->result->count - 1].sp)
		return 0;
	TRY(sighting_set(before, 0, stack->frames, stack->result->count));
	before->time = stack->time;
	before->is_read = false;
	before->link = 0;
	note_reach(sightings, before, vector_last(&before->frames)->sp);
	return 0;
}

static struct object *object_at(const struct unwind_input *input, uint64_t pc,
				struct unwind_site *site)
{
	*site = (struct unwind_site){.address = pc};
	return input->find(input->context, pc, site) ? site->object : NULL;
}

/* Whether unwinding stopped for lack of stack. If so, `last` is the last frame from the copy. */
static bool is_cut(const struct unwound_stack *stack, uint32_t *last)
{
	const struct unwind_input *input = stack->input;
	const struct unwind_frame *frames = stack->frames;
	if (!input->last_registers->has_pc || !input->stack_size)
		return false;
	*last = stack->result->count - 1;
	while (*last && !frames[*last].sp)
		--*last;
	if (frames[*last].pc != input->last_registers->pc || !frames[*last].sp)
		return false;
	struct unwind_site site;
	if (object_at(input, frames[*last].pc, &site) && cfi_rule_changes_stacks(site.rule))
		return false;
	if (stack->result->stop == UNWIND_NO_RULE)
		return input->stack_size > SEARCH_MARGIN &&
		       frames[0].sp + input->stack_size - frames[*last].sp < SEARCH_MARGIN;
	return stack->result->stop == UNWIND_STACK_ENDED ||
	       stack->result->stop == UNWIND_CHAIN_ENDED;
}

/*
 * The frames that a thread keeps for all its life are its entry and those of the C library that
 * follow. Where that library cannot be told from the rest, only the entry is certain.
 */
static uint32_t count_start_up_frames(const struct unwind_input *input, const struct sighting *seen)
{
	const struct unwind_frame *root = seen->frames.items;
	struct unwind_site entry, site;
	struct object *library =
		seen->frames.count > 1 ? object_at(input, root[1].pc, &site) : NULL;
	if (!library || object_is_program(library) || !object_info(library)->needs_libraries ||
	    !object_at(input, root[0].pc, &entry) ||
	    (entry.object != library && entry.address - object_entry(entry.object) > ENTRY_SIZE))
		return 1;
	for (uint32_t level = 2; level < MIN(seen->frames.count, START_UP_FRAMES_MAX + 1); level++)
		if (object_at(input, root[level].pc, &site) != library)
			return level;
	return 1;
}

/* Appends the first `count` of `root`, which is outermost first. */
static struct join_result append_root(const struct unwound_stack *stack,
				      const struct unwind_frame *root, uint32_t count, bool has_gap)
{
	struct unwind_result *result = stack->result;
	uint32_t own = result->count, room = USER_FRAMES_MAX - own;
	if (!room)
		return (struct join_result){JOIN_FAILED, 0};
	for (uint32_t level = MIN(count, room); level-- > 0;)
		stack->frames[result->count++] = root[level];
	result->stop = UNWIND_COMPLETE;
	return (struct join_result){has_gap || count > room ? JOIN_WITH_GAP : JOIN_WHOLE, own};
}

/*
 * Appends the start-up frames, and the function that they call: main, or the thread's own. Its
 * frame is put at its first instruction, since the call that it was making is not known. What the
 * stack already has is not repeated.
 */
static struct join_result append_start_up(const struct unwound_stack *stack,
					  const struct sighting *seen, uint32_t count)
{
	const struct unwind_frame *outermost = &stack->frames[stack->result->count - 1];
	const struct unwind_frame *frames = seen->frames.items;
	for (uint32_t level = 1; level < count; level++)
		if (frames[level].pc == outermost->pc)
			return append_root(stack, frames, level, false);

	struct unwind_site site;
	struct object_extent function;
	if (count == 1 || !object_at(stack->input, frames[count].pc, &site) ||
	    !object_function(site.object, site.address, &function))
		return append_root(stack, frames, count, true);
	uint64_t start = frames[count].pc - (site.address - function.start);
	if (outermost->pc - start < function.end - function.start)
		return append_root(stack, frames, count, outermost->sp != frames[count].sp);
	struct unwind_frame root[START_UP_FRAMES_MAX + 1];
	memcpy(root, frames, (count + 1) * sizeof(*root));
	root[count].pc = start;
	return append_root(stack, root, count + 1, true);
}

/*
 * Counts the levels, up to `wanted`, that are taken to have been there at the sample. `patience` is
 * set to the least among them, or to 0 if they fall short.
 */
static uint32_t count_trusted(const struct thread_sightings *sightings,
			      const struct unwound_stack *stack, uint32_t wanted,
			      uint64_t *patience)
{
	const struct sighting *before = &sightings->before, *after = &sightings->after;
	uint32_t shared = sighting_shared(before, after), level = 0;
	/* A stack does not change while its thread is off the CPU. */
	uint64_t rested =
		stack->rest_end - MIN(MAX(stack->rest_start, before->time), stack->rest_end);
	uint64_t span = after->time - before->time - rested, least = UINT64_MAX;
	if (!after->frames.count && before->is_read) {
		/* The thread has exited, most likely. */
		shared = (uint32_t)before->frames.count;
		span = ONE_SIDED_FACTOR * (stack->time - MIN(before->time + rested, stack->time));
	}
	for (; level < MIN(shared, wanted); level++) {
		least = MIN(least, steadiness_patience(&sightings->steadiness, level,
						       &before->frames.items[level]));
		if (span > least)
			break;
	}
	*patience = level == wanted ? least : 0;
	return level;
}

/* For a sample that is linked to `seen`, and lacks its first `wanted` levels. */
static struct join_result join_linked(struct thread_sightings *sightings,
				      const struct unwound_stack *stack,
				      const struct sighting *seen, uint32_t wanted,
				      bool by_read_alone, uint64_t *patience)
{
	uint32_t start_up = count_start_up_frames(stack->input, seen);
	uint32_t trusted = count_trusted(sightings, stack, wanted, patience);
	/*
	 * The read may have gone through stale frames, and then through an indirect call into those
	 * of whatever the thread did before the sample and does again now.
	 */
	if (by_read_alone && trusted <= seen->direct_from)
		*patience = trusted = 0;
	if (wanted <= start_up) {
		trusted = wanted;
		*patience = UINT64_MAX;
	}
	if (trusted == wanted || trusted > start_up)
		return append_root(stack, seen->frames.items, trusted, trusted < wanted);
	return append_start_up(stack, seen, start_up);
}

static struct join_result join_unlinked(struct thread_sightings *sightings,
					const struct unwound_stack *stack, uint32_t last)
{
	const struct sighting *before = &sightings->before, *after = &sightings->after;
	if (!after->frames.count)
		return (struct join_result){JOIN_FAILED, 0};
	/* The read shows which frames remain, and the sighting before it what they call. */
	const struct sighting *seen =
		sighting_shared(before, after) == after->frames.count ? before : after;
	uint32_t start_up = count_start_up_frames(stack->input, seen);
	const struct unwind_frame *root = seen->frames.items;
	/* Go's system stack has one root after another, so none of them is a start-up frame. */
	struct unwind_site site;
	if (object_at(stack->input, root->pc, &site) && object_info(site.object)->is_go)
		return (struct join_result){JOIN_FAILED, 0};
	/* The copy may be of a signal handler's own stack. It then says nothing about this one. */
	uint64_t last_sp = stack->frames[last].sp;
	uint64_t low = stack->frames[0].sp, high = low + stack->input->stack_size;
	if (last_sp < low || last_sp > high)
		low = high = last_sp;
	if (after->frames.count < start_up || root->sp != sightings->root_sp ||
	    high < sightings->lowest_sp || last_sp >= root[start_up - 1].sp)
		return (struct join_result){JOIN_FAILED, 0};
	note_reach(sightings, seen, low);
	return append_start_up(stack, seen, start_up);
}

static int join_cut(struct stack_reader *reader, struct thread_sightings *sightings,
		    const struct unwound_stack *stack, uint32_t last, struct join_result *joined)
{
	struct sighting *before = &sightings->before, *after = &sightings->after;
	/* The frames beyond `last` came from the kernel's chain. */
	const struct unwind_frame *outer = &stack->frames[last];
	uint32_t outer_count = stack->result->count - last;
	uint32_t earlier = sighting_link(before, outer, outer_count);
	if (earlier != NO_LINK) {
		before->link = earlier;
		TRY(steadiness_see(&sightings->steadiness, before));
		/* The next sample may then be linked through this one's own frames. */
		if (earlier + last < USER_FRAMES_MAX)
			TRY(sighting_set(before, earlier, stack->frames, last + 1));
	}
	uint32_t later = sighting_link(after, outer, outer_count);
	if (later == NO_LINK) {
		struct cut_stack cut = {stack->input, stack->frames, last, stack->tid};
		enum read_outcome outcome;
		TRY(stack_reader_read(reader, &cut, before, earlier, after, &outcome));
		if (outcome == READ_UNWOUND)
			note_reach(sightings, after, outer->sp);
		later = sighting_link(after, outer, outer_count);
	}
	if (later != NO_LINK)
		after->link = later;

	uint32_t link = later != NO_LINK ? later : earlier;
	uint64_t patience = 0;
	*joined = link == NO_LINK
			  ? join_unlinked(sightings, stack, last)
			  : join_linked(sightings, stack, later != NO_LINK ? after : before,
					link + 1 - outer_count, earlier == NO_LINK, &patience);
	if (after->frames.count && patience != UINT64_MAX)
		stack_reader_watch(reader, after->time, patience);
	return 0;
}

int join_stack(struct stack_reader *reader, struct thread_sightings *sightings,
	       const struct unwound_stack *stack, struct join_result *joined)
{
	*joined = (struct join_result){JOIN_NOT_NEEDED, 0};
	if (!reader->host->read_memory || !stack->input->registers || !stack->result->count)
		return 0;
	if (unlikely(sightings->image != stack->image)) {
		thread_sightings_deinit(sightings);
		sightings->image = stack->image;
	}
	if (unlikely(sightings->after.frames.count) && sightings->after.time < stack->time) {
		struct sighting passed = sightings->after;
		sightings->after = sightings->before;
		sightings->after.frames.count = 0;
		sightings->before = passed;
		if (passed.link)
			TRY(steadiness_see(&sightings->steadiness, &passed));
	}
	if (likely(stack->result->stop == UNWIND_COMPLETE))
		return learn(sightings, stack);
	uint32_t last;
	return is_cut(stack, &last) ? join_cut(reader, sightings, stack, last, joined) : 0;
}

void thread_sightings_deinit(struct thread_sightings *sightings)
{
	vector_deinit(&sightings->before.frames);
	vector_deinit(&sightings->after.frames);
	vector_deinit(&sightings->steadiness.levels);
	*sightings = (struct thread_sightings){0};
}
