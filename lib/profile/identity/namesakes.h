/*
 * The steps that sort out the code of one name. First copies.c groups the copies in each build of a
 * module into functions. Then builds.c pairs the functions of different builds, and details.c finds
 * the words that tell the results apart.
 */
#pragma once

#include "profile/identity.h"

/* What is known about a copy or a function. Each string is "" and each number 0 if unknown. */
struct function_facts {
	const char *raw;
	const char *parameters;
	struct symbol_definition definition;
	uint64_t start;
	bool may_be_static;
};

/* Which sides of a comparison have something. */
struct sides {
	bool base;
	bool later;
};

struct function_copy {
	const char *name; /* interned */
	const struct profile *profile;
	const struct event_module *module;
	struct compared_module compared;
	uint32_t label;
	uint32_t frame; /* one that has this copy, at index `level` of its labels */
	uint32_t level;
	bool in_base;
	struct function_facts facts;
	uint32_t function; /* from copies_group(): an index in its list */
	const struct function_identity *identity;
};

/* A function in one build of one module. */
struct built_function {
	const struct function_copy *copy; /* the first of them */
	struct function_facts facts;
	const char *path;
	uint32_t build;	  /* the `index` of the first function of its build */
	uint32_t index;	  /* in the list as copies_group() left it */
	bool in_base;	  /* it has a copy in the base of a comparison */
	bool in_later;	  /* it has one in any other profile */
	bool name_only;	  /* it stands for all the functions of its name in the module */
	const char *key;  /* scratch for builds.c */
	uint32_t pairing; /* from builds_pair(): equal for the builds of one function */
};

typedef VECTOR(struct built_function) built_function_list;

/* Reorders the copies, and fills an empty list. Gives 0 or -ENOMEM. */
MUST_CHECK int copies_group(struct function_copy *copies, size_t count,
			    built_function_list *functions);

/* Whether a module may have several functions with this raw name. */
bool copies_may_be_static(const char *raw);

/* Looks up the copy's definition, if it has none yet. Gives 0 or -ENOMEM. */
MUST_CHECK int copies_find_definition(const struct function_copy *copy,
				      struct function_facts *facts);

/* Reorders the functions, and gives the number of pairings. Those are numbered from 0. */
uint32_t builds_pair(built_function_list *functions);

/* Adds an identity for each of `count` pairings to `identities`, in order. Gives 0 or -ENOMEM. */
MUST_CHECK int details_make_identities(built_function_list *functions, uint32_t count,
				       identity_list *identities);

static inline bool namesake_is_python(const struct function_copy *copy)
{
	return copy->module->flags & MODULE_PYTHON;
}

/* The name of the program or library that a function is in. All generated code has the same. */
static inline const char *namesake_program(const struct function_copy *copy)
{
	return copy->module->kind == MODULE_JIT && !namesake_is_python(copy) ? "[jit]"
									     : copy->compared.name;
}
