/* The kernel's part of a stack. The readers, which have the names, drop the tracer's own frames. */
#include "lib/capture/state.h"

int kernel_locate(struct capture *capture, uint64_t address,
		  const struct capture_kernel_place **site, struct error *error)
{
	struct stack_builder *builder = &capture->builder;
	const uint32_t *index = id_map_find(&builder->kernel_index, address);
	if (likely(index)) {
		*site = &builder->kernel_sites.items[*index];
		return 0;
	}
	const struct capture_host *host = &capture->settings.host;
	struct capture_kernel_place place = {0};
	TRY(host->locate_kernel(host->context, address, &place, error));
	TRY(vector_append(&builder->kernel_sites, place));
	*site = vector_last(&builder->kernel_sites);
	return id_map_set(&builder->kernel_index, address,
			  (uint32_t)builder->kernel_sites.count - 1);
}

int kernel_push_chain(struct capture *capture, const struct perf_record *record, enum stack_use use,
		      struct error *error)
{
	struct stack_builder *builder = &capture->builder;
	struct perf_words chain = record->sample.kernel_chain;
	if (!chain.count) {
		/* A tracepoint's own address says nothing. */
		if ((record->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_KERNEL ||
		    use == STACK_TRACED)
			return 0;
		chain = (struct perf_words){(const uint8_t *)&record->sample.ip, 1};
	}
	bool hidden = false;
	for (uint64_t at = MIN(chain.count, KERNEL_FRAMES_MAX); at-- > 0;) {
		uint64_t address = perf_word(chain, at) - (at > 0);
		const struct capture_kernel_place *site;
		TRY(kernel_locate(capture, address, &site, error));
		if (site->module)
			stack_builder_push(builder, STEP_KERNEL, address);
		else if (!hidden)
			stack_builder_push(builder, STEP_MARKER, MARKER_KERNEL);
		hidden = !site->module;
	}
	return 0;
}

int kernel_push_names(struct stack_builder *builder, const char *const *functions, size_t count)
{
	for (size_t at = MIN(count, KERNEL_FRAMES_MAX); at-- > 0;) {
		uint32_t name;
		TRY(string_pool_add(&builder->kernel_names, functions[at], strlen(functions[at]),
				    &name));
		stack_builder_push(builder, STEP_NAMED, name);
	}
	return 0;
}
