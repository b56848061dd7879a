/* Answers questions about frames from the CFI sections, asking libdw once for each address. */
#include "base/hash.h"
#include "lib/object/cfi_reduce.h"
#include "lib/object/frame_table.h"
#include "lib/object/known_code.h"
#include "lib/object/object_private.h"

enum {
	SLOTS_LEAST = 256,
	SLOTS_MOST = 1 << 19, /* 8 MiB; a table that fills starts again */
	ROW_SLOTS = 64,
};

/* The rule is in the slot, unlike an id_map's value, so that a hit touches one cache line. */
struct rule_slot {
	uint64_t key; /* the address plus one; 0 marks a free slot */
	struct cfi_rule rule;
};

struct row_slot {
	uint64_t address;
	bool found;
	struct cfi_row row;
};

struct rule_cache {
	struct rule_slot *slots;
	size_t mask;
	size_t count;
	const struct abi *abi;
	bool loaded[FRAME_SECTION_COUNT];
	struct frame_table tables[FRAME_SECTION_COUNT];
	struct row_slot *rows[ROW_SLOTS];
};

static struct rule_cache *cache_of(struct object *object)
{
	if (object->rules)
		return object->rules;
	AUTO_FREE struct rule_cache *cache = calloc(1, sizeof(*cache));
	if (!cache)
		return NULL;
	cache->slots = calloc(SLOTS_LEAST, sizeof(*cache->slots));
	if (!cache->slots)
		return NULL;
	cache->mask = SLOTS_LEAST - 1;
	cache->abi = abi_of_machine(object->machine);
	object->rules = TAKE(cache);
	return object->rules;
}

void rule_cache_destroy(struct rule_cache *cache)
{
	if (!cache)
		return;
	for (int section = 0; section < FRAME_SECTION_COUNT; section++)
		frame_table_deinit(&cache->tables[section]);
	for (size_t i = 0; i < ROW_SLOTS; i++)
		free(cache->rows[i]);
	free(cache->slots);
	free(cache);
}

static struct frame_table *table_of(struct object *object, enum frame_section section)
{
	struct rule_cache *cache = object->rules;
	if (!cache->loaded[section])
		frame_table_load(&cache->tables[section], object, section);
	cache->loaded[section] = true;
	return &cache->tables[section];
}

bool object_function(struct object *object, uint64_t address, struct object_extent *function)
{
	return cache_of(object) &&
	       (frame_table_function(table_of(object, FRAME_SECTION_EH), address, function) ||
		frame_table_function(table_of(object, FRAME_SECTION_DEBUG), address, function));
}

/*
 * Go's CFI does not say where the frame pointer is saved, and does not follow a change of stacks.
 * Its frame pointers do both, so the CFI is kept only for where there is no frame.
 */
static bool go_rule_is_reliable(struct cfi_rule rule, const struct abi *abi)
{
	int pushed_by_call = abi->link == ABI_NO_REGISTER ? abi->word_size : 0;
	return rule.kind == CFI_OUTERMOST ||
	       (rule.kind == CFI_FROM_SP && rule.cfa_offset == pushed_by_call);
}

/*
 * A handler's return address is looked up less one like any other, and the CFI of some trampolines
 * does not cover that byte. The caller frees the frame.
 */
static Dwarf_Frame *signal_frame_after(struct object *object, uint64_t address)
{
	AUTO_FREE Dwarf_Frame *frame =
		frame_table_frame(table_of(object, FRAME_SECTION_EH), address + 1);
	bool is_signal_frame = false;
	if (frame)
		dwarf_frame_info(frame, NULL, NULL, &is_signal_frame);
	return is_signal_frame ? TAKE(frame) : NULL;
}

static struct cfi_rule compute_rule(struct object *object, uint64_t address)
{
	const struct abi *abi = object->rules->abi;
	if (!abi)
		return (struct cfi_rule){.kind = CFI_NONE};
	/* The CFI of some _start functions says that there is no caller only after an instruction.
	 */
	if (object->is_program && address == object->entry)
		return (struct cfi_rule){.kind = CFI_OUTERMOST};
	for (int section = 0; section < FRAME_SECTION_COUNT; section++) {
		AUTO_FREE Dwarf_Frame *frame =
			frame_table_frame(table_of(object, section), address);
		if (!frame)
			continue;
		struct cfi_rule rule = cfi_reduce_to_rule(frame, abi);
		if (!object->is_go || section == FRAME_SECTION_EH ||
		    (go_rule_is_reliable(rule, abi) &&
		     known_code_rule(object, address).kind == CFI_NONE))
			return rule;
	}
	AUTO_FREE Dwarf_Frame *trampoline = signal_frame_after(object, address);
	return trampoline ? cfi_reduce_to_rule(trampoline, abi) : known_code_rule(object, address);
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
	struct rule_slot *larger = size < SLOTS_MOST ? calloc(2 * size, sizeof(*larger)) : NULL;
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

static __attribute__((noinline)) struct cfi_rule learn_rule(struct object *object, uint64_t address)
{
	struct rule_cache *cache = cache_of(object);
	if (!cache || address == UINT64_MAX)
		return (struct cfi_rule){.kind = CFI_NONE};
	struct cfi_rule rule = compute_rule(object, address);
	make_room(cache);
	*slot_for(cache, address + 1) = (struct rule_slot){address + 1, rule};
	cache->count++;
	return rule;
}

struct cfi_rule object_rule(struct object *object, uint64_t address)
{
	if (likely(object->rules)) {
		const struct rule_slot *slot = slot_for(object->rules, address + 1);
		if (likely(slot->key))
			return slot->rule;
	}
	return learn_rule(object, address);
}

static bool compute_row(struct object *object, uint64_t address, struct cfi_row *row)
{
	/* Some arm64 kernels describe their trampoline, but only by its frame record. */
	if ((object->is_go || object->machine == EM_AARCH64) &&
	    known_code_signal_row(object, address, row))
		return true;
	for (int section = 0; section < FRAME_SECTION_COUNT; section++) {
		AUTO_FREE Dwarf_Frame *frame =
			frame_table_frame(table_of(object, section), address);
		if (frame)
			return cfi_reduce_to_row(frame, object->rules->abi, row);
	}
	AUTO_FREE Dwarf_Frame *trampoline = signal_frame_after(object, address);
	return trampoline ? cfi_reduce_to_row(trampoline, object->rules->abi, row)
			  : known_code_signal_row(object, address, row);
}

const struct cfi_row *object_row(struct object *object, uint64_t address)
{
	struct rule_cache *cache = cache_of(object);
	if (!cache || !cache->abi)
		return NULL;
	struct row_slot **place = &cache->rows[hash_u64(address) % ROW_SLOTS];
	if (!*place || (*place)->address != address) {
		if (!*place)
			*place = malloc(sizeof(**place));
		if (!*place)
			return NULL;
		(*place)->address = address;
		(*place)->found = compute_row(object, address, &(*place)->row);
	}
	return (*place)->found ? &(*place)->row : NULL;
}
