/* Describes the recording for the page: its title, its subtitle and the panel of details. */
#include <inttypes.h>

#include "base/units.h"
#include "event/info.h"
#include "report/formats/html/viewer.h"

static json_t *usual_subtitle(const struct viewer *viewer)
{
	static const char *const keys[] = {INFO_HOST, INFO_CPU_MODEL, INFO_ARCH, INFO_KERNEL};
	const struct profile *profile = &viewer->report->profile;
	CLEANUP(buffer_deinit) struct buffer text = {0};
	if (viewer->report->before) {
		buffer_printf(&text, "Compared with %s%s \u00b7 Width is before and after together",
			      viewer->report->before->recording->inputs.items[0].name,
			      viewer->report->options->shared.comparison.normalize
				      ? ", scaled to the same total"
				      : "");
		return value_from_buffer(&text);
	}
	if (profile->duration)
		buffer_printf(&text, "Recorded for %s",
			      units_duration(profile->unfiltered_duration).text);
	if (profile->duration && profile->duration < profile->unfiltered_duration)
		buffer_printf(&text, ", of which %s is shown",
			      units_duration(profile->duration).text);
	for (size_t i = 0; i < ARRAY_LENGTH(keys); i++) {
		const char *value = recording_info(profile->recording, keys[i]);
		if (value && *value)
			buffer_printf(&text, "%s%s%s", text.size ? " \u00b7 " : "",
				      strcmp(keys[i], INFO_KERNEL) ? "" : "Linux ", value);
	}
	return value_from_buffer(&text);
}

static int add_fact(json_t *facts, const char *key, const char *value)
{
	return *key && *value
		       ? value_append(facts, json_pack("[oo]", value_text(key), value_text(value)))
		       : 0;
}

static int add_sampled_source(json_t *facts, const struct profile_source *source)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	if (source_has_unknown_meaning(&source->is))
		return add_fact(facts, "weight", units_count(source->samples).text);
	buffer_printf(&text, "%s samples of %s", units_count(source->samples).text,
		      source->is.name);
	if (source->is.frequency)
		buffer_printf(&text, " at %" PRIu64 " Hz", source->is.frequency);
	TRY(buffer_status(&text));
	return add_fact(facts, "sampled", buffer_text(&text));
}

static int add_facts(json_t *facts, const struct profile *profile)
{
	if (!facts)
		return -ENOMEM;
	vector_for_each(info, &profile->recording->info)
		if (strcmp(info->key, INFO_CLOCK_ANCHOR) != 0)
			TRY(add_fact(facts, info->key, info->value));
	vector_for_each(source, &profile->sources)
		if (source->samples && source->is.unit != UNIT_UNKNOWN)
			TRY(add_sampled_source(facts, source));
	return 0;
}

static int add_base(struct viewer *viewer)
{
	const struct profile *base = &viewer->report->base;
	const char *command = recording_info(base->recording, INFO_COMMAND)
				      ?: recording_info(base->recording, INFO_PROGRAM);
	TRY(value_set(viewer->about, "baseTitle", value_text(command)));
	return add_facts(value_add_array(viewer->about, "baseFacts"), base);
}

int viewer_add_facts(struct viewer *viewer)
{
	const struct report *report = viewer->report;
	const struct flame_style *style = &report->options->flame;
	TRY(value_set(viewer->about, "title",
		      value_text(style->title ? style->title : report_subject(report))));
	TRY(value_set(viewer->about, "subtitle",
		      style->subtitle ? value_text(style->subtitle) : usual_subtitle(viewer)));
	TRY(add_facts(value_add_array(viewer->about, "facts"), &report->profile));
	return report->before == &report->base ? add_base(viewer) : 0;
}
