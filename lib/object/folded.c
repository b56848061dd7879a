#include "lib/object/folded.h"

#include <ctype.h>

/* Rust's older mangling ends in "17h", sixteen digits of a hash, and "E". */
#define RUST_HASH_START "17h"
#define RUST_HASH_LENGTH 20

bool folded_code_is_possible(const struct object *object)
{
	if (!object)
		return false;
	if (object_section(object, ".note.gnu.gold-version"))
		return true;
	GElf_Shdr section;
	if (!gelf_getshdr(object_section(object, ".comment"), &section))
		return false;
	char tools[4096];
	size_t size = object_read_at(object, section.sh_offset, tools,
				     MIN(section.sh_size, sizeof(tools)));
	return memmem(tools, size, "LLD ", strlen("LLD ")) ||
	       memmem(tools, size, "mold ", strlen("mold "));
}

static bool starts_with(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

static bool is_mangled(const char *name)
{
	return starts_with(name, "_Z") || starts_with(name, "_R");
}

/*
 * C libraries make their aliases weak, or begin them with an underscore. In C++ every template is
 * weak, and it is `operator new` and `operator delete` that allocators define as aliases. Rust
 * makes the shim through which a vtable calls a closure an alias of that closure.
 */
static bool looks_like_alias(const char *name, bool weak)
{
	if (!is_mangled(name))
		return weak || *name == '_' || !*name;
	return starts_with(name, "_Znw") || starts_with(name, "_Zna") ||
	       starts_with(name, "_Zdl") || starts_with(name, "_Zda") ||
	       starts_with(name, "_RNS") || strstr(name, "vtable.shim");
}

/* The length without what compilers add to a name: ".localalias", ".llvm.1234" or Rust's hash. */
static size_t stem_length(const char *name)
{
	size_t length = strlen(name);
	for (const char *at = name; is_mangled(name) && (at = strstr(at, RUST_HASH_START)); at++)
		if ((size_t)(at - name) + RUST_HASH_LENGTH <= length &&
		    at[RUST_HASH_LENGTH - 1] == 'E' && strspn(at + 3, "0123456789abcdef") == 16)
			return (size_t)(at - name);
	return strcspn(name, ".");
}

/* Whether the mangled names differ only in the form of a constructor (C1, C2) or destructor. */
static bool are_forms_of_one_method(const char *a, const char *b, size_t length)
{
	size_t at = 0;
	while (at < length && a[at] == b[at])
		at++;
	if (at < strlen("_ZN") || at == length || !is_mangled(a))
		return false;
	/* An inherited constructor is CI1 or CI2. */
	char kind = a[at - 1] == 'I' ? a[at - 2] : a[at - 1];
	return (kind == 'C' || kind == 'D') && isdigit((unsigned char)a[at]) &&
	       isdigit((unsigned char)b[at]) && !memcmp(a + at + 1, b + at + 1, length - at - 1);
}

/* Whether `name` is `base` after a library's prefix, as in `je_malloc`. */
static bool is_prefixed_form(const char *name, size_t length, const char *base, size_t base_length)
{
	return length > base_length && !is_mangled(name) && name[length - base_length - 1] == '_' &&
	       !memcmp(name + length - base_length, base, base_length);
}

static bool name_one_function(const char *a, const char *b)
{
	size_t a_length = stem_length(a);
	size_t b_length = stem_length(b);
	if (a_length == b_length)
		return !memcmp(a, b, a_length) || are_forms_of_one_method(a, b, a_length);
	return is_prefixed_form(a, a_length, b, b_length) ||
	       is_prefixed_form(b, b_length, a, a_length);
}

static const char *next_name(const char *name)
{
	return name + strlen(name) + 1;
}

/* Whether any of the names at the address is a C name with a leading underscore. */
static bool has_reserved_name(const struct symbol_table *table, const struct table_symbol *symbol,
			      struct buffer *scratch)
{
	for (size_t i = 0, names = symbol_table_count_names(table, symbol); i < names; i++) {
		const char *name = symbol_table_read_name(table, &symbol[i], scratch);
		if (*name == '_' && !is_mangled(name))
			return true;
	}
	return false;
}

/* Fills `text` with a name for each distinct function at the address, and returns their number. */
static int list_functions(const struct symbol_table *table, const struct table_symbol *symbol,
			  struct buffer *text)
{
	CLEANUP(buffer_deinit) struct buffer scratch = {0};
	/* A linker may have made a weak alias local. The C library's own name gives it away. */
	bool locals_are_weak = has_reserved_name(table, symbol, &scratch);
	TRY(buffer_status(&scratch));
	int count = 0;
	buffer_clear(text);
	for (size_t i = 0, names = symbol_table_count_names(table, symbol); i < names; i++) {
		const char *name = symbol_table_read_name(table, &symbol[i], &scratch);
		TRY(buffer_status(&scratch));
		bool weak = symbol[i].weak || (symbol[i].local && locals_are_weak);
		bool is_new = !symbol[i].unsized && !looks_like_alias(name, weak);
		const char *known = (const char *)text->bytes;
		for (int k = 0; is_new && k < count; k++, known = next_name(known))
			is_new = !name_one_function(name, known);
		if (!is_new)
			continue;
		buffer_add(text, name, strlen(name) + 1);
		TRY(buffer_status(text));
		count++;
	}
	return count;
}

int folded_find_names(const struct symbol_table *table, const struct table_symbol *symbol,
		      const char *shown, struct buffer *text, struct other_names *others)
{
	others->count = 0;
	int count = symbol_table_count_names(table, symbol) > 1
			    ? list_functions(table, symbol, text)
			    : 0;
	if (count < 2)
		return MIN(count, 0);
	const char *name = (const char *)text->bytes;
	for (int i = 0; i < count; i++, name = next_name(name)) {
		if (name_one_function(name, shown))
			continue;
		if (others->count < OTHER_NAMES_MAX)
			others->names[others->count++] = name;
		else
			others->names[OTHER_NAMES_MAX - 1] = "";
	}
	return 0;
}
