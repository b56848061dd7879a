#include "lib/symbol/demangle.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

#include "base/cleanup.h"

#define STUB_SUFFIX "@plt"

enum {
	/*
	 * By default libiberty refuses C++ names over 1 KB, to bound its recursion. Real names can
	 * be longer, so that limit is turned off and this one applies instead.
	 */
	MANGLED_MAX = 8192,
	NAME_SIZE_MAX = 32768,
};

typedef int demangler(const char *raw, int options, demangle_callbackref add, void *context);

struct output {
	struct buffer *name;
	jmp_buf too_long;
};

/*
 * Back references let a short name expand exponentially. The demanglers cannot be told to stop, so
 * this callback jumps out of them.
 */
static void add_text(const char *text, size_t size, void *context)
{
	struct output *output = context;
	buffer_add(output->name, text, size);
	if (output->name->size > NAME_SIZE_MAX || output->name->failed)
		longjmp(output->too_long, 1);
}

static bool call_demangler(demangler *function, const char *raw, int options, struct buffer *name)
{
	struct output output = {.name = name};
	buffer_clear(name);
	if (setjmp(output.too_long))
		return false;
	return function(raw, options, add_text, &output) && name->size;
}

static bool demangle_d(const char *raw, struct buffer *name)
{
	AUTO_FREE char *text = dlang_demangle(raw, DMGL_NO_OPTS);
	if (!text)
		return false;
	/*
	 * The D demangler always adds the parameter list, so find where that starts and cut it off.
	 */
	const char *last = strrchr(text, ')');
	size_t length = last && !strchr(last, '.') ? (size_t)(last - text) + 1 : 0;
	for (int depth = 0; length;) {
		char c = text[--length];
		depth += (c == ')') - (c == '(');
		if (!depth)
			break;
	}
	buffer_clear(name);
	buffer_add(name, text, length ? length : strlen(text));
	return name->size > 0;
}

static bool demangle_any(const char *raw, struct buffer *name)
{
	if (raw[1] == 'D')
		return demangle_d(raw, name);
	if (raw[1] == 'R')
		return call_demangler(rust_demangle_callback, raw, DMGL_NO_OPTS, name);
	/* Rust's older mangling is valid C++, with a hash as the last component. */
	return (strstr(raw, "17h") &&
		call_demangler(rust_demangle_callback, raw, DMGL_NO_OPTS, name)) ||
	       call_demangler(cplus_demangle_v3_callback, raw, DMGL_ANSI | DMGL_NO_RECURSE_LIMIT,
			      name);
}

bool demangle(const char *raw, struct buffer *name)
{
	if (raw[0] != '_' || !raw[1] || !strchr("ZRD", raw[1]))
		return false;
	size_t length = strcspn(raw, "@");
	if (length > MANGLED_MAX)
		return false;
	char mangled[MANGLED_MAX + 1];
	memcpy(mangled, raw, length);
	mangled[length] = 0;
	if (!demangle_any(mangled, name))
		return false;
	if (!strcmp(raw + length, STUB_SUFFIX))
		buffer_add_text(name, STUB_SUFFIX);
	return true;
}

static bool demangle_with_parameters(const char *raw, struct buffer *whole)
{
	if (raw[1] == 'D') {
		AUTO_FREE char *text = dlang_demangle(raw, DMGL_NO_OPTS);
		if (text)
			buffer_add_text(whole, text);
		return text;
	}
	return call_demangler(cplus_demangle_v3_callback, raw,
			      DMGL_ANSI | DMGL_PARAMS | DMGL_RET_DROP | DMGL_NO_RECURSE_LIMIT,
			      whole);
}

bool demangle_parameters(const char *raw, struct buffer *parameters)
{
	/* A suffix such as ".cold" marks a piece of a function, and is no part of its signature. */
	size_t length = strcspn(raw, "@.");
	if (length > MANGLED_MAX)
		return false;
	char mangled[MANGLED_MAX + 1];
	memcpy(mangled, raw, length);
	mangled[length] = 0;
	CLEANUP(buffer_deinit) struct buffer name = {0}, whole = {0};
	bool found = demangle(mangled, &name) && demangle_with_parameters(mangled, &whole) &&
		     whole.size > name.size && !memcmp(whole.bytes, name.bytes, name.size) &&
		     whole.bytes[name.size] == '(';
	if (found)
		buffer_add(parameters, whole.bytes + name.size, whole.size - name.size);
	parameters->failed |= name.failed || whole.failed;
	return found;
}
