#include "report/views/annotate/rows.h"

enum {
	CONTEXT_INSTRUCTIONS = 4,
	SHORT_LOOP_MAX = 64, /* a loop or a function of so few instructions is shown whole */
};

/* From `first` up to, but not including, `end`. */
struct span {
	size_t first;
	size_t end;
};

static struct span span_to_show(const struct listing *listing, size_t at)
{
	const struct instruction *all = listing->instructions.items;
	size_t count = listing->instructions.count;
	if (count <= SHORT_LOOP_MAX)
		return (struct span){0, count};
	struct span loop = {at, at + 1};
	uint32_t depth = all[at].loop_depth;
	while (depth && loop.first && at - loop.first <= SHORT_LOOP_MAX &&
	       all[loop.first - 1].loop_depth >= depth)
		loop.first--;
	while (depth && loop.end < count && loop.end - at <= SHORT_LOOP_MAX &&
	       all[loop.end].loop_depth >= depth)
		loop.end++;
	struct span near = {at - MIN(at, CONTEXT_INSTRUCTIONS),
			    MIN(at + 1 + CONTEXT_INSTRUCTIONS, count)};
	if (loop.end - loop.first > SHORT_LOOP_MAX)
		return near;
	return (struct span){MIN(near.first, loop.first), MAX(near.end, loop.end)};
}

static int compare_weights(const void *first, const void *second)
{
	const struct instruction *a = *(const struct instruction *const *)first;
	const struct instruction *b = *(const struct instruction *const *)second;
	return COMPARE(b->total, a->total) ?: COMPARE(a, b);
}

static json_t *instruction_row(const struct line_sums *sums, const struct instruction *instruction)
{
	const struct recording *recording = sums->table->profile->recording;
	json_t *row = json_pack(
		"{so so so so so so so so so si sb sb}", "address",
		value_count(instruction->address), "size",
		value_measured(instruction->is.size, instruction->is.size), "text",
		value_text(instruction->text), "target",
		value_measured(instruction->is.target, instruction->is.target), "module",
		value_text(recording_module_name(recording, instruction->module)), "in",
		value_text(instruction->holder), "file",
		value_text(instruction->line ? instruction->file : NULL), "line",
		value_measured(instruction->line, instruction->line), "inlined",
		value_text(instruction->inlined), "loop_depth", (int)instruction->loop_depth,
		"starts_loop", instruction->starts_loop, "ends_loop", instruction->ends_loop);
	return value_join(row, annotate_weights(sums, instruction->self, instruction->total));
}

int annotate_add_instructions(const struct line_sums *sums, const struct listing *listing,
			      struct row_limit limit, json_t *result)
{
	const struct instruction *all = listing->instructions.items;
	size_t count = listing->instructions.count;
	AUTO_VECTOR VECTOR(const struct instruction *) weighted = {0};
	AUTO_VECTOR VECTOR(bool) is_shown = {0};
	TRY(vector_resize(&is_shown, count));
	vector_for_each(instruction, &listing->instructions)
		if (instruction->total)
			TRY(vector_append(&weighted, instruction));
	vector_sort(&weighted, compare_weights);
	for (size_t rank = 0; rank < MIN(weighted.count, limit.count); rank++) {
		if (rank && weighted.items[rank]->total < limit.least)
			break;
		struct span span = span_to_show(listing, (size_t)(weighted.items[rank] - all));
		memset(is_shown.items + span.first, true, span.end - span.first);
	}
	json_t *rows = value_add_array(result, "instructions");
	for (size_t i = 0; i < count; i++)
		if (is_shown.items[i] || limit.count == SIZE_MAX)
			TRY(value_append(rows, instruction_row(sums, &all[i])));
	return rows ? value_set(result, "instruction_count", value_count(count)) : -ENOMEM;
}
