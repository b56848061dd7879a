/* Answers questions about a recording that has been read. */
#include "recording/recording.h"

#include "base/budget.h"

const char *recording_info(const struct recording *recording, const char *key)
{
	vector_for_each(info, &recording->info)
		if (strcmp(info->key, key) == 0)
			return info->value;
	return NULL;
}

const char *recording_module_name(const struct recording *recording, uint32_t module)
{
	return module ? basename(recording_module(recording, module)->path) : "";
}

uint64_t recording_stored(const struct recording *recording)
{
	uint64_t stored = 0;
	vector_for_each(input, &recording->inputs)
		stored += input->stored;
	return recording->options.no_limits ? BUDGET_UNLIMITED : stored;
}

bool recording_is_on_cpu(const struct recording *recording, uint32_t source)
{
	vector_for_each(input, &recording->inputs)
		if (recording_same_event(recording, input->on_cpu_source, source))
			return true;
	return false;
}

bool recording_has_own_weight(const struct recording *recording, uint32_t source)
{
	return recording_is_on_cpu(recording, source) ||
	       (recording->sources.items[source].is_off_cpu &&
		recording_waits_are_samples(recording));
}

bool source_tracks_running(const struct event_source *source)
{
	return source->unit == UNIT_NANOSECONDS ||
	       (strstr(source->name, "cycles") && !strstr(source->name, "stall"));
}
