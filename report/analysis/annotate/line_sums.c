#include "report/analysis/annotate/line_sums.h"

#include "profile/reshape.h"

#define NONE UINT32_MAX

enum {
	/* Some instructions have no line, and in a program with lines some libraries have none. */
	FRAMES_TRIED_MAX = 8,
	MODULE_FRAMES_TRIED_MAX = 256,
};

/* One function of the stack in hand. */
struct position {
	uint32_t label;
	uint32_t stack; /* the same for functions that were inlined into one another; 0 if none */
	uint32_t level;
};

struct place {
	const char *file;
	uint32_t line;
};

struct summer {
	struct line_sums *sums;
	const struct profile *profile;
	id_list root_of;		   /* by label; NONE for a function that is not wanted */
	VECTOR(bool) passes_a_root;	   /* by stack */
	VECTOR(struct place) places;	   /* like the profile's `frame_labels`; filled as needed */
	struct hash_index lines;	   /* of `sums->all` */
	struct id_map addresses;	   /* from a frame to its index in `sums->addresses` */
	struct profile_path shown;	   /* of the stack in hand */
	VECTOR(struct position) positions; /* the same functions, innermost first */
	size_t entry;			   /* the number of the entry in hand, from 1 */
	uint64_t amount;		   /* its amount */
};

static void summer_deinit(struct summer *summer)
{
	vector_deinit(&summer->root_of);
	vector_deinit(&summer->passes_a_root);
	vector_deinit(&summer->places);
	hash_index_deinit(&summer->lines);
	id_map_deinit(&summer->addresses);
	profile_path_deinit(&summer->shown);
	vector_deinit(&summer->positions);
}

static int add_roots(struct summer *summer, const struct function_list *functions)
{
	const struct profile *profile = summer->profile;
	struct line_sums *sums = summer->sums;
	uint64_t scale = MAX(sums->table->tree->scale, 1);
	CLEANUP(hash_index_deinit) struct hash_index roots = {0};
	vector_for_each(sum, &functions->sums) {
		TRY(hash_index_add(&roots, label_hash(sum->label), (uint32_t)sums->all.count));
		TRY(vector_append(&sums->all,
				  (struct line_sum){.function = sum->label,
						    .file = "",
						    .parent = NONE,
						    .self = (sum->self + scale / 2) / scale,
						    .total = (sum->total + scale / 2) / scale}));
	}
	vector_for_each(label, &profile->labels) {
		uint32_t root = NONE;
		hash_index_for_each(probe, &roots, label_hash(label))
			if (label_is_alike(functions->sums.items[probe.id].label, label))
				root = probe.id;
		TRY(vector_append(&summer->root_of, root));
	}
	return 0;
}

static int mark_stacks(struct summer *summer)
{
	const struct profile *profile = summer->profile;
	TRY(vector_resize(&summer->passes_a_root, profile->stack_count + 1));
	bool *passes = summer->passes_a_root.items;
	for (uint32_t id = 1; id <= profile->stack_count; id++) {
		const struct table_stack *stack = profile_stack(profile, id);
		struct profile_frame_names names = profile->frame_names.items[stack->frame];
		passes[id] = passes[stack->parent];
		for (uint32_t i = names.first; i < names.first + names.count && !passes[id]; i++)
			passes[id] = summer->root_of.items[profile->frame_labels.items[i]] != NONE;
	}
	return 0;
}

/*
 * Finds where each function that results show of a stack is in its frames. Reshaping keeps their
 * order, and of a folded recursion it keeps the innermost, so matching from the inside is exact.
 */
