#include "lib/python/polls.h"

enum {
	SITES_MAX = 4096,
	SETTLED_VOTES = 16,
};

static bool is_hit(uint64_t word, enum pointer_kind kind, uint64_t pointer)
{
	return kind == POINTER_INSTRUCTION ? instruction_is_near(word, pointer) : word == pointer;
}

/*
 * The right word agrees with every reading that is right. A stale copy agrees only for as long as
 * the program does the same thing, so one miss must outweigh many hits. Without `is_strict`, the
 * right word may miss too. A tie goes to the lower index, and so to a register.
 */
static void vote(struct poll *poll, const uint64_t *words, uint32_t count, enum pointer_kind kind,
		 uint64_t pointer, bool is_strict)
{
	bool hits[PYTHON_WORDS] = {0}, has_hit = false;
	for (uint32_t i = 0; i < count; i++) {
		hits[i] = is_hit(words[i], kind, pointer);
		has_hit |= hits[i];
	}
	if (!has_hit)
		return;
	poll->winner = 0;
	for (uint32_t i = 0; i < PYTHON_WORDS; i++) {
		uint8_t *votes = &poll->votes[i];
		if (hits[i])
			*votes += *votes < UINT8_MAX;
		else
			*votes = is_strict ? *votes / 2 : *votes - (*votes + 31) / 32;
		if (*votes > poll->votes[poll->winner])
			poll->winner = (uint8_t)i;
	}
	if (hits[poll->winner])
		poll->is_exact = words[poll->winner] == pointer;
}

static void vote_all(struct site_polls *polls, const struct python_activation *activation,
		     const struct ballot *ballot, bool is_strict)
{
	for (enum pointer_kind kind = 0; kind < POINTER_KIND_COUNT; kind++) {
		/* Between calls, what the C frame has of the instruction is from the latest call.
		 */
		bool in_registers = activation->is_running && kind == POINTER_INSTRUCTION;
		if (ballot->pointers[kind])
			vote(&polls->of[kind], activation->words,
			     in_registers ? PYTHON_REGISTERS : activation->word_count, kind,
			     ballot->pointers[kind], is_strict);
	}
}

/* Whether the ballot would only add to the lead of winners that are long settled. */
static bool is_settled(const struct site_polls *polls, const struct python_activation *activation,
		       const struct ballot *ballot)
{
	for (enum pointer_kind kind = 0; kind < POINTER_KIND_COUNT; kind++) {
		const struct poll *poll = &polls->of[kind];
		if (ballot->pointers[kind] &&
		    (poll->votes[poll->winner] < SETTLED_VOTES ||
		     poll->winner >= activation->word_count ||
		     !is_hit(activation->words[poll->winner], kind, ballot->pointers[kind])))
			return false;
	}
	return true;
}

int polls_vote(struct polls *polls, const struct python_activation *activation,
	       const struct ballot *ballot)
{
	const uint32_t *known =
		activation->is_running ? NULL : id_map_find(&polls->by_site, activation->site);
	if (known && is_settled(&polls->sites.items[*known], activation, ballot))
		return 0;
	vote_all(activation->is_running ? &polls->running : &polls->calling, activation, ballot,
		 false);
	if (activation->is_running)
		return 0;
	if (!id_map_find(&polls->by_site, activation->site) && polls->sites.count < SITES_MAX) {
		TRY(vector_resize(&polls->sites, polls->sites.count + 1));
		TRY(id_map_set(&polls->by_site, activation->site,
			       (uint32_t)polls->sites.count - 1));
	}
	const uint32_t *index = id_map_find(&polls->by_site, activation->site);
	if (index)
		vote_all(&polls->sites.items[*index], activation, ballot, ballot->is_sure);
	return 0;
}

struct poll_result polls_read(const struct polls *polls, const struct python_activation *activation,
			      enum pointer_kind kind)
{
	const uint32_t *index = id_map_find(&polls->by_site, activation->site);
	const struct poll *choices[] = {
		activation->is_running ? &polls->running.of[kind]
		: index		       ? &polls->sites.items[*index].of[kind]
				       : NULL,
		&polls->calling.of[kind],
		&polls->running.of[kind],
	};
	for (size_t i = 0; i < ARRAY_LENGTH(choices); i++) {
		const struct poll *poll = choices[i];
		if (!poll || !poll->votes[poll->winner] || poll->winner >= activation->word_count)
			continue;
		enum pointer_place place = poll->is_exact ? POINTS_AT : POINTS_PAST;
		return (struct poll_result){activation->words[poll->winner],
					    i || activation->is_running ? POINTS_UNKNOWN : place,
					    i && poll->winner >= PYTHON_REGISTERS};
	}
	return (struct poll_result){0};
}

void polls_deinit(struct polls *polls)
{
	vector_deinit(&polls->sites);
	id_map_deinit(&polls->by_site);
}
