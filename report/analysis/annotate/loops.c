#include "report/analysis/annotate/loops.h"

#include "base/vector.h"

enum {
	LOOP_INSTRUCTIONS_MAX = 4096 /* bounds the search from each jump */
};

struct search {
	const struct instruction *instructions;
	size_t count;
	VECTOR(size_t) targets;	 /* by instruction; `count` for none */
	VECTOR(size_t) visited;	 /* by instruction: one more than the last jump that reached it */
	VECTOR(size_t) pending;	 /* has room for all the instructions */
	VECTOR(size_t) loop_end; /* by instruction: one more than the last jump back to it, or 0 */
};

static void search_deinit(struct search *search)
{
	vector_deinit(&search->targets);
	vector_deinit(&search->visited);
	vector_deinit(&search->pending);
	vector_deinit(&search->loop_end);
}

size_t instructions_find(const struct instruction *instructions, size_t count, uint64_t address)
{
	for (size_t low = 0, high = count; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (address < instructions[middle].address)
			high = middle;
		else if (address - instructions[middle].address >= instructions[middle].is.size)
			low = middle + 1;
		else
			return middle;
	}
	return count;
}

static void visit(struct search *search, size_t at, size_t jump)
{
	if (at < search->targets.items[jump] || at > jump || search->visited.items[at] == jump + 1)
		return;
	search->visited.items[at] = jump + 1;
	search->pending.items[search->pending.count++] = at;
}

static bool closes_loop(struct search *search, size_t jump)
{
	size_t head = search->targets.items[jump];
	if (head > jump || jump - head > LOOP_INSTRUCTIONS_MAX)
		return false;
	for (visit(search, head, jump); search->pending.count;) {
		size_t at = search->pending.items[--search->pending.count];
		enum flow flow = search->instructions[at].is.flow;
		visit(search, search->targets.items[at], jump);
		if (flow != FLOW_JUMP && flow != FLOW_STOP)
			visit(search, at + 1, jump);
	}
	return search->visited.items[jump] == jump + 1;
}

/*
 * Go calls its runtime to grow the stack, and then starts the function again. A real loop that
 * makes a call comes after the function's prologue.
 */
static bool is_restart(const struct search *search, size_t jump)
{
	if (search->targets.items[jump] || search->instructions[jump].is.flow != FLOW_JUMP)
		return false;
	while (jump && search->instructions[jump - 1].is.flow == FLOW_NEXT)
		jump--;
	return jump && search->instructions[jump - 1].is.flow == FLOW_CALL;
}

int loops_mark(struct instruction *instructions, size_t count)
{
	CLEANUP(search_deinit) struct search search = {instructions, .count = count};
	TRY(vector_resize(&search.visited, count));
	TRY(vector_resize(&search.loop_end, count));
	TRY(vector_reserve(&search.pending, count));
	for (size_t i = 0; i < count; i++) {
		const struct decoded *is = &instructions[i].is;
		bool jumps = is->target && is->flow != FLOW_CALL;
		TRY(vector_append(&search.targets,
				  jumps ? instructions_find(instructions, count, is->target)
					: count));
	}
	/* Several jumps back to one place, as for `continue`, make one loop. */
	for (size_t jump = 0; jump < count; jump++)
		if (!is_restart(&search, jump) && closes_loop(&search, jump))
			search.loop_end.items[search.targets.items[jump]] = jump + 1;
	for (size_t head = 0; head < count; head++) {
		size_t end = search.loop_end.items[head];
		if (!end)
			continue;
		instructions[head].starts_loop = instructions[end - 1].ends_loop = true;
		for (size_t i = head; i < end; i++)
			instructions[i].loop_depth++;
	}
	return 0;
}
