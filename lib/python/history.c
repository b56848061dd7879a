#include "lib/python/history.h"

enum {
	CALLS_MAX = 8192, /* at this many, all are forgotten */
	OLDER_MAX = 16,	  /* calls with one frame and code that are looked at */
	/* All of these are numbers of readings. */
	SHORT_STAY = 2,
	SHORT_ABSENCE = 4,
	FLICKER_MEMORY = 1024,
	TWIN_MEMORY = 32,
	MATCHES_MIN = 2,
};

static uint64_t key_of(uint64_t frame, uint64_t code)
{
	return hash_pair(frame, code);
}

void history_begin(struct history *history, uint64_t time)
{
	if (history->calls.count >= CALLS_MAX || history->readings >= INT32_MAX) {
		history->calls.count = history->readings = 0;
		hash_index_clear(&history->index);
		id_map_clear(&history->by_frame);
		id_map_clear(&history->by_neighbour);
	}
	history->path.count = 0;
	history->readings++;
	history->previous_time = history->time;
	history->time = time;
}

static int find_or_add(struct history *history, struct call call, uint32_t *id)
{
	uint64_t hash = hash_pair(call.frame + call.caller, call.code + call.call_site);
	hash_index_for_each(probe, &history->index, hash) {
		const struct call *known = history_call(history, probe.id);
		*id = probe.id;
		if (known->caller == call.caller && known->frame == call.frame &&
		    known->code == call.code && known->anchor == call.anchor &&
		    known->call_site == call.call_site)
			return 0;
	}
	TRY(vector_append(&history->calls, call));
	*id = (uint32_t)history->calls.count;
	return hash_index_add(&history->index, hash, *id);
}

/* Calls that differ only in the line that they were made from are not worth telling apart. */
static bool has_other_callers(const struct history *history, const struct call *a,
			      const struct call *b)
{
	while (a != b && a->code == b->code && a->caller && b->caller) {
		a = history_call(history, a->caller);
		b = history_call(history, b->caller);
	}
	return a->code != b->code || !a->caller != !b->caller;
}

/* Puts the call at the head of the list of those with its frame and its code. */
static int make_latest(struct history *history, uint32_t id)
{
	struct call *call = history_call(history, id);
	uint32_t *latest = id_map_find(&history->by_frame, key_of(call->frame, call->code));
	if (!latest)
		return id_map_set(&history->by_frame, key_of(call->frame, call->code), id);
	uint32_t *link = latest;
	for (int steps = 0; *link && *link != id && steps < OLDER_MAX; steps++)
		link = &history_call(history, *link)->older;
	*link = *link == id ? call->older : 0;
	call->older = *latest;
	*latest = id;
	return 0;
}

static int begin_stay(struct history *history, uint32_t id)
{
	struct call *call = history_call(history, id);
	uint32_t now = history->readings;
	if (call->last_seen && (now - call->last_seen - 1 <= SHORT_ABSENCE ||
				call->last_seen - call->first_seen < SHORT_STAY))
		call->flickers_until = now + FLICKER_MEMORY;
	call->first_seen = now;
	call->first_seen_at = history->time;
	call->matches = 0;

	uint32_t other = history_find(history, (struct call_query){call->frame, call->code,
								   call->anchor, call->anchor + 1});
	if (other && other != id) {
		const struct call *twin = history_call(history, other);
		if (now - twin->last_seen <= TWIN_MEMORY && has_other_callers(history, call, twin))
			call->has_twin_until = now + TWIN_MEMORY;
	}
	TRY(make_latest(history, id));
	if (!call->caller)
		return 0;
	const struct call *caller = history_call(history, call->caller);
	TRY(id_map_set(&history->by_neighbour, key_of(caller->frame, call->code), id));
	return id_map_set(&history->by_neighbour, key_of(call->frame, caller->code), call->caller);
}

int history_extend(struct history *history, const struct read_frame *frames, uint32_t count)
{
	for (uint32_t depth = (uint32_t)history->path.count; depth < count; depth++) {
		uint32_t id;
		TRY(find_or_add(history,
				(struct call){
					.frame = frames[depth].address,
					.code = frames[depth].code,
					.anchor = frames[depth].anchor,
					.call_site = depth ? frames[depth - 1].instruction : 0,
					.caller = depth ? history->path.items[depth - 1] : 0,
					.depth = depth,
				},
				&id));
		struct call *call = history_call(history, id);
		if (!call->last_seen || call->last_seen + 1 != history->readings)
			TRY(begin_stay(history, id));
		call->last_seen = history->readings;
		call->last_seen_at = history->time;
		TRY(vector_append(&history->path, id));
	}
	return 0;
}

static uint32_t find_in(const struct history *history, const struct id_map *map,
			struct call_query query)
{
	const uint32_t *latest = id_map_find(map, key_of(query.frame, query.code));
	uint32_t id = latest ? *latest : 0;
	for (int steps = 0; id && steps < OLDER_MAX; steps++) {
		const struct call *call = history_call(history, id);
		if (call->code == query.code && call->anchor >= query.anchors_start &&
		    call->anchor < query.anchors_end)
			return id;
		id = map == &history->by_frame ? call->older : 0;
	}
	return 0;
}

uint32_t history_find(const struct history *history, struct call_query query)
{
	return find_in(history, &history->by_frame, query);
}

uint32_t history_find_neighbour(const struct history *history, struct call_query query)
{
	return find_in(history, &history->by_neighbour, query);
}

bool history_has_twin(const struct history *history, uint32_t id)
{
	return history_call(history, id)->has_twin_until >= history->readings;
}

void history_count_match(struct history *history, uint32_t id)
{
	if (history->matched == history->readings)
		return;
	history->matched = history->readings;
	for (; id; id = history_call(history, id)->caller)
		history_call(history, id)->matches++;
}

void history_note_absence(struct history *history, uint32_t depth)
{
	if (depth < history->path.count)
		history_call(history, history->path.items[depth])->flickers_until =
			history->readings + FLICKER_MEMORY;
}

/*
 * A thread that works in short bursts is asleep again at every reading. The frames of that sleep
 * are then in all of them, and in no sample, which is why a steady call must have had matches.
 */
static bool is_steady(const struct history *history, const struct call *call)
{
	return history->readings - call->first_seen >= SHORT_STAY && call->matches >= MATCHES_MIN &&
	       call->flickers_until < history->readings &&
	       history->previous_time - call->first_seen_at >=
		       history->time - history->previous_time;
}

uint32_t history_steady_depth(const struct history *history)
{
	uint32_t depth = 0;
	while (depth < history->path.count &&
	       is_steady(history, history_call(history, history->path.items[depth])))
		depth++;
	return depth;
}

bool history_agrees(const struct history *history, uint32_t id, uint32_t depth)
{
	if (!depth)
		return true;
	while (history_call(history, id)->depth >= depth)
		id = history_call(history, id)->caller;
	return history->path.items[history_call(history, id)->depth] == id;
}

void history_deinit(struct history *history)
{
	vector_deinit(&history->calls);
	hash_index_deinit(&history->index);
	id_map_deinit(&history->by_frame);
	id_map_deinit(&history->by_neighbour);
	vector_deinit(&history->path);
}
