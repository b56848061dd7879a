#include "unwind/rule_cache.h"

#include <dwarf.h>
#include <string.h>

#include "base/id_map.h"
#include "base/vector.h"

enum {
	SLOTS_MIN = 256,
	SLOTS_MAX = 1 << 19, /* 8 MiB; at this size a full table is emptied */
	ROW_SLOTS = 64,
	TAG_BITS = 24,
	ANSWERS_MAX = 1 << 18, /* at this many, all are forgotten */
	QUERY_ADDRESS_BITS = 30,
	SAVES_MAX = 1024,
};

/* The rule is in the slot, unlike an id_map's value, so that a hit touches one cache line. */
struct rule_slot {
	uint64_t key : 64 - TAG_BITS; /* see key_of(); 0 marks a free slot */
	uint64_t tag : TAG_BITS;
	struct cfi_rule rule;
};

struct row_slot {
	uint64_t address;
	bool found;
	struct cfi_row row;
};

struct rule_cache {
	struct object *object;
	uint64_t base; /* the object's lowest address */
	/*
	 * An open-addressed hash table. Most of a lookup's cost is a cache miss, but the usual
	 * remedies do not pay: scanning the stack copy to prefetch its slots is slower than
	 * missing, and huge pages cost more than they save when a hypervisor has to supply them.
	 */
	struct rule_slot *slots;
	size_t mask;
	size_t count;
	struct row_slot *rows[ROW_SLOTS]; /* direct-mapped, and allocated on first use */
	struct id_map answers;
	VECTOR(struct cfi_saves) saves; /* the distinct ones, of which there are few */
};

struct rule_cache *rule_cache_create(struct object *object)
{
	AUTO_FREE struct rule_cache *cache = calloc(1, sizeof(*cache));
	if (!cache)
		return NULL;
	const struct object_segment *segments;
	cache->object = object;
	cache->base = object_segments(object, &segments) ? segments->address : 0;
	cache->slots = calloc(SLOTS_MIN, sizeof(*cache->slots));
	cache->mask = SLOTS_MIN - 1;
	return cache->slots ? TAKE(cache) : NULL;
}

void rule_cache_destroy(struct rule_cache *cache)
{
	if (!cache)
		return;
	for (size_t i = 0; i < ROW_SLOTS; i++)
		free(cache->rows[i]);
	id_map_deinit(&cache->answers);
	vector_deinit(&cache->saves);
	free(cache->slots);
	free(cache);
}

size_t rule_cache_memory(const struct rule_cache *cache)
{
	if (!cache)
		return 0;
	return (cache->mask + 1) * sizeof(*cache->slots) +
	       cache->answers.capacity * 2 * sizeof(uint64_t);
}

/* An address too far from the base to be cached gets the key 0, which finds only a free slot. */
static inline uint64_t key_of(const struct rule_cache *cache, uint64_t address)
{
	uint64_t key = address - cache->base + 1;
	return key >> (64 - TAG_BITS) ? 0 : key;
}

static inline struct rule_slot *slot_for(const struct rule_cache *cache, uint64_t key)
{
	for (size_t at = hash_u64(key);; at++) {
		struct rule_slot *slot = &cache->slots[at & cache->mask];
		if (likely(slot->key == key) || !slot->key)
			return slot;
	}
}

static void make_room(struct rule_cache *cache)
{
	size_t size = cache->mask + 1;
	if (cache->count < size / 2)
		return;
	struct rule_slot *larger = size < SLOTS_MAX ? calloc(2 * size, sizeof(*larger)) : NULL;
	if (!larger) {
		memset(cache->slots, 0, size * sizeof(*cache->slots));
		cache->count = 0;
		return;
	}
	AUTO_FREE struct rule_slot *smaller = cache->slots;
	cache->slots = larger;
	cache->mask = 2 * size - 1;
	for (size_t i = 0; i < size; i++)
		if (smaller[i].key)
			*slot_for(cache, smaller[i].key) = smaller[i];
}

static __attribute__((noinline)) struct cfi_rule learn_rule(struct rule_cache *cache,
							    uint64_t address)
{
	struct cfi_rule rule;
	if (object_find_rule(cache->object, address, &rule) < 0)
		return (struct cfi_rule){.kind = CFI_GENERAL};
	uint64_t key = key_of(cache, address);
	if (key) {
		make_room(cache);
		*slot_for(cache, key) = (struct rule_slot){.key = key, .rule = rule};
		cache->count++;
	}
	return rule;
}

