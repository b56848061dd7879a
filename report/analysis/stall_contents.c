#include "report/analysis/stall_contents.h"

#include "profile/timeline.h"

/* The samples or the waits of one stall that have one state and one path. */
struct part {
	uint32_t stall;
	enum task_state state;
	uint32_t path;
	uint32_t stack;
	uint64_t ns;
};

struct placed_stall {
	uint32_t thread;
	uint32_t index;
	uint64_t start;
	uint64_t end;
};

struct reader {
	struct stall_contents *contents;
	struct replay_position at;
	VECTOR(struct placed_stall) stalls; /* by thread and time */
	struct call_paths paths;
	VECTOR(struct part) parts;
	struct hash_index index;
};

static void reader_deinit(struct reader *reader)
{
	vector_deinit(&reader->stalls);
	call_paths_deinit(&reader->paths);
	vector_deinit(&reader->parts);
	hash_index_deinit(&reader->index);
}

static int compare_stalls(const void *first, const void *second)
{
	const struct placed_stall *a = first, *b = second;
	return a->thread != b->thread ? COMPARE(a->thread, b->thread) : COMPARE(a->end, b->end);
}

/* The thread's first stall that ends after `time`, or whatever follows its stalls. */
static size_t first_after(const struct reader *reader, uint32_t thread, uint64_t time)
{
	const struct placed_stall key = {.thread = thread, .end = time};
	size_t low = 0, high = reader->stalls.count;
	while (low < high) {
		size_t middle = (low + high) / 2;
		bool is_before = compare_stalls(&reader->stalls.items[middle], &key) <= 0;
		low = is_before ? middle + 1 : low;
		high = is_before ? high : middle;
	}
	return low;
}

static bool begins_before(const struct reader *reader, size_t place, uint32_t thread, uint64_t time)
{
	return place < reader->stalls.count && reader->stalls.items[place].thread == thread &&
	       reader->stalls.items[place].start < time;
}

static int add_part(struct reader *reader, struct part part)
{
	TRY(call_paths_find(&reader->paths, part.stack, &part.path));
	uint64_t hash = hash_pair(id_map_key(part.stall, part.path), part.state);
	hash_index_for_each(probe, &reader->index, hash) {
		struct part *known = &reader->parts.items[probe.id];
		if (known->stall == part.stall && known->state == part.state &&
		    known->path == part.path) {
			known->ns += part.ns;
			return 0;
		}
	}
	TRY(vector_append(&reader->parts, part));
	return hash_index_add(&reader->index, hash, (uint32_t)reader->parts.count - 1);
}

static int take_sample(void *context, const struct replay_sample *sample)
{
	struct reader *reader = context;
	size_t place = first_after(reader, sample->thread, sample->time);
	if (!begins_before(reader, place, sample->thread, sample->time))
		return 0;
	uint64_t ns = stretch_sample_time(reader->paths.profile, &reader->at, sample);
	return ns ? add_part(reader, (struct part){reader->stalls.items[place].index, TASK_RUNNING,
						   .stack = sample->stack, .ns = ns})
		  : 0;
}

static int take_interval(void *context, const struct sched_interval *interval)
{
	struct reader *reader = context;
	for (size_t place = first_after(reader, interval->thread, interval->start);
	     begins_before(reader, place, interval->thread, interval->end); place++) {
		const struct placed_stall *stall = &reader->stalls.items[place];
		uint64_t ns = MIN(interval->end, stall->end) - MAX(interval->start, stall->start);
		reader->contents[stall->index].time[interval->state] += ns;
		if (sched_is_wait(interval->state))
			TRY(add_part(reader, (struct part){stall->index, interval->state,
							   .stack = interval->stack, .ns = ns}));
	}
	return 0;
}

static int compare_parts(const void *first, const void *second)
{
	const struct part *a = first, *b = second;
	if (a->stall != b->stall)
		return COMPARE(a->stall, b->stall);
	return a->ns != b->ns ? COMPARE(b->ns, a->ns) : COMPARE(a->path, b->path);
}

/* The parts are one stall's, heaviest first. Gives NULL if none in that state has a stack. */
static const struct part *heaviest_in(enum task_state state, const struct part *first,
				      const struct part *end)
{
	for (; first < end; first++)
		if (first->state == state && first->stack)
			return first;
	return NULL;
}

static int pick_stack(const struct reader *reader, const struct part *first, const struct part *end)
{
	struct stall_contents *contents = &reader->contents[first->stall];
	/* Samples show where a thread was preempted too, and an ordinary user has only those. */
	enum task_state state = contents->state;
	const struct part *heaviest = heaviest_in(state, first, end);
	if (state == TASK_RUNNABLE &&
	    (!heaviest || contents->time[TASK_RUNNING] > contents->time[state] / 10))
		heaviest = heaviest_in(TASK_RUNNING, first, end) ?: heaviest;
	if (!heaviest)
		return 0;
	state = heaviest->state;
	const struct call_path *paths = reader->paths.all.items;
	uint32_t depth = paths[heaviest->path].length;
	AUTO_FREE uint64_t *by_shared_length = calloc(depth + 1, sizeof(*by_shared_length));
	if (!by_shared_length)
		return -ENOMEM;
	uint64_t total = 0;
	for (const struct part *part = heaviest; part < end; part++)
		if (part->state == state && part->stack) {
			uint32_t common =
				call_paths_common(&reader->paths, heaviest->path, part->path);
			by_shared_length[paths[common].length] += part->ns;
			total += part->ns;
		}
	for (uint64_t inside = by_shared_length[depth]; depth && inside < total - total / 2;)
		inside += by_shared_length[--depth];
	contents->stack = heaviest->stack;
	contents->stack_ns = MIN(heaviest->ns, contents->time[state]);
	contents->common_depth = depth;
	return 0;
}

int stall_contents_find(const struct stalls *stalls, struct stall_contents *contents,
			struct error *error)
{
	const struct profile *profile = stalls->matcher->profile;
	CLEANUP(reader_deinit) struct reader reader = {contents, .paths.profile = profile};
	vector_for_each(stall, &stalls->longest)
		TRY(vector_append(&reader.stalls,
				  (struct placed_stall){stall->thread,
							(uint32_t)reader.stalls.count, stall->start,
							stall->end}));
	if (!reader.stalls.count)
		return 0;
	vector_sort(&reader.stalls, compare_stalls);
	const struct timeline_consumer consumer = {&reader, take_sample, take_interval,
						   .position = &reader.at};
	TRY(timeline_replay(profile, &consumer, error));
	for (size_t i = 0; i < stalls->longest.count; i++)
		for (enum task_state state = 0; state < TASK_STATE_COUNT; state++)
			if (contents[i].time[state] > contents[i].time[contents[i].state])
				contents[i].state = state;
	vector_sort(&reader.parts, compare_parts);
	for (size_t first = 0, end = 0; first < reader.parts.count; first = end) {
		const struct part *parts = reader.parts.items;
		while (end < reader.parts.count && parts[end].stall == parts[first].stall)
			end++;
		TRY(pick_stack(&reader, &parts[first], &parts[end]));
	}
	return 0;
}
