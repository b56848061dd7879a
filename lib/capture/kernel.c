/* The kernel's part of a stack. */
#include "lib/capture/state.h"

static const char *const tracer_prefixes[] = {
	"perf_trace_",	    "__traceiter_",   "trace_event_",
	"perf_tp_event",    "perf_swevent",   "__perf_sw_event",
	"___perf_sw_event", "do_perf_trace_", NULL,
};

/* Where the work of an interrupt begins, on x86-64 and on arm64. */
static const char *const interrupt_prefixes[] = {
	"asm_sysvec_", "asm_common_interrupt", "asm_exc_nmi",	  "asm_fred_entrypoint",
	"el1h_64_irq", "el0t_64_irq",	       "el1_irq",	  "el0_irq",
	"do_softirq",  "__do_softirq",	       "handle_softirqs", NULL,
};

static bool starts_with_any(const char *function, const char *const *prefixes)
{
	for (; function && *prefixes; prefixes++)
		if (strncmp(function, *prefixes, strlen(*prefixes)) == 0)
			return true;
	return false;
}

int kernel_locate(struct capture *capture, uint64_t address, const struct kernel_site **site,
		  struct error *error)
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
	struct kernel_site located = {
		.module = place.module,
		.address = place.address,
		.tracer = starts_with_any(place.function, tracer_prefixes),
		.interrupt_entry = starts_with_any(place.function, interrupt_prefixes),
	};
	TRY(vector_append(&builder->kernel_sites, located));
	*site = vector_last(&builder->kernel_sites);
	return id_map_set(&builder->kernel_index, address,
			  (uint32_t)builder->kernel_sites.count - 1);
}

static void reverse(struct step *steps, size_t count)
{
	for (size_t at = 0; at < count / 2; at++) {
		struct step step = steps[at];
		steps[at] = steps[count - 1 - at];
		steps[count - 1 - at] = step;
	}
}

int kernel_push_chain(struct capture *capture, const struct perf_record *record, enum stack_use use,
		      struct error *error)
{
	struct stack_builder *builder = &capture->builder;
	struct perf_words chain = record->sample.kernel_chain;
	if (!chain.count) {
		if ((record->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_KERNEL ||
		    use != STACK_SAMPLED)
			return 0;
		chain = (struct perf_words){(const uint8_t *)&record->sample.ip, 1};
	}
	uint32_t first = builder->count;
	for (uint64_t at = 0; at < LESSER(chain.count, KERNEL_FRAMES_MOST); at++) {
		uint64_t address = perf_word(chain, at) - (at > 0);
		bool at_leaf = builder->count == first;
		const struct kernel_site *site;
		TRY(kernel_locate(capture, address, &site, error));
		if (at_leaf && site->tracer && use != STACK_SAMPLED)
			continue;
		if (site->module)
			stack_builder_push(builder, STEP_KERNEL, address);
		else if (at_leaf || builder->steps[builder->count - 1].kind != STEP_MARKER)
			stack_builder_push(builder, STEP_MARKER, MARKER_KERNEL);
		if (site->interrupt_entry && use == STACK_INTERRUPT)
			break;
	}
	reverse(builder->steps + first, builder->count - first);
	return 0;
}

int kernel_push_names(struct stack_builder *builder, const char *const *functions, size_t count)
{
	for (size_t at = LESSER(count, KERNEL_FRAMES_MOST); at-- > 0;) {
		uint32_t name;
		TRY(string_pool_add(&builder->kernel_names, functions[at], strlen(functions[at]),
				    &name));
		stack_builder_push(builder, STEP_NAMED, name);
	}
	return 0;
}
