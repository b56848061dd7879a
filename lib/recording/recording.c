#include "recording/recording.h"

#include "base/budget.h"
#include "lib/recording/passes.h"

int recording_open(struct recording *recording, const struct recording_options *options,
		   struct error *error)
{
	const struct naming *naming = options->naming;
	recording->options = *options;
	recording->symbolizer = symbolizer_create(&(struct symbolizer_options){
		.no_inline = naming->no_inline,
		.lines = naming->lines,
		.no_demangle = naming->no_demangle,
		.symfs = naming->symfs,
		.debug_dirs = naming->debug_dirs.items,
		.debug_dir_count = naming->debug_dirs.count,
	});
	recording->passes = passes_create(options);
	return recording->symbolizer && recording->passes ? 0 : error_no_memory(error);
}

void recording_deinit(struct recording *recording)
{
	vector_deinit(&recording->inputs);
	vector_deinit(&recording->info);
	vector_deinit(&recording->tallies);
	vector_deinit(&recording->notes);
	vector_deinit(&recording->sources);
	vector_deinit(&recording->spans);
	vector_deinit(&recording->threads);
	vector_deinit(&recording->modules);
	hash_index_deinit(&recording->module_index);
	stack_table_deinit(&recording->stacks);
	symbolizer_destroy(recording->symbolizer);
	string_pool_deinit(&recording->strings);
	passes_destroy(recording->passes);
}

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
