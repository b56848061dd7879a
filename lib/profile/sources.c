#include "profile/sources.h"

#include "base/text.h"
#include "profile/weights.h"

static bool is_sampled(const struct profile_source *source)
{
	return source->is.use != SOURCE_COUNTED && !(source->is.flags & SOURCE_BASELINE);
}

/* The length of the name without modifiers such as ":u". A tracepoint's ":event" is no modifier. */
static size_t plain_length(const char *name)
{
	const char *colon = strrchr(name, ':');
	bool modified = colon && !colon[1 + strspn(colon + 1, "ukhIGHpPSDW")];
	return modified ? (size_t)(colon - name) : strlen(name);
}

bool sources_convert(const struct event_source *a, const struct event_source *b)
{
	size_t length = plain_length(a->name);
	bool same_event = length == plain_length(b->name) && memcmp(a->name, b->name, length) == 0;
	return a->unit == b->unit && (a->unit != UNIT_EVENTS || same_event);
}

bool sources_differ_in_rate(const struct event_source *a, const struct event_source *b)
{
	return a->frequency != b->frequency || (!a->frequency && a->period != b->period);
}

void source_describe(struct buffer *out, const struct profile *profile,
		     const struct event_source *source)
{
	static const char *const units[UNIT_COUNT] = {"events", "time", "no known unit"};
	text_add_printable(out, source->name);
	buffer_printf(out, " (%s)", units[source->unit]);
	vector_for_each(input, &profile->recording->inputs) {
		if (input->on_cpu_source == source->id) {
			buffer_printf(out, " of %s", input->name);
			break;
		}
	}
}

bool source_is_named(const struct profile *profile, const struct profile_source *source,
		     const char *name)
{
	size_t length = strlen(name);
	if (!is_sampled(source) || strncmp(source->is.name, name, length) != 0)
		return false;
	if (!source->is.name[length])
		return true;
	if (plain_length(source->is.name) != length)
		return false;
	vector_for_each(other, &profile->sources)
		if (is_sampled(other) && strcmp(other->is.name, name) == 0)
			return false;
	return true;
}

bool profile_event_takes(const struct profile *profile, const char *name, uint32_t source)
{
	vector_for_each(named, &profile->sources)
		if (source_sampler(named) == source && source_is_named(profile, named, name))
			return true;
	return false;
}

void sources_add_names(struct buffer *out, const struct profile *profile)
{
	const char *separator = "";
	vector_for_each(source, &profile->sources) {
		bool repeated = false;
		for (const struct profile_source *other = profile->sources.items; other < source;
		     other++)
			repeated |= is_sampled(other) && other->is.name == source->is.name;
		if (!is_sampled(source) || repeated)
			continue;
		buffer_add_text(out, separator);
		text_add_printable(out, source->is.name);
		separator = ", ";
	}
}
