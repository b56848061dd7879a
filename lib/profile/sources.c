#include "profile/sources.h"

#include "base/text.h"
#include "event/name.h"
#include "profile/weights.h"

static bool is_sampled(const struct profile_source *source)
{
	return source->is.use != SOURCE_COUNTED && !(source->is.flags & SOURCE_BASELINE);
}

const char *source_label(const struct event_source *source)
{
	const char *label = source->unit == UNIT_UNKNOWN ? source->label : NULL;
	return label && *label && !label[strspn(label, "abcdefghijklmnopqrstuvwxyz_")] ? label
										       : NULL;
}

bool sources_convert(const struct event_source *a, const struct event_source *b)
{
	bool same_event = event_name_parts_equal(event_name_split(a->name).event,
						 event_name_split(b->name).event);
	bool is_of_event = a->unit == UNIT_EVENTS || source_label(a) || source_label(b);
	return a->unit == b->unit && source_label(a) == source_label(b) &&
	       (!is_of_event || same_event);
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
	buffer_printf(out, " (%s)", source_label(source) ?: units[source->unit]);
	vector_for_each(input, &profile->recording->inputs) {
		if (recording_same_event(profile->recording, input->on_cpu_source, source->id)) {
			buffer_printf(out, " of %s", input->name);
			break;
		}
	}
}

const char *source_recorded_name(const struct profile *profile, const struct profile_source *source)
{
	return profile->recording->sources.items[source->is.id].recorded_name;
}

static bool has_name(const struct profile *profile, const struct profile_source *source,
		     const char *name)
{
	const struct recording_source *known = &profile->recording->sources.items[source->is.id];
	return is_sampled(source) && (!strcmp(known->recorded_name, name) ||
				      (known->common_name && !strcmp(known->common_name, name)));
}

bool source_is_named(const struct profile *profile, const struct profile_source *source,
		     const char *name)
{
	if (has_name(profile, source, name))
		return true;
	struct event_name asked = event_name_split(name);
	struct event_name own = event_name_split(source_recorded_name(profile, source));
	if (!is_sampled(source) || asked.modifiers.left ||
	    !event_name_parts_equal(asked.event, own.event) ||
	    (asked.core_type.left && !event_name_parts_equal(asked.core_type, own.core_type)))
		return false;
	vector_for_each(other, &profile->sources)
		if (has_name(profile, other, name))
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
