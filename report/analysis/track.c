#include "report/analysis/track.h"

#include "base/units.h"

enum {
	GRAIN_MIN = 10 * NS_PER_US,
	/* Once the grain is this part of the whole time, stacks are folded before it grows. */
	FOLDING_GRAINS = 1000,
};

/* A piece of no length, which holds a sample, lies at its start. */
static bool is_in_one_bucket(const struct time_axis *axis, uint64_t start, uint64_t length)
{
	return start % axis->step + length <= axis->step;
}

static bool can_join(const struct track *track, const struct time_axis *axis,
		     const struct piece *next)
{
	if (track->pieces.count <= track->settled)
		return false;
	const struct piece *last = vector_last(&track->pieces);
	if (last->stack != next->stack || last->state != next->state ||
	    last->order != PIECE_EXACT || next->order != PIECE_EXACT)
		return false;
	return !(last->samples | next->samples) ||
	       is_in_one_bucket(axis, track->end - last->length,
				last->length + MAX(next->length, 1));
}

static void add_to(struct piece *sum, const struct piece *part)
{
	sum->length += part->length;
	sum->samples = add_saturating(sum->samples, part->samples);
}

int track_add(struct track *track, const struct track_context *context, struct piece piece)
{
	if (!piece.length && !piece.samples && piece.order == PIECE_EXACT)
		return 0;
	if (piece.stack == TRACK_GAP)
		piece.state = TASK_UNKNOWN;
	if (can_join(track, context->axis, &piece))
		add_to(vector_last(&track->pieces), &piece);
	else
		TRY(vector_append(&track->pieces, piece));
	track->end += piece.length;
	return 0;
}

int track_fill_pending(struct track *track, struct track_context *context,
		       const struct piece *pieces, size_t count)
{
	piece_list *later = &context->scratch;
	later->count = 0;
	do {
		TRY(vector_append(later, track->pieces.items[--track->pieces.count]));
		track->end -= vector_last(later)->length;
	} while (vector_last(later)->order != PIECE_PENDING);
	if (track->settled > track->pieces.count) {
		track->settled = track->pieces.count;
		track->settled_end = track->end;
	}
	for (size_t i = 0; i < count; i++)
		TRY(track_add(track, context, pieces[i]));
	for (size_t i = later->count - 1; i--;)
		TRY(track_add(track, context, later->items[i]));
	return 0;
}

/* 10, 20, 50, 100... as the lengths of buckets go. */
static uint64_t next_grain(uint64_t grain)
{
	uint64_t digit = grain;
	while (digit >= 10)
		digit /= 10;
	return digit == 2 ? grain / 2 * 5 : grain * 2;
}

bool track_raise_grain(struct track *track, const struct time_axis *axis)
{
	if (track->grain >= MIN(track->end, UINT64_MAX / 4) && track->folds)
		return false;
	if (track->grain && !track->folds &&
	    track->grain >= axis->step / FOLDING_GRAINS * axis->buckets)
		track->folds = true;
	else
		track->grain = track->grain ? next_grain(track->grain) : GRAIN_MIN;
	track->settled = track->settled_end = 0;
	return true;
}

/* The tree is stored depth first, so this puts the stacks of each caller together. */
static int compare_pieces(const void *first, const void *second)
{
	const struct piece *a = first, *b = second;
	if (a->state != b->state)
		return COMPARE(a->state, b->state);
	return a->stack != b->stack ? COMPARE(a->stack, b->stack) : COMPARE(a->folded, b->folded);
}

/* Sorts the pieces, and leaves one for each stack. */
static void sum_by_stack(piece_list *block)
{
	vector_sort_tail(block, 0, compare_pieces);
	size_t count = 0;
	vector_for_each(piece, block) {
		if (count && !compare_pieces(&block->items[count - 1], piece))
			add_to(&block->items[count - 1], piece);
		else
			block->items[count++] = *piece;
	}
	block->count = count;
}

/* The innermost caller that two stacks share. */
static uint32_t common_caller(const struct profile_tree *tree, uint32_t stack, uint32_t other)
{
	const struct tree_node *nodes = tree->nodes.items;
	uint32_t node = stack - TRACK_NODES;
	other -= TRACK_NODES;
	while (other < node || other >= nodes[node].end)
		node = nodes[node].parent;
	return node + TRACK_NODES;
}

static void fold_into(struct piece *caller, const struct piece *piece)
{
	add_to(caller, piece);
	caller->folded = true;
}

struct folding {
	const struct profile_tree *tree;
	uint64_t least;
	piece_list *callers; /* sums that are still open, each in a caller of the next */
	struct piece *kept;  /* the next free place in the block, behind the piece being read */
};

