#include "lib/import/text/script_frames.h"

#include "lib/import/text/names.h"

#define ANONYMOUS "(anonymous namespace)"

static struct span tidy(struct buffer *out, struct span name, bool java, bool inlined)
{
	name = name_without_parameters(name);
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

static enum place_role role_of(struct span symbol, struct span module, enum module_kind kind)
{
	if (span_is(module, "inlined"))
		return PLACE_INLINED;
	if (kind == MODULE_UNKNOWN && is_unnamed(symbol))
		return PLACE_UNKNOWN;
	return kind == MODULE_KERNEL && name_enters_interrupt(symbol) ? PLACE_INTERRUPT_ENTRY
								      : PLACE_PLAIN;
}

static int make_place(struct script_frames *frames, struct span text, uint64_t address, bool java,
		      struct script_place *place, struct error *error)
{
	struct span symbol, module;
	name_split_place(text, &symbol, &module);
	enum module_kind kind = emitter_module_kind(module);
	*place = (struct script_place){(uint32_t)frames->frames.count,
				       .role = role_of(symbol, module, kind)};
	/* Old versions of perf list a process's name among its frames. */
	if (span_starts(symbol, "(") && span_ends(symbol, ")") && !span_starts(symbol, ANONYMOUS))
		return 0;
	for (const char *arrow = symbol.at; arrow; place->count++) {
		arrow = kind == MODULE_JIT ? span_find_last(symbol, "->") : NULL;
		struct span name = arrow ? span_after(symbol, arrow + 2) : symbol;
		name = is_unnamed(name) ? (struct span){"", 0}
					: tidy(&frames->name, name, java, arrow);
		TRY(buffer_status(&frames->name));
		struct event_module code = {
			/* An inlined frame ends in "_[i]". As JIT code, it would get "_[j]" too. */
			.kind = arrow ? MODULE_UNKNOWN : kind,
			/* Older versions of perf demangle all but Rust's v0 names. */
			.flags = emitter_named_flags(name_is_rust_v0(name)),
		};
		uint32_t frame;
		TRY(emitter_module(frames->emitter, code, module, &code.id, error));
		TRY(emitter_frame(frames->emitter, code.id, name, address, &frame, error));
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
