/* Makes a recording and its parts, and releases them. */
#include "lib/recording/passes.h"
#include "recording/recording.h"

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
	recording_fds_deinit(&recording->fds);
	vector_deinit(&recording->modules);
	hash_index_deinit(&recording->module_index);
	stack_table_deinit(&recording->stacks);
	symbolizer_destroy(recording->symbolizer);
	line_texts_deinit(&recording->line_texts);
	string_pool_deinit(&recording->strings);
	passes_destroy(recording->passes);
}
