#include "lib/python/reading.h"

enum {
	WALKS_MAX = 2
};

enum walk_end {
	WALK_BROKEN,
	WALK_WHOLE,
	WALK_CUT,
};

struct chain_walk {
	struct blocks *blocks;
	const struct python_layout *layout;
	frame_list *frames; /* innermost first, with room for READING_DEPTH_MAX */
	size_t anchored;    /* how many of them have their anchor */
	uint64_t cframe;
	uint64_t in_c_stack;
};

static bool read_word(struct chain_walk *walk, uint64_t object, uint32_t offset, uint64_t *word)
{
	return target_may_be_pointer(object) &&
	       blocks_read(walk->blocks, object + offset, word, sizeof(*word));
}

static void end_activation(struct chain_walk *walk, uint64_t anchor)
{
	while (walk->anchored < walk->frames->count)
		walk->frames->items[walk->anchored++].anchor = anchor;
}

/* Takes the frame at `address`, of which `bytes` is a copy. False if it contradicts the C stack. */
static bool take_frame(struct chain_walk *walk, uint64_t address, const uint8_t *bytes)
{
	const struct python_layout *layout = walk->layout;
	if (layout->style == STYLE_ENTRY_FRAMES &&
	    bytes[layout->frame_entry] >= LAYOUT_OWNER_ENTRY) {
		end_activation(walk, address);
		return true;
	}
	struct read_frame *frame = &walk->frames->items[walk->frames->count++];
	*frame = (struct read_frame){
		.address = address,
		.code = field_u64(bytes, layout->frame_code) & ~(uint64_t)LAYOUT_REFERENCE_TAGS,
		.instruction = field_u64(bytes, layout->frame_instruction),
	};
	if (layout->style == STYLE_ONE_EACH) {
		frame->instruction = (uint32_t)frame->instruction * 2;
		end_activation(walk, address);
	}
	if (layout->style != STYLE_FLAGGED || !bytes[layout->frame_entry])
		return true;
	end_activation(walk, walk->cframe);
	uint64_t outer_frame;
	return read_word(walk, walk->cframe, layout->cframe_previous, &walk->cframe) &&
	       read_word(walk, walk->cframe, layout->cframe_frame, &outer_frame) &&
	       outer_frame == field_u64(bytes, layout->frame_previous);
}

static enum walk_end follow_chain(struct chain_walk *walk, uint64_t state)
{
	const struct python_layout *layout = walk->layout;
	size_t size = MAX(MAX(layout->frame_previous, layout->frame_code),
			  MAX(layout->frame_instruction, layout->frame_entry)) +
		      sizeof(uint64_t);
	uint64_t address;
	if (!read_word(walk, state, layout->thread_frame, &address))
		return WALK_BROKEN;
	walk->cframe = address;
	if (layout->style == STYLE_ONE_EACH &&
	    !read_word(walk, state, layout->thread_cframe, &walk->in_c_stack))
		return WALK_BROKEN;
	if (layout->has_cframe && !read_word(walk, walk->cframe, layout->cframe_frame, &address))
		return WALK_BROKEN;
	/* A torn chain may be a circle. It is found by meeting a frame that was kept as a mark. */
	uint64_t mark = 0;
	for (uint32_t steps = 1; address; steps++) {
		uint8_t bytes[LAYOUT_OBJECT_MAX];
		if (walk->frames->count == READING_DEPTH_MAX)
			return WALK_CUT;
		if (address == mark || steps > 4 * READING_DEPTH_MAX ||
		    !blocks_read(walk->blocks, address, bytes, size) ||
		    !take_frame(walk, address, bytes))
			return WALK_BROKEN;
		if (!(steps & (steps - 1)))
			mark = address;
		address = field_u64(bytes, layout->frame_previous);
	}
	/* A frame that has just returned or yielded has lost the link to its caller. */
	return walk->anchored == walk->frames->count ? WALK_WHOLE : WALK_BROKEN;
}