static int find_positions(struct summer *summer, uint32_t stack)
{
	const struct profile *profile = summer->profile;
	TRY(profile_stack_path(profile, stack, &summer->shown));
	size_t left = summer->shown.labels.count;
	summer->positions.count = 0;
	for (; stack && left; stack = profile_stack(profile, stack)->parent) {
		struct profile_frame_names names =
			profile->frame_names.items[profile_stack(profile, stack)->frame];
		for (uint32_t level = names.count; level-- && left;) {
			uint32_t label = profile->frame_labels.items[names.first + level];
			uint32_t shown = summer->shown.labels.items[left - 1];
			bool is_added =
				profile->reshaper && reshaper_has_added(profile->reshaper, shown);
			if (label != shown && !is_added)
				continue;
			left--;
			TRY(vector_append(&summer->positions,
					  (struct position){shown, is_added ? 0 : stack, level}));
		}
	}
	return 0;
}

/* Fills `places` with those of the frame's levels. */
static int locate_frame(const struct profile *profile, uint32_t id, struct place *places)
{
	struct event_frame frame;
	struct symbol_resolution found;
	uint64_t time = profile_frame(profile, id, &frame);
	TRY(symbolizer_locate(profile->recording->symbolizer, &frame, time, &found));
	for (uint32_t i = 0; i < profile->frame_names.items[id].count; i++)
		places[i] = i < found.count && found.levels[i].line && *found.levels[i].file
				    ? (struct place){found.levels[i].file, found.levels[i].line}
				    : (struct place){"", 0};
	return 0;
}

/* Replaces `*id` with that of its child for the position's line. */
static int find_line(struct summer *summer, const struct position *at, uint32_t *id)
{
	const struct profile *profile = summer->profile;
	uint32_t frame = profile_stack(profile, at->stack)->frame, parent = *id;
	struct place *places = &summer->places.items[profile->frame_names.items[frame].first];
	if (!places->file)
		TRY(locate_frame(profile, frame, places));
	const struct line_sum wanted = {&profile->labels.items[at->label],
					places[at->level].file,
					places[at->level].line,
					frame,
					at->level,
					.parent = parent};
	uint64_t hash = hash_pair(label_hash(wanted.function), id_map_key(parent, wanted.line));
	hash_index_for_each(probe, &summer->lines, hash) {
		const struct line_sum *known = &summer->sums->all.items[probe.id];
		*id = probe.id;
		if (known->parent == parent && known->line == wanted.line &&
		    (!wanted.line || known->file == wanted.file) &&
		    label_is_alike(known->function, wanted.function))
			return 0;
	}
	*id = (uint32_t)summer->sums->all.count;
	TRY(vector_append(&summer->sums->all, wanted));
	return hash_index_add(&summer->lines, hash, *id);
}

/* Adds the entry in hand, unless it has been added, and says whether it did. */
static bool add_once(const struct summer *summer, struct exact_weight *weight, bool is_self)
{
	if (weight->counted == summer->entry)
		return false;
	weight->counted = summer->entry;
	weight->total += summer->amount;
	weight->self += is_self ? summer->amount : 0;
	return true;
}

static int add_to_address(struct summer *summer, size_t at, size_t owner)
{
	const struct position *positions = summer->positions.items;
	struct line_sums *sums = summer->sums;
	uint32_t frame = profile_stack(summer->profile, positions[at].stack)->frame;
	const uint32_t *known = id_map_find(&summer->addresses, frame);
	uint32_t id = known ? *known : (uint32_t)sums->addresses.count;
	if (!known) {
		TRY(vector_append(&sums->addresses,
				  (struct address_sum){frame, .level = positions[at].level}));
		TRY(id_map_set(&summer->addresses, frame, id));
	}
	struct address_sum *sum = &sums->addresses.items[id];
	if (add_once(summer, &sum->exact, at == owner) && owner < at &&
	    positions[owner].stack == positions[at].stack)
		sum->exact_inlined += summer->amount;
	return 0;
}

/* The position that gets the self weight. For a wait it is the innermost outside the kernel. */
static size_t find_owner(const struct summer *summer, bool is_wait)
{
	for (size_t at = 0; is_wait && at < summer->positions.count; at++)
		if (summer->profile->labels.items[summer->positions.items[at].label].kind !=
		    LABEL_KERNEL)
			return at;
	return 0;
}