void rule_cache_find(struct rule_cache *cache, uint64_t address, struct unwind_site *site)
{
	const struct rule_slot *slot = slot_for(cache, key_of(cache, address));
	*site = (struct unwind_site){slot->rule, cache->object, cache, address, slot->tag};
	if (unlikely(!slot->key))
		site->rule = learn_rule(cache, address);
}

/* Returns false if an address is too far from the base to be cached. */
static bool key_of_query(const struct rule_cache *cache, struct code_query query, uint64_t *key)
{
	uint64_t address = query.address - cache->base, other = query.other - cache->base;
	*key = ((uint64_t)query.question << QUERY_ADDRESS_BITS | address) << QUERY_ADDRESS_BITS |
	       other;
	return !((address | other) >> QUERY_ADDRESS_BITS);
}

bool rule_cache_recall(const struct rule_cache *cache, struct code_query query, uint32_t *answer)
{
	uint64_t key;
	const uint32_t *known =
		key_of_query(cache, query, &key) ? id_map_find(&cache->answers, key) : NULL;
	*answer = known ? *known : 0;
	return known != NULL;
}

void rule_cache_remember(struct rule_cache *cache, struct code_query query, uint32_t answer)
{
	uint64_t key;
	if (key_of_query(cache, query, &key) &&
	    (cache->answers.count >= ANSWERS_MAX || id_map_set(&cache->answers, key, answer) < 0))
		id_map_clear(&cache->answers);
}

void rule_cache_set_tag(struct rule_cache *cache, uint64_t address, uint32_t tag)
{
	struct rule_slot *slot = slot_for(cache, key_of(cache, address));
	slot->tag = slot->key && !(tag >> TAG_BITS) ? tag : 0;
}

void rule_cache_clear_tags(struct rule_cache *cache)
{
	for (size_t i = 0; i <= cache->mask; i++)
		cache->slots[i].tag = 0;
}

const struct cfi_row *rule_cache_row(struct rule_cache *cache, uint64_t address)
{
	if (!cache)
		return NULL;
	struct row_slot **place = &cache->rows[hash_u64(address) % ROW_SLOTS];
	if (!*place || (*place)->address != address) {
		if (!*place)
			*place = malloc(sizeof(**place));
		if (!*place)
			return NULL;
		(*place)->address = address;
		(*place)->found = object_find_row(cache->object, address, &(*place)->row);
	}
	return (*place)->found ? &(*place)->row : NULL;
}

static struct cfi_saves reduce_to_saves(const struct cfi_row *row)
{
	struct cfi_saves saves = {0};
	for (unsigned number = 0; number < CFI_REGISTERS; number++) {
		struct cfi_value value = row->registers[number];
		const struct cfi_operation *steps = row->operations + value.first;
		if (value.recovery == CFI_SAVED_AT && value.count == 2 &&
		    steps[0].code == DW_OP_call_frame_cfa && steps[1].code == DW_OP_plus_uconst &&
		    (int16_t)steps[1].operand == (int64_t)steps[1].operand) {
			saves.saved |= 1U << number;
			saves.offsets[number] = (int16_t)steps[1].operand;
		} else if (value.recovery != CFI_UNCHANGED) {
			saves.lost |= 1U << number;
		}
	}
	return saves;
}

const struct cfi_saves *rule_cache_saves(struct rule_cache *cache, uint64_t address)
{
	struct code_query query = {QUESTION_SAVES, address, address};
	uint32_t number; /* counted from 1; 0 if there is no row */
	if (!rule_cache_recall(cache, query, &number)) {
		const struct cfi_row *row = rule_cache_row(cache, address);
		struct cfi_saves saves = row ? reduce_to_saves(row) : (struct cfi_saves){0};
		while (number < cache->saves.count &&
		       memcmp(&cache->saves.items[number], &saves, sizeof(saves)) != 0)
			number++;
		if (number == cache->saves.count &&
		    (number == SAVES_MAX || vector_append(&cache->saves, saves) < 0))
			return NULL;
		number = row ? number + 1 : 0;
		rule_cache_remember(cache, query, number);
	}
	return number ? &cache->saves.items[number - 1] : NULL;
}