/* Fills `frames`, outermost first. Returns an enum walk_end, or -ENOMEM. */
static int walk_once(struct reading *reading, struct blocks *blocks, struct python_target *target,
		     frame_list *frames)
{
	TRY(vector_reserve(frames, READING_DEPTH_MAX));
	frames->count = 0;
	struct chain_walk walk = {.blocks = blocks, .layout = &target->layout, .frames = frames};
	blocks_begin(blocks, target, &reading->blocks);
	enum walk_end end = follow_chain(&walk, reading->state);
	TRY(blocks_end(blocks));
	if (!reading->time && frames->count)
		reading->in_c_stack = walk.in_c_stack ?: frames->items[0].anchor;
	for (size_t i = 0; i < frames->count / 2; i++) {
		struct read_frame inner = frames->items[i];
		frames->items[i] = frames->items[frames->count - 1 - i];
		frames->items[frames->count - 1 - i] = inner;
	}
	return (int)end;
}

static uint32_t count_common(const frame_list *first, const frame_list *second)
{
	uint32_t count = 0;
	while (count < MIN(first->count, second->count)) {
		const struct read_frame *a = &first->items[count], *b = &second->items[count];
		if (a->address != b->address || a->code != b->code || a->anchor != b->anchor)
			break;
		count++;
		if (a->instruction != b->instruction)
			break;
	}
	return count;
}

/* Copies the chain into the reader's `second`. Returns an enum walk_end, or -ENOMEM. */
static int copy_chain(struct reading *reading, struct frame_reader *reader,
		      struct python_target *target, uint64_t *time)
{
	int end = WALK_BROKEN;
	for (int walks = 0; end == WALK_BROKEN && walks < WALKS_MAX; walks++) {
		*time = target->reader.now();
		end = walk_once(reading, &reader->blocks, target, &reader->second);
		if (target->is_gone)
			break;
	}
	return end;
}

int reading_take(struct reading *reading, struct frame_reader *reader, struct python_target *target,
		 uint64_t state)
{
	reading->state = state;
	reading->time = reading->frames.count = reading->confirmed = 0;
	reading->is_cut = reading->lacks_inner_frames = false;
	uint64_t time;
	int end = copy_chain(reading, reader, target, &time);
	if (end < 0 || end == WALK_BROKEN)
		return MIN(end, 0);
	TRY(vector_resize(&reading->frames, reader->second.count));
	if (reading->frames.count)
		memcpy(reading->frames.items, reader->second.items,
		       reading->frames.count * sizeof(struct read_frame));
	reading->time = time;
	reading->duration = target->reader.now() - time;
	reading->is_cut = end == WALK_CUT;
	return 0;
}

int reading_confirm(struct reading *reading, struct frame_reader *reader,
		    struct python_target *target)
{
	uint64_t time;
	int end = copy_chain(reading, reader, target, &time);
	TRY(end);
	reading->confirmed =
		end == WALK_BROKEN ? 0 : count_common(&reading->frames, &reader->second);
	return 0;
}

void reading_anchor_cut(struct reading *reading, const struct python_sample *sample)
{
	struct read_frame *frames = reading->frames.items;
	size_t depth = reading->frames.count;
	uint32_t activation = 0;
	for (; reading->is_cut && depth && frames[depth - 1].anchor; depth--)
		activation += depth == 1 || frames[depth - 2].anchor != frames[depth - 1].anchor;
	while (reading->is_cut && activation < sample->activation_count && depth)
		frames[--depth].anchor = sample->activations[activation].sp;
}

void python_reading_deinit(struct reading *reading)
{
	vector_deinit(&reading->frames);
	vector_deinit(&reading->blocks);
}

void frame_reader_deinit(struct frame_reader *reader)
{
	blocks_deinit(&reader->blocks);
	vector_deinit(&reader->second);
}
