#include "object/kallsyms.h"

#include "base/hash.h"
#include "base/text_line.h"
#include "lib/object/alias.h"

/*
 * Whether a symbol marks the edge of a section, and so would hide the function that starts there.
 */
static bool is_mark(struct cursor name)
{
	return name.at[0] == '$' || name.at[0] == '.' ||
	       (name.at[0] == '_' &&
		(text_line_ends_with(name, "text_start") || text_line_ends_with(name, "text_end") ||
		 text_line_is(name, "_text") || text_line_is(name, "_stext")));
}

/*
 * The padding before a function has a symbol of its own, which is given the function's name. An
 * interrupt at the function's first instruction leaves an address that is looked up less one, as if
 * it were a return address, and so falls into that padding.
 */
static struct cursor without_padding_prefix(struct cursor name)
{
	if (text_line_starts_with(name, "__pfx_") || text_line_starts_with(name, "__cfi_"))
		cursor_bytes(&name, strlen("__pfx_"));
	return name;
}

/* "ffffffff81000000 T name", with "\t[module]" after it for what is not in the image. */
static int add_line(struct kallsyms *table, struct cursor line)
{
	uint64_t address = text_line_hex(&line);
	const char *type = cursor_bytes(&line, 3);
	if (line.failed || !line.left || !strchr("tTwW", type[1]))
		return 0;
	const uint8_t *tab = memchr(line.at, '\t', line.left);
	size_t length = tab ? (size_t)(tab - line.at) : line.left;
	struct cursor name = without_padding_prefix(cursor_over(line.at, length));
	table->hidden = !address;
	if (!tab && text_line_is(name, "_stext"))
		table->text_start = address;
	if (!address || !name.left || is_mark(name) || table->names.size > UINT32_MAX)
		return 0;

	struct kallsyms_entry entry = {
		.address = address,
		.name = (uint32_t)table->names.size,
		.owner = tab ? (uint16_t)hash_bytes(tab, line.left - length) | 1 : 0,
		.local = type[1] == 't',
	};
	buffer_add(&table->names, name.at, name.left);
	buffer_add_u8(&table->names, 0);
	TRY(buffer_status(&table->names));
	return vector_append(&table->entries, entry);
}

int kallsyms_add(struct kallsyms *table, const char *text, size_t size, size_t *taken)
{
	struct cursor rest = cursor_over(text, size);
	for (struct cursor line; text_line_next(&rest, &line);)
		TRY(add_line(table, line));
	*taken = size - rest.left;
	return 0;
}

static int compare_entries(const void *left, const void *right)
{
	const struct kallsyms_entry *a = left;
	const struct kallsyms_entry *b = right;
	return COMPARE(a->address, b->address);
}

void kallsyms_finish(struct kallsyms *table)
{
	/* The kernel's own symbols are in order already, and often no module adds any. */
	for (size_t i = 1; i < table->entries.count; i++) {
		if (table->entries.items[i - 1].address > table->entries.items[i].address) {
			vector_sort(&table->entries, compare_entries);
			return;
		}
	}
}

static struct alias alias_of(const struct kallsyms *table, const struct kallsyms_entry *entry)
{
	return (struct alias){(const char *)table->names.bytes + entry->name, entry->local};
}

bool kallsyms_find(const struct kallsyms *table, uint64_t address,
		   struct kallsyms_function *function)
{
	const struct kallsyms_entry *entries = table->entries.items;
	size_t next = 0;
	for (size_t span = table->entries.count; span;) {
		size_t half = span / 2;
		bool after = entries[next + half].address <= address;
		next += after ? half + 1 : 0;
		span = after ? span - half - 1 : half;
	}
	if (!next)
		return false;
	const struct kallsyms_entry *best = &entries[next - 1];
	for (size_t i = next - 1; i > 0 && entries[i - 1].address == best->address; i--)
		if (alias_is_better(alias_of(table, &entries[i - 1]), alias_of(table, best)))
			best = &entries[i - 1];
	*function = (struct kallsyms_function){
		.name = alias_of(table, best).name,
		.start = best->address,
	};
	if (next < table->entries.count && entries[next].owner == best->owner)
		function->size = entries[next].address - best->address;
	return true;
}

static bool takes_no_arguments(struct cursor call)
{
	static const char *const calls[] = {
		"fork",	       "getegid",    "geteuid", "getgid",	   "getpgrp",
		"getpid",      "getppid",    "gettid",	"getuid",	   "inotify_init",
		"munlockall",  "ni_syscall", "pause",	"restart_syscall", "rt_sigreturn",
		"sched_yield", "setsid",     "sync",	"uprobe",	   "uretprobe",
		"vfork",       "vhangup",
	};
	for (size_t i = 0; i < ARRAY_LENGTH(calls); i++)
		if (text_line_is(call, calls[i]))
			return true;
	return false;
}

/*
 * On x86, a system call with no arguments has one body for all of its entry points. This gives it
 * the name that kallsyms_find() would choose, which may be a byte longer. Returns false if the
 * right name cannot be told.
 */
static bool settle_system_call(char *name)
{
	static const char chosen[] = "__x64_sys_";
	struct cursor whole = cursor_over(name, strlen(name));
	bool is_32_bit = text_line_starts_with(whole, "__ia32_sys_");
	if (!is_32_bit && !text_line_starts_with(whole, "__do_sys_"))
		return true;
	const char *call = strstr(name, "sys_") + strlen("sys_");
	if (!takes_no_arguments(cursor_over(call, strlen(call))))
		return !is_32_bit;
	memmove(name + strlen(chosen), call, strlen(call) + 1);
	memcpy(name, chosen, sizeof(chosen) - 1);
	return true;
}

bool kallsyms_parse_place(char *text, uint64_t address, struct kallsyms_function *function)
{
	text += strlen(text) - without_padding_prefix(cursor_over(text, strlen(text))).left;
	/* Boot code calls some functions by a second name, which has this in front. */
	static const char boot_prefix[] = "__pi_";
	if (!strncmp(text, boot_prefix, strlen(boot_prefix)))
		text += strlen(boot_prefix);
	struct cursor rest = cursor_over(text, strlen(text));
	struct cursor name = cursor_slice(&rest, strcspn(text, "+"));
	cursor_u8(&rest);
	uint64_t within = text_line_hex(&rest);
	bool has_size = cursor_u8(&rest) == '/';
	uint64_t size = text_line_hex(&rest);
	if (rest.failed || !has_size || within >= size || within > address || !name.left ||
	    is_mark(name))
		return false;
	text[name.left] = 0;
	*function = (struct kallsyms_function){text, address - within, size};
	return settle_system_call(text);
}

void kallsyms_deinit(struct kallsyms *table)
{
	vector_deinit(&table->entries);
	buffer_deinit(&table->names);
	*table = (struct kallsyms){0};
}
