#include "lib/import/text/script_frames.h"

#include "lib/import/text/script_line.h"

#define ANONYMOUS "(anonymous namespace)"

static enum module_kind kind_of(struct span module)
{
	struct span name = span_after_last(module, '/');
	if (!module.size || span_is(module, "[unknown]") || span_is(module, "inlined"))
		return MODULE_UNKNOWN;

	if (span_starts(module, "[JIT]") || span_starts(name, "jitted-") ||
	    (span_starts(name, "perf-") && span_ends(name, ".map")))
		return MODULE_JIT;
	if (span_is(module, "[heap]") || span_starts(module, "[stack") ||
	    span_starts(module, "[anon"))
		return MODULE_UNKNOWN;
	/* This counts "[vdso]" as the kernel, as stackcollapse-perf.pl --kernel does. */
	if (span_starts(module, "[") || span_starts(name, "vmlinux") || span_ends(name, ".ko") ||
	    span_find(name, ".ko."))
		return MODULE_KERNEL;
	return span_ends(name, ".so") || span_find(name, ".so.") ? MODULE_LIBRARY : MODULE_PROGRAM;
}

/* The size of the template arguments that start `text`, or 0 if they never end. */
static size_t template_size(struct span text)
{
	size_t depth = 0;
	for (size_t i = 0; i < text.size; i++) {
		depth += text.at[i] == '<';
		if (text.at[i] == '>' && text.at[i - 1] != '-' && --depth == 0)
			return i + 1;
	}
	return 0;
}

static struct span without_parameters(struct span name)
{
	const char *receiver = span_find(name, ".(");
	if (receiver && span_find(span_after(name, receiver + 2), ")."))
		return name; /* a Go method */
	bool templates = true;
	for (size_t i = 0; i < name.size; i++) {
		struct span before = {name.at, i}, rest = span_from(name, i);
		if (*rest.at == '(' && !span_starts(rest, ANONYMOUS))
			return before;
		if (*rest.at != '<' || !templates || span_ends(before, "operator") ||
		    span_ends(before, "operator<"))
			continue;
		size_t size = template_size(rest);
		templates = size > 0;
		i += size - templates;
	}
	return name;
}

static struct span tidy(struct buffer *out, struct span name, bool java, bool inlined)
{
	name = without_parameters(name);
	if (java && span_find(name, "/"))
		span_take(&name, "L");
	buffer_clear(out);
	for (size_t i = 0; i < name.size; i++)
		if (name.at[i] != '"' && name.at[i] != '\'')
			buffer_add_u8(out, (uint8_t)name.at[i]);
	if (inlined && !span_find(name, "_[i]"))
		buffer_add_text(out, "_[i]");
	return (struct span){buffer_text(out), out->failed ? 0 : out->size};
}

static bool is_unnamed(struct span symbol)
{
	return !symbol.size || span_is(symbol, "[unknown]");
}

static bool enters_interrupt(struct span symbol)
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
	for (size_t i = 0; i < ARRAY_LENGTH(entries); i++)
		if (span_starts(symbol, entries[i]))
			return true;
	return false;
}

static int make_place(struct script_frames *frames, struct span text, uint64_t address, bool java,
		      struct script_place *place, struct error *error)
{
	struct span symbol, module;
	script_split_place(text, &symbol, &module);
	enum module_kind kind = kind_of(module);
	*place = (struct script_place){(uint32_t)frames->frames.count, 0,
				       kind == MODULE_KERNEL && enters_interrupt(symbol)};
	/* Old versions of perf list a process's name among its frames. */
	if (span_starts(symbol, "(") && span_ends(symbol, ")") && !span_starts(symbol, ANONYMOUS))
		return 0;
	for (const char *arrow = symbol.at; arrow; place->count++) {
		arrow = kind == MODULE_JIT ? span_find_last(symbol, "->") : NULL;
		struct span name = arrow ? span_after(symbol, arrow + 2) : symbol;
		name = is_unnamed(name) ? (struct span){"", 0}
					: tidy(&frames->name, name, java, arrow);
		TRY(buffer_status(&frames->name));
		uint32_t frame;
		/* An inlined frame ends in "_[i]". Were its module JIT, it would get "_[j]" too. */
		TRY(emitter_frame(frames->emitter, arrow ? MODULE_UNKNOWN : kind, module, name,
				  address, &frame, error));
		TRY(vector_append(&frames->frames, frame));
		if (arrow)
			symbol = span_before(symbol, arrow);
	}
	return 0;
}

int script_frames_find(struct script_frames *frames, struct span text, uint64_t address, bool java,
		       struct script_place *place, struct error *error)
{
	__auto_type known = &frames->known[java];
	if (frames->addresses && (!text.size || span_starts(text, "[unknown]"))) {
		/* Unnamed frames differ only by address, so they cannot be cached by their text. */
		TRY(make_place(frames, text, address, java, place, error));
		frames->frames.count = place->first;
		return 0;
	}
	uint32_t id;
	TRY(string_pool_add(&known->texts, text.at, text.size, &id));
	if (id >= known->places.count)
		TRY(vector_resize(&known->places, id + 1ULL));
	if (!known->places.items[id].count)
		TRY(make_place(frames, text, 0, java, &known->places.items[id], error));
	*place = known->places.items[id];
	return 0;
}

void script_frames_deinit(struct script_frames *frames)
{
	for (size_t i = 0; i < ARRAY_LENGTH(frames->known); i++) {
		string_pool_deinit(&frames->known[i].texts);
		vector_deinit(&frames->known[i].places);
	}
	vector_deinit(&frames->frames);
	buffer_deinit(&frames->name);
}