/* `entry` is NULL for the stack of a waker, which gives no self weight. */
static int add_stack(struct summer *summer, uint32_t stack, const struct profile_entry *entry)
{
	if (!summer->passes_a_root.items[stack])
		return 0;
	TRY(find_positions(summer, stack));
	const struct position *positions = summer->positions.items;
	size_t owner = entry ? find_owner(summer, entry->state != TASK_RUNNING) : SIZE_MAX;
	for (size_t at = 0, calls = 0; at < summer->positions.count; at++) {
		uint32_t id = summer->root_of.items[positions[at].label];
		if (id == NONE || !positions[at].stack)
			continue;
		add_once(summer, &summer->sums->all.items[id].exact, at == owner);
		if (id == 0) {
			summer->sums->has_recursion |= ++calls > 1;
			TRY(add_to_address(summer, at, owner));
		}
		for (size_t inner = at + 1;
		     inner-- && positions[inner].stack == positions[at].stack;) {
			TRY(find_line(summer, &positions[inner], &id));
			add_once(summer, &summer->sums->all.items[id].exact, inner == owner);
		}
	}
	return 0;
}

static int compare_lines(const void *first, const void *second, void *context)
{
	const struct line_sum *all = context;
	const struct line_sum *a = &all[*(const uint32_t *)first],
			      *b = &all[*(const uint32_t *)second];
	return COMPARE(a->parent, b->parent)	       ?: COMPARE(b->exact.total, a->exact.total)
	       ?: COMPARE(b->exact.self, a->exact.self) ?: COMPARE(a->line, b->line) ?: COMPARE(a, b);
}

static int list_children(struct line_sums *sums, size_t root_count)
{
	for (size_t id = root_count; id < sums->all.count; id++)
		TRY(vector_append(&sums->children, (uint32_t)id));
	if (sums->children.count)
		qsort_r(sums->children.items, sums->children.count, sizeof(uint32_t), compare_lines,
			sums->all.items);
	for (size_t i = 0; i < sums->children.count; i++) {
		struct line_sum *parent =
			&sums->all.items[sums->all.items[sums->children.items[i]].parent];
		if (!parent->child_count++)
			parent->first_child = (uint32_t)i;
	}
	return 0;
}

/* Turns amounts into units. It rounds their running sum, so that `exact` of them make `units`. */
struct rounder {
	uint64_t exact;
	uint64_t units;
	unsigned __int128 taken;
	uint64_t given;
};

static uint64_t round_next(struct rounder *rounder, uint64_t amount)
{
	if (!rounder->exact)
		return 0;
	uint64_t before = rounder->given;
	rounder->taken += amount;
	rounder->given =
		(uint64_t)((rounder->taken * rounder->units + rounder->exact / 2) / rounder->exact);
	return rounder->given - before;
}

struct rounders {
	struct rounder self;
	struct rounder rest; /* of the total */
};

/*
 * Parts that make up the whole of a function must add up to the figures that its table has rounded.
 * `total` is the sum of the parts.
 */
static struct rounders rounders_for(const struct line_sums *sums, const struct line_sum *whole,
				    uint64_t total)
{
	const struct rounder plain = {sums->table->tree->weights.divisor, .units = 1};
	struct rounders rounders = {plain, plain};
	if (whole->parent == NONE)
		rounders.self = (struct rounder){whole->exact.self, .units = whole->self};
	if (whole->parent == NONE && total == whole->exact.total)
		rounders.rest = (struct rounder){total - whole->exact.self,
						 .units = whole->total - whole->self};
	return rounders;
}

static void round_children(struct line_sums *sums, const struct line_sum *parent)
{
	uint64_t total = 0;
	for (size_t i = 0; i < parent->child_count; i++)
		total += line_sums_child(sums, parent, i)->exact.total;
	struct rounders rounders = rounders_for(sums, parent, total);
	for (size_t i = 0; i < parent->child_count; i++) {
		struct line_sum *line =
			&sums->all.items[sums->children.items[parent->first_child + i]];
		line->self = round_next(&rounders.self, line->exact.self);
		line->total = line->self +
			      round_next(&rounders.rest, line->exact.total - line->exact.self);
	}
}

