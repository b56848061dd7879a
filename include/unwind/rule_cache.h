/*
 * Remembers how to unwind each address of one object, including that nothing is known about it.
 * Finding a rule in the CFI is slow, and samples come back to the same addresses again and again.
 *
 * Beside each rule the owner may keep a number of its own, the tag, which then costs no second
 * lookup. Capture keeps the id of the address's frame there. The cache may forget any entry.
 */
#pragma once

#include "unwind/unwind.h"

/* Borrows `object`, which only rule_cache_destroy() may outlive. NULL if memory runs out. */
struct rule_cache *rule_cache_create(struct object *object);
void rule_cache_destroy(struct rule_cache *cache); /* accepts NULL */
DEFINE_DESTROY_GUARD(rule_cache)

/*
 * Fills `site` for a link-time address. The tag is 0 if none is kept. If the CFI could not be read
 * for lack of memory, the rule is CFI_GENERAL: the stack then ends there, whereas CFI_NONE would
 * make the unwinder guess.
 */
void rule_cache_find(struct rule_cache *cache, uint64_t address, struct unwind_site *site);

/* The row for `address`, which is valid until the next call, or NULL. `cache` may be NULL. */
const struct cfi_row *rule_cache_row(struct rule_cache *cache, uint64_t address);

/* Does nothing unless the address is in the cache. A tag of more than 24 bits is not kept. */
void rule_cache_set_tag(struct rule_cache *cache, uint64_t address, uint32_t tag);
void rule_cache_clear_tags(struct rule_cache *cache);
