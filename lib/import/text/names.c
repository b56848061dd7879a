#include "lib/import/text/names.h"

struct span name_without_offset(struct span name, bool decimal)
{
	struct span start = name;
	while (start.size && hex_digit(start.at[start.size - 1]) >= 0)
		start.size--;
	if (start.size < name.size && span_ends(start, "+0x"))
		return (struct span){start.at, start.size - 3};
	struct span digits = span_from(name, start.size);
	uint64_t offset;
	if (decimal && span_ends(start, "+") && span_take_number(&digits, &offset) && !digits.size)
		return (struct span){start.at, start.size - 1};
	return name;
}

/* The size of the brackets that start `text`, with what they hold; or 0 if they never close. */
static size_t bracketed_size(struct span text, char closing)
{
	size_t depth = 0;
	for (size_t i = 0; i < text.size; i++) {
		depth += text.at[i] == *text.at;
		bool is_arrow = text.at[i] == '>' && text.at[i - 1] == '-';
		if (text.at[i] == closing && !is_arrow && --depth == 0)
			return i + 1;
	}
	return 0;
}

/*
 * The name goes on after the brackets of "(anonymous namespace)::f", "f(int)::{lambda()#1}", Go's
 * "http.(*Client).Do" and a script's "py::f:/opt/tool (old)/a.py".
 */
static bool are_parameters(struct span before, struct span brackets, struct span after)
{
	span_take(&after, " const");
	if (span_starts(after, "::") || span_starts(after, ".") || span_starts(after, "/"))
		return false;
	return !span_is(brackets, "(anonymous namespace)") &&
	       !(span_is(brackets, "()") && span_ends(before, "operator"));
}

struct span name_without_parameters(struct span name)
{
	/* Once a bracket fails to close, no other is searched, which keeps the time linear. */
	bool balanced = true;
	for (size_t i = 0; i < name.size; i++) {
		struct span before = {name.at, i}, rest = span_from(name, i);
		size_t size = 0;
		if (*rest.at == '(') {
			size = bracketed_size(rest, ')');
			if (!size || are_parameters(before, (struct span){rest.at, size},
						    span_from(rest, size)))
				return before;
		} else if (balanced && (*rest.at == '{' || *rest.at == '<') &&
			   !span_ends(before, "operator") && !span_ends(before, "operator<")) {
			size = bracketed_size(rest, *rest.at == '<' ? '>' : '}');
			balanced = size > 0;
		}
		i += size ? size - 1 : 0;
	}
	return name;
}

/* Finds the bracket that opens the module of a `place` that ends with ")"; or gives NULL. */
static const char *find_module(struct span place)
{
	/* An offset ends the symbol, whatever brackets the module's path has. */
	for (struct span rest = place;;) {
		const char *gap = span_find(rest, " (");
		if (!gap)
			break;
		struct span symbol = span_before(place, gap);
		if (name_without_offset(symbol, false).size < symbol.size)
			return gap + 1;
		rest = span_after(rest, gap + 2);
	}
	size_t depth = 0;
	for (size_t i = place.size; i--;) {
		depth += place.at[i] == ')';
		if (place.at[i] != '(' || --depth)
			continue;
		if (i ? place.at[i - 1] == ' ' : place.at[1] == '/' || place.at[1] == '[')
			return place.at + i;
		break;
	}
	const char *gap = span_find_last(place, " (/");
	return gap ? gap + 1 : NULL;
}

void name_split_place(struct span place, struct span *symbol, struct span *module)
{
	const char *opening = span_ends(place, ")") ? find_module(place) : NULL;
	*symbol = opening ? span_trim_end(span_before(place, opening)) : place;
	*symbol = name_without_offset(*symbol, false);
	*module = (struct span){"", 0};
	if (!opening)
		return;
	/* -F +dsoff puts an offset after the path. */
	*module = name_without_offset(
		span_after((struct span){place.at, place.size - 1}, opening + 1), false);
	span_take_end(module, " (deleted)");
}

bool name_enters_interrupt(struct span name)
{
	static const char *const entries[] = {
		"asm_sysvec_",
		"asm_common_interrupt",
		"common_interrupt",
		"apic_timer_interrupt",
		"ret_from_intr",
		"call_function_single_interrupt",
		"call_function_interrupt",
		"reschedule_interrupt",
		"el0_interrupt",
		"el1_interrupt",
		"el0_irq",
		"el1_irq",
	};
	return span_starts_any(name, entries, ARRAY_LENGTH(entries));
}

bool name_enters_kernel(struct span name)
{
	static const char *const entries[] = {
		"entry_SYS",
		"entry_INT80",
		"system_call_fastpath",
		"asm_exc_",
		"asm_fred_",
		"ret_from_fork",
		"secondary_startup_64",
		"common_startup_64",
		"cpu_startup_entry",
		"el0t_64_",
		"el0_sync",
		"__secondary_switched",
		"__primary_switched",
	};
	return name_enters_interrupt(name) || span_starts_any(name, entries, ARRAY_LENGTH(entries));
}
