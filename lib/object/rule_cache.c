/* Answers questions about frames from the CFI sections, and keeps the answer for each address. */
#include "base/hash.h"
#include "lib/object/cfi_reduce.h"
#include "lib/object/frame_table.h"
#include "lib/object/known_code.h"
#include "lib/object/object_private.h"

enum {
	SLOTS_MIN = 256,
	SLOTS_MAX = 1 << 19, /* 8 MiB; a table that fills starts again */
	ROW_SLOTS = 64,
	NOTE_BITS = 24,
};

/* The rule is in the slot, unlike an id_map's value, so that a hit touches one cache line. */
struct rule_slot {
	uint64_t key : 64 - NOTE_BITS; /* see key_of(); 0 marks a free slot */
	uint64_t note : NOTE_BITS;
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
	uint64_t base; /* the object's lowest address */
	const struct abi *abi;
	bool loaded[FRAME_SECTION_COUNT];
	bool starved; /* some CFI could not be read for lack of memory */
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
	cache->slots = calloc(SLOTS_MIN, sizeof(*cache->slots));
	if (!cache->slots)
		return NULL;
	cache->mask = SLOTS_MIN - 1;
	cache->base = object->segments.count ? object->segments.items[0].address : 0;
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
	if (!cache->loaded[section]) {
		int before = errno; /* learn_rule() looks at it */
		errno = 0;
		frame_table_load(&cache->tables[section], object, section);
		cache->starved |= errno == ENOMEM;
		errno = before;
	}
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

/*
 * A landing pad changes no register, so the rule after it holds at it too. glibc's arm64 resolver
 * describes what the PLT has pushed only from there on.
 */
static bool is_landing_pad(struct object *object, uint64_t address)
{
	const uint32_t nop = 0xd503201f, bti_c = 0xd503245f;
	uint32_t code;
	struct object_extent function;
	return object->machine == EM_AARCH64 && address % sizeof(code) == 0 &&
	       object_read_code(object, address, &code, sizeof(code)) == sizeof(code) &&
	       (code == nop || code == bti_c) && object_function(object, address, &function) &&
	       function.start == address && function.end - address > sizeof(code);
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
	if (is_landing_pad(object, address))
		address += sizeof(uint32_t);
	for (int section = 0; section < FRAME_SECTION_COUNT; section++) {
		struct cfi_rule rule;
		if (!frame_table_rule(table_of(object, section), address, abi, &rule))
			continue;
		if (!object->is_go || section == FRAME_SECTION_EH ||
		    (go_rule_is_reliable(rule, abi) &&
		     known_code_rule(object, address).kind == CFI_NONE))
			return rule;
	}
	AUTO_FREE Dwarf_Frame *trampoline = signal_frame_after(object, address);
	return trampoline ? cfi_reduce_to_rule(trampoline, abi) : known_code_rule(object, address);
}

/* 0, which finds a free slot, for an address that is too far from the base to be cached. */
static inline uint64_t key_of(const struct rule_cache *cache, uint64_t address)
{
	uint64_t key = address - cache->base + 1;
	return key >> (64 - NOTE_BITS) ? 0 : key;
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

static __attribute__((noinline)) struct cfi_rule learn_rule(struct object *object, uint64_t address)
{
	struct rule_cache *cache = cache_of(object);
	if (address == UINT64_MAX)
		return (struct cfi_rule){.kind = CFI_NONE};
	/* CFI_NONE would invite a guess. With this, the stack ends unless a row can be had later.
	 */
	const struct cfi_rule unread = {.kind = CFI_GENERAL};
	if (!cache)
		return unread;
	errno = 0;
	struct cfi_rule rule = compute_rule(object, address);
	if (rule.kind == CFI_NONE && (cache->starved || errno == ENOMEM))
		return unread;
	uint64_t key = key_of(cache, address);
	if (!key)
		return rule;
	make_room(cache);
	*slot_for(cache, key) = (struct rule_slot){.key = key, .rule = rule};
	cache->count++;
	return rule;
}

static inline struct rule_slot *find_slot(const struct object *object, uint64_t address)
{
	const struct rule_cache *cache = object->rules;
	struct rule_slot *slot = likely(cache) ? slot_for(cache, key_of(cache, address)) : NULL;
	return likely(slot && slot->key) ? slot : NULL;
}

struct cfi_rule object_rule_and_note(struct object *object, uint64_t address, uint32_t *note)
{
	const struct rule_slot *slot = find_slot(object, address);
	*note = likely(slot) ? slot->note : 0;
	return likely(slot) ? slot->rule : learn_rule(object, address);
}

struct cfi_rule object_rule(struct object *object, uint64_t address)
{
	uint32_t note;
	return object_rule_and_note(object, address, &note);
}

void object_set_note(struct object *object, uint64_t address, uint32_t note)
{
	struct rule_slot *slot = find_slot(object, address);
	if (slot)
		slot->note = note >> NOTE_BITS ? 0 : note;
}

void object_clear_notes(struct object *object)
{
	for (size_t i = 0; object->rules && i <= object->rules->mask; i++)
		object->rules->slots[i].note = 0;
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
