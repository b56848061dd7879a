#include "lib/import/text/folded.h"

#include "base/id_map.h"

enum {
	DECIMALS_MAX = 6,
	BILLION = 1000000000
};

/*
 * The total of all lines with one stack. Nothing is sent until the text ends, because the source
 * that comes first must say how many decimals the weights have.
 */
struct folded_sum {
	uint32_t comm; /* the line's first name, which is a thread's or a function's */
	uint32_t stack;
	__uint128_t billionths[2]; /* the last weight, then the baseline if the line has one */
};

struct folded {
	struct emitter *emitter;
	struct lines *lines;
	unsigned weight_count;
	struct string_pool names;
	VECTOR(uint32_t) frames; /* frame ids by the id of the name; 0 until one is made */
	struct id_map sum_ids;
	VECTOR(struct folded_sum) sums;
};

static void folded_deinit(struct folded *folded)
{
	string_pool_deinit(&folded->names);
	vector_deinit(&folded->frames);
	id_map_deinit(&folded->sum_ids);
	vector_deinit(&folded->sums);
}

/* Takes a weight off the end of the line, unless the number is all that the line has. */
static bool take_weight(struct span *line, __uint128_t *billionths)
{
	size_t start = line->size;
	while (start && !is_blank(line->at[start - 1]))
		start--;
	struct span word = span_from(*line, start);
	struct span rest = span_trim_end((struct span){line->at, start});
	if (!rest.size || !span_take_decimal(&word, billionths) || word.size)
		return false;
	*line = rest;
	return true;
}

unsigned folded_count_weights(struct span line)
{
	__uint128_t weight;
	unsigned count = 0;
	while (count < 2 && take_weight(&line, &weight))
		count++;
	return count;
}

/* flamegraph.pl knows kernel and JIT frames by these suffixes. */
static enum module_kind kind_of(struct span name)
{
	if (span_ends(name, "_[k]"))
		return MODULE_KERNEL;
	return span_ends(name, "_[j]") ? MODULE_JIT : MODULE_UNKNOWN;
}

static int push_frame(struct folded *folded, struct span name, uint32_t *stack, struct error *error)
{
	uint32_t id;
	TRY(string_pool_add(&folded->names, name.at, name.size, &id));
	if (id >= folded->frames.count)
		TRY(vector_resize(&folded->frames, id + 1ULL));
	uint32_t *frame = &folded->frames.items[id];
	if (!*frame) {
		struct event_module code = {.kind = kind_of(name), .flags = MODULE_NAMES_FINAL};
		TRY(emitter_module(folded->emitter, code, span_of(""), &code.id, error));
		TRY(emitter_frame(folded->emitter, code.id, name, 0, frame, error));
	}
	return stack_table_add_stack(&folded->emitter->table, *stack, *frame, stack, error);
}

static int add_line(struct folded *folded, struct span text, struct folded_sum sum,
		    struct error *error)
{
	for (size_t depth = 0;; depth++) {
		const char *end = text.size ? memchr(text.at, ';', text.size) : NULL;
		struct span name = end ? span_before(text, end) : text;
		if (lines_is_too_deep(folded->lines, depth + 1))
			return lines_too_deep(folded->lines, error);
		if (!depth)
			TRY(string_pool_add(&folded->names, name.at, name.size, &sum.comm));
		TRY(push_frame(folded, name, &sum.stack, error));
		if (!end)
			break;
		text = span_after(text, end + 1);
	}
	const uint32_t *known = id_map_find(&folded->sum_ids, id_map_key(sum.comm, sum.stack));
	if (!known) {
		TRY(id_map_set(&folded->sum_ids, id_map_key(sum.comm, sum.stack),
			       (uint32_t)folded->sums.count));
		return vector_append(&folded->sums, sum);
	}
	for (unsigned i = 0; i < 2; i++)
		folded->sums.items[*known].billionths[i] += sum.billionths[i];
	return 0;
}

static int take_line(struct folded *folded, struct span line, struct error *error)
{
	struct folded_sum sum = {0};
	struct span stack = span_trim_start(line);
	if (!stack.size || line_is_comment(stack))
		return 0;
	bool readable = !line_is_noise(stack);
	for (unsigned i = 0; i < folded->weight_count; i++)
		readable &= take_weight(&stack, &sum.billionths[i]);
	if (readable)
		return add_line(folded, stack, sum, error);
	lines_skip(folded->lines, line);
	return 0;
}

/* Finds how many decimals the sums need, and returns the value of the last one in billionths. */
static uint64_t find_step(const struct folded *folded, uint32_t *decimals)
{
	uint64_t step = BILLION;
	*decimals = 0;
	vector_for_each(sum, &folded->sums)
		for (; *decimals < DECIMALS_MAX &&
		       (sum->billionths[0] % step || sum->billionths[1] % step);
		     step /= 10)
			++*decimals;
	return step;
}

static int send_sources(const struct folded *folded, uint32_t decimals, struct error *error)
{
	for (uint32_t id = 0; id < folded->weight_count; id++) {
		struct event event = {
			EVENT_SOURCE,
			.source = {id, id ? "baseline" : "folded stacks", .unit = UNIT_UNKNOWN,
				   .flags = SOURCE_FROM_TEXT | SOURCE_UNTIMED |
					    SOURCE_WHOLE_STACKS | (id ? SOURCE_BASELINE : 0),
				   .leader = id, .decimals = decimals}};
		TRY(event_send(folded->emitter->sink, &event, error));
	}
	if (!decimals)
		return 0;
	return event_send_note(
		folded->emitter->sink, error,
		"some weights have fractions, which graphs keep, and tables and folded lines round");
}

static int compare_sums(const void *first, const void *second)
{
	const struct folded_sum *a = first;
	const struct folded_sum *b = second;
	return COMPARE(id_map_key(a->comm, a->stack), id_map_key(b->comm, b->stack));
}

/* The text has no thread ids, so each distinct first name is sent as a new thread with tid 0. */
static int send_sums(struct folded *folded, struct error *error)
{
	const struct event_sink *sink = folded->emitter->sink;
	uint32_t decimals;
	uint64_t step = find_step(folded, &decimals);
	TRY(send_sources(folded, decimals, error));
	vector_sort(&folded->sums, compare_sums);
	vector_for_each(sum, &folded->sums) {
		bool first = sum == folded->sums.items;
		struct event task = {
			EVENT_TASK, .cpu = EVENT_NO_CPU,
			.task = {TASK_FORKED, .comm = string_pool_text(&folded->names, sum->comm)}};
		if (first || sum->comm != sum[-1].comm)
			TRY(event_send(sink, &task, error));
		for (uint32_t source = 0; source < folded->weight_count; source++) {
			__uint128_t count = (sum->billionths[source] + step / 2) / step;
			if (count > INT64_MAX)
				return error_set(error, ERANGE,
						 "the weights add up to more than 2^63");
			struct event sample = {
				EVENT_SAMPLE, .cpu = EVENT_NO_CPU,
				.sample = {source, sum->stack, .count = (uint64_t)count}};
			if (count)
				TRY(event_send(sink, &sample, error));
		}
	}
	return 0;
}

int folded_read(struct lines *lines, struct emitter *emitter, bool compares, struct error *error)
{
	CLEANUP(folded_deinit)
	struct folded folded = {emitter, lines, .weight_count = 1 + compares};
	TRY(emitter_start(emitter, "folded", 0, error));
	struct span line;
	int more;
	while ((more = lines_next(lines, &line, error)) > 0)
		TRY(take_line(&folded, line, error));
	TRY(more);
	return send_sums(&folded, error);
}