/* Closes the open sums that `stack` is not under. Each is kept, or moves out to a caller. */
static void leave_for(struct folding *folding, uint32_t stack)
{
	piece_list *callers = folding->callers;
	while (callers->count) {
		struct piece *last = vector_last(callers);
		uint32_t caller = common_caller(folding->tree, last->stack, stack);
		if (caller == last->stack)
			return;
		if (last->length >= folding->least) {
			*folding->kept++ = *last;
		} else if (callers->count > 1 && last[-1].stack >= caller) {
			fold_into(last - 1, last);
		} else {
			last->stack = caller;
			last->folded = true;
			return;
		}
		callers->count--;
	}
}

/* The outermost sum has nothing left to join, so it stays as far in as it is. */
static void leave_all(struct folding *folding)
{
	if (folding->callers->count)
		leave_for(folding, folding->callers->items[0].stack);
	vector_for_each(caller, folding->callers)
		*folding->kept++ = *caller;
	folding->callers->count = 0;
}

/*
 * Sums the brief stacks of a sorted block under the innermost callers that give them `least`. Those
 * of different states stay apart.
 */
static int fold_brief_stacks(piece_list *block, struct track_context *context, uint64_t least)
{
	piece_list *callers = &context->callers;
	struct folding folding = {context->tree, least, callers, block->items};
	callers->count = 0;
	for (size_t i = 0; i < block->count; i++) {
		const struct piece piece = block->items[i];
		if (piece.stack < TRACK_NODES || piece.length >= least) {
			*folding.kept++ = piece;
			continue;
		}
		if (callers->count && callers->items[0].state != piece.state)
			leave_all(&folding);
		leave_for(&folding, piece.stack);
		if (callers->count && vector_last(callers)->stack == piece.stack)
			fold_into(vector_last(callers), &piece);
		else
			TRY(vector_append(callers, piece));
	}
	leave_all(&folding);
	block->count = (size_t)(folding.kept - block->items);
	sum_by_stack(block);
	return 0;
}

/* Gives the index after the exact piece or the block that is at `at`, and adds its length. */
static size_t skip_block(const struct track *track, size_t at, uint64_t *length)
{
	do
		*length += track->pieces.items[at++].length;
	while (at < track->pieces.count && track->pieces.items[at].order == PIECE_IN_BLOCK);
	return at;
}

/* The same for the longest row of pieces and blocks, from `first`, that may become one block. */
static size_t find_block(const struct track *track, const struct time_axis *axis, size_t first,
			 uint64_t start, uint64_t *length)
{
	const struct piece *pieces = track->pieces.items;
	size_t end = skip_block(track, first, length);
	while (end < track->pieces.count && pieces[first].order != PIECE_PENDING &&
	       pieces[end].order != PIECE_PENDING) {
		uint64_t longer = *length;
		size_t next = skip_block(track, end, &longer);
		if (longer > track->grain ||
		    (track->grain <= axis->step &&
		     !is_in_one_bucket(axis, start, MAX(longer, *length + 1))))
			break;
		*length = longer;
		end = next;
	}
	return end;
}

/* Sums the pieces from `first` up to `end` into the context's scratch list. */
static int sum_block(const struct track *track, struct track_context *context, size_t first,
		     size_t end)
{
	piece_list *block = &context->scratch;
	TRY(vector_resize(block, end - first));
	memcpy(block->items, &track->pieces.items[first], block->count * sizeof(*block->items));
	sum_by_stack(block);
	if (track->folds && block->count > TRACK_FOLDED_PART)
		TRY(fold_brief_stacks(block, context, track->grain / TRACK_FOLDED_PART));
	vector_for_each(piece, block)
		piece->order = piece == block->items ? PIECE_OPENS_BLOCK : PIECE_IN_BLOCK;
	return 0;
}

static void release_spare_room(piece_list *pieces)
{
	if (pieces->capacity / 2 <= pieces->count)
		return;
	size_t capacity = pieces->count + 1;
	struct piece *items = realloc(pieces->items, capacity * sizeof(*items));
	if (items)
		*pieces = (piece_list){items, pieces->count, capacity};
}

int track_coarsen(struct track *track, struct track_context *context)
{
	struct piece *pieces = track->pieces.items;
	size_t kept = track->settled;
	uint64_t start = track->settled_end;
	if (!track->grain)
		return 0;
	for (size_t first = kept, end; first < track->pieces.count; first = end) {
		uint64_t length = 0;
		end = find_block(track, context->axis, first, start, &length);
		/* The last block may yet take more pieces. */
		track->settled = kept;
		track->settled_end = start;
		start += length;
		const struct piece *block = &pieces[first];
		size_t count = end - first;
		if (count > 1)
			TRY(sum_block(track, context, first, end));
		/* The order is given up only where that saves something. */
		if (count > 1 && context->scratch.count < count) {
			block = context->scratch.items;
			count = context->scratch.count;
		}
		memmove(&pieces[kept], block, count * sizeof(*pieces));
		kept += count;
	}
	track->pieces.count = kept;
	release_spare_room(&track->pieces);
	return 0;
}

void track_context_deinit(struct track_context *context)
{
	vector_deinit(&context->scratch);
	vector_deinit(&context->callers);
}
