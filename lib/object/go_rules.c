#include "lib/object/go_rules.h"

#include <string.h>

#include "lib/object/go_table.h"

enum {
	FRAME_SIZE_MAX = (1 << 23) - 16, /* what fits in a rule */
	CLOSURES_MAX = 16,		 /* between a closure and its parent */
};

static const struct {
	const char *name;
	enum cfi_kind kind;
} special_functions[] = {
	{"runtime.goexit", CFI_OUTERMOST},
	{"runtime.mstart", CFI_OUTERMOST},
	{"runtime.rt0_go", CFI_OUTERMOST},
	/*
	 * These two enter the scheduler, which may park the goroutine. Before Go 1.21 the frame
	 * pointer still led to that goroutine's stack, long after another thread had resumed it.
	 */
	{"runtime.mcall", CFI_OUTERMOST},
	{"runtime.morestack", CFI_OUTERMOST},
	/* This leaves the scheduler, and its registers belong partly to each stack. */
	{"gogo", CFI_OPAQUE},
	{"runtime.clone", CFI_CLONE},
};

static enum cfi_kind special_kind(const char *name)
{
	for (size_t i = 0; i < ARRAY_LENGTH(special_functions); i++)
		if (!strcmp(name, special_functions[i].name))
			return special_functions[i].kind;
	return CFI_NONE;
}

/* Go's signal handler makes up calls to these, and on arm64 it lowers sp to do so. */
static bool is_injected(const char *name)
{
	return !strcmp(name, "runtime.asyncPreempt") || !strcmp(name, "runtime.sigpanic");
}

bool go_rule_find(struct object *object, uint64_t address, const struct abi *abi,
		  struct cfi_rule *rule)
{
	struct go_table table;
	go_table_init(&table, object);
	struct object_extent function;
	struct go_frame frame;
	CLEANUP(buffer_deinit) struct buffer name = {0};
	if (!go_table_find(&table, object, address, &function, &name) ||
	    !go_table_frame(&table, object, address, &frame))
		return false;
	enum cfi_kind kind = special_kind(buffer_text(&name));
	int pushed_by_call = abi->link == ABI_NO_REGISTER ? abi->word_size : 0;
	if (kind == CFI_CLONE && (frame.size || !pushed_by_call))
		kind = CFI_NONE;
	if (kind == CFI_NONE && frame.moves_sp)
		kind = frame.size ? CFI_OTHER_STACK : CFI_OTHER_STACK_FRAMELESS;
	if (kind == CFI_NONE && !frame.size)
		kind = CFI_FROM_SP;
	*rule = (struct cfi_rule){.kind = kind};
	if (kind == CFI_FROM_SP || kind == CFI_CLONE)
		rule->return_offset = (int16_t)-pushed_by_call;
	bool size_leads_to_caller = !cfi_rule_changes_stacks(*rule) &&
				    (pushed_by_call || !is_injected(buffer_text(&name)));
	if (size_leads_to_caller && frame.size <= FRAME_SIZE_MAX)
		rule->cfa_offset = (int32_t)frame.size + pushed_by_call;
	return true;
}

bool object_go_function(struct object *object, uint64_t address, struct object_extent *function)
{
	struct go_table table;
	go_table_init(&table, object);
	CLEANUP(buffer_deinit) struct buffer name = {0};
	return go_table_find(&table, object, address, function, &name);
}

/* The closures of F are called F.func1 and so on, and the linker puts them just after F. */
bool object_go_closure_parent(struct object *object, uint64_t address, struct object_extent *parent)
{
	struct go_table table;
	go_table_init(&table, object);
	CLEANUP(buffer_deinit) struct buffer closure = {0};
	CLEANUP(buffer_deinit) struct buffer name = {0};
	if (!go_table_find(&table, object, address, parent, &closure))
		return false;
	const char *wanted = buffer_text(&closure), *suffix = strstr(wanted, ".func");
	size_t length = suffix ? (size_t)(suffix - wanted) : 0;
	for (int passed = 0; length && passed < CLOSURES_MAX; passed++) {
		if (!go_table_find(&table, object, parent->start - 1, parent, &name))
			break;
		if (strlen(buffer_text(&name)) == length &&
		    !strncmp(buffer_text(&name), wanted, length))
			return true;
	}
	return false;
}
