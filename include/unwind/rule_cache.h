/*
 * Remembers how to unwind each address of one object, including that nothing is known about it.
 * Finding a rule in the CFI is slow, and samples come back to the same addresses again and again.
 *
 * For code that has no CFI, it also remembers what the unwinder learnt by reading the instructions.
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

/* Roughly the bytes that it takes. `cache` may be NULL. */
size_t rule_cache_memory(const struct rule_cache *cache);

/*
 * Fills `site` for a link-time address. The tag is 0 if none is kept. If the CFI could not be read
 * for lack of memory, the rule is CFI_GENERAL: the stack then ends there, whereas CFI_NONE would
 * make the unwinder guess.
 */
void rule_cache_find(struct rule_cache *cache, uint64_t address, struct unwind_site *site);

/* The row for `address`, which is valid until the next call, or NULL. `cache` may be NULL. */
const struct cfi_row *rule_cache_row(struct rule_cache *cache, uint64_t address);

/* The same in a smaller form, of which far more are remembered. */
const struct cfi_saves *rule_cache_saves(struct rule_cache *cache, uint64_t address);

/* What the unwinder works out by reading code that has no CFI. */
enum code_question {
	QUESTION_RETURN_SLOT,
	QUESTION_NO_RECORD,
	QUESTION_EVIDENCE,	   /* for a return to `address` from the function at `other` */
	QUESTION_FOREIGN_EVIDENCE, /* the same from a function in another object */
	QUESTION_CALLER_BY_CALL,
	QUESTION_CALLER_BY_CLOSURE,
	QUESTION_SAVES, /* for rule_cache_saves() */
};

/* Both addresses are link-time ones. A question about one address has it twice. */
struct code_query {
	enum code_question question;
	uint64_t address;
	uint64_t other;
};

/* Gives the answer that was remembered, if the cache still has it. */
bool rule_cache_recall(const struct rule_cache *cache, struct code_query query, uint32_t *answer);
void rule_cache_remember(struct rule_cache *cache, struct code_query query, uint32_t answer);

/* Does nothing unless the address is in the cache. A tag of more than 24 bits is not kept. */
void rule_cache_set_tag(struct rule_cache *cache, uint64_t address, uint32_t tag);
void rule_cache_clear_tags(struct rule_cache *cache);