static void round_addresses(struct line_sums *sums)
{
	uint64_t total = 0;
	vector_for_each(sum, &sums->addresses)
		total += sum->exact.total;
	struct rounders rounders = rounders_for(sums, &sums->all.items[0], total);
	vector_for_each(sum, &sums->addresses) {
		uint64_t called = sum->exact.total - sum->exact.self - sum->exact_inlined;
		sum->self = round_next(&rounders.self, sum->exact.self);
		sum->self += round_next(&rounders.rest, sum->exact_inlined);
		sum->total = sum->self + round_next(&rounders.rest, called);
	}
}

int line_sums_build(struct line_sums *sums, const struct function_table *table,
		    const struct function_list *functions)
{
	const struct profile *profile = table->profile;
	CLEANUP(summer_deinit) struct summer summer = {.sums = sums, .profile = profile};
	sums->table = table;
	if (!functions->sums.count)
		return 0;
	TRY(add_roots(&summer, functions));
	TRY(mark_stacks(&summer));
	TRY(vector_resize(&summer.places, profile->frame_labels.count));
	vector_for_each(weighed, &table->tree->weights.entries) {
		const struct profile_entry *entry = &profile->entries.items[weighed->entry];
		summer.entry++;
		summer.amount = weighed->amount;
		TRY(add_stack(&summer, entry->stack, entry));
		if (table->tree->query.weight == WEIGHT_WAKERS)
			TRY(add_stack(&summer, entry->waker.stack, NULL));
	}
	TRY(list_children(sums, functions->sums.count));
	vector_for_each(parent, &sums->all)
		round_children(sums, parent);
	round_addresses(sums);
	return 0;
}

void line_sums_deinit(struct line_sums *sums)
{
	vector_deinit(&sums->all);
	vector_deinit(&sums->children);
	vector_deinit(&sums->addresses);
}

bool line_sums_has_lines(const struct line_sums *sums, const struct line_sum *function)
{
	for (size_t i = 0; i < function->child_count; i++)
		if (line_sums_child(sums, function, i)->line)
			return true;
	return false;
}

int line_sums_probe(const struct profile *profile, const struct profile_label *function,
		    struct line_sum *found)
{
	*found = (struct line_sum){.function = function, .file = ""};
	struct place places[EVENT_LINES_MAX];
	for (uint32_t frame = 1, tried = 0;
	     frame < profile->frame_names.count && tried < FRAMES_TRIED_MAX; frame++) {
		struct profile_frame_names names = profile->frame_names.items[frame];
		for (uint32_t level = 0; level < names.count; level++) {
			uint32_t label = profile->frame_labels.items[names.first + level];
			if (!label_is_alike(&profile->labels.items[label], function))
				continue;
			tried++;
			TRY(locate_frame(profile, frame, places));
			*found = (struct line_sum){function, places[level].file, places[level].line,
						   frame, .level = level};
			if (found->line)
				return 0;
		}
	}
	return 0;
}

int line_sums_probe_modules(const struct profile *profile, bool only_python, bool *has_lines)
{
	AUTO_VECTOR id_list tried = {0};
	TRY(vector_resize(&tried, profile->recording->modules.count + 1));
	struct place places[EVENT_LINES_MAX];
	bool has_any = false;
	for (uint32_t frame = 1; frame < profile->frame_names.count; frame++) {
		struct profile_frame_names names = profile->frame_names.items[frame];
		uint32_t module = names.count ? profile_frame_label(profile, frame, 0)->module : 0;
		if (!module || has_lines[module] ||
		    tried.items[module]++ >= MODULE_FRAMES_TRIED_MAX)
			continue;
		if (only_python &&
		    !(recording_module(profile->recording, module)->flags & MODULE_PYTHON))
			continue;
		places[0].line = 0;
		TRY(locate_frame(profile, frame, places));
		has_lines[module] = places[0].line;
		has_any |= has_lines[module];
	}
	return has_any;
}
