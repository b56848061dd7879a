#include "report/analysis/counter_meaning.h"

#include "event/generic.h"

enum {
	MODE_FLAGS = SOURCE_NO_KERNEL | SOURCE_NO_USER
};

static const struct ratio_kind ratio_kinds[] = {
	{"cpi", "cycles per instruction", "cycles", "instructions", false},
	{"ipc", "instructions per cycle", "instructions", "cycles", false},
	{"ref_cpi", "reference cycles per instruction", "ref-cycles", "instructions", false},
	{"branch_miss_ratio", "branches mispredicted", "branch-misses", "branches", true},
	{"cache_miss_ratio", "cache references that missed", "cache-misses", "cache-references",
	 true},
	{"l1d_load_miss_ratio", "L1 data loads that missed", "L1-dcache-load-misses",
	 "L1-dcache-loads", true},
	{"l1i_load_miss_ratio", "L1 instruction loads that missed", "L1-icache-load-misses",
	 "L1-icache-loads", true},
	{"llc_load_miss_ratio", "last-level loads that missed", "LLC-load-misses", "LLC-loads",
	 true},
	{"llc_store_miss_ratio", "last-level stores that missed", "LLC-store-misses", "LLC-stores",
	 true},
	{"dtlb_load_miss_ratio", "data TLB loads that missed", "dTLB-load-misses", "dTLB-loads",
	 true},
	{"dtlb_store_miss_ratio", "data TLB stores that missed", "dTLB-store-misses", "dTLB-stores",
	 true},
	{"itlb_load_miss_ratio", "instruction TLB loads that missed", "iTLB-load-misses",
	 "iTLB-loads", true},
	{"frontend_stall_ratio", "cycles stalled in the front end", "stalled-cycles-frontend",
	 "cycles", true},
	{"backend_stall_ratio", "cycles stalled in the back end", "stalled-cycles-backend",
	 "cycles", true},
};

size_t meaning_stem_length(const struct event_source *source)
{
	size_t length = strlen(source->name);
	for (size_t at = length; at-- > 0;) {
		char letter = source->name[at];
		if (letter == ':' || letter == '/')
			length = at + (letter == '/');
		if (!strchr(":ukpP", letter))
			break;
	}
	return length;
}

bool meaning_is_event(const struct event_source *source, const char *name)
{
	struct generic_event is, wanted;
	return generic_event_find(source->name, meaning_stem_length(source), &is) &&
	       generic_event_find(name, strlen(name), &wanted) && generic_event_equal(is, wanted);
}

const char *meaning_mode(const struct event_source *source)
{
	return source->flags & SOURCE_NO_KERNEL ? "user"
	       : source->flags & SOURCE_NO_USER ? "kernel"
						: NULL;
}

double meaning_scale(const struct event_source *source)
{
	double scale = source->scale ? strtod(source->scale, NULL) : 0;
	return scale > 1e-100 && scale < 1e100 ? scale : 1;
}

static bool is_operand(const struct event_source *source, uint32_t mode, const char *name)
{
	return (source->flags & MODE_FLAGS) == mode && meaning_is_event(source, name);
}

static bool find_operands(const struct source_list *candidates, uint32_t mode, struct ratio *ratio)
{
	bool found = false;
	vector_for_each(numerator, &candidates->sources) {
		if (!is_operand(numerator, mode, ratio->kind->numerator))
			continue;
		vector_for_each(denominator, &candidates->sources) {
			bool same_group = numerator->leader == denominator->leader;
			if ((found && !same_group) ||
			    !is_operand(denominator, mode, ratio->kind->denominator))
				continue;
			ratio->numerator = numerator->id;
			ratio->denominator = denominator->id;
			found = true;
			if (same_group)
				return true;
		}
	}
	return found;
}

int ratios_find(struct ratio_list *list, const struct source_list *candidates)
{
	static const uint32_t modes[] = {0, SOURCE_NO_KERNEL, SOURCE_NO_USER};
	for (size_t mode = 0; mode < ARRAY_LENGTH(modes); mode++) {
		for (size_t kind = 0; kind < ARRAY_LENGTH(ratio_kinds); kind++) {
			struct ratio ratio = {.kind = &ratio_kinds[kind]};
			if (find_operands(candidates, modes[mode], &ratio))
				TRY(vector_append(&list->ratios, ratio));
		}
	}
	return 0;
}
