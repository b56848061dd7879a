#include "report/analysis/call_paths.h"

static int descend(struct call_paths *paths, uint32_t *path, uint32_t label)
{
	const struct profile_label *is = &paths->profile->labels.items[label];
	const uint32_t *first = id_map_find(&paths->functions, (uintptr_t)is->function);
	uint64_t key = id_map_key(*path, first ? *first : label);
	if (!first)
		TRY(id_map_set(&paths->functions, (uintptr_t)is->function, label));
	const uint32_t *known = id_map_find(&paths->children, key);
	if (known) {
		*path = *known;
		return 0;
	}
	const struct call_path *parent = &paths->all.items[*path];
	bool has_unknown = parent->has_unknown || is->marker == LABEL_MARKER_TRUNCATED ||
			   is->marker == LABEL_MARKER_GAP;
	TRY(vector_append(&paths->all,
			  (struct call_path){*path, label, parent->length + 1, has_unknown}));
	*path = (uint32_t)paths->all.count - 1;
	return id_map_set(&paths->children, key, *path);
}

int call_paths_find(struct call_paths *paths, uint32_t stack, uint32_t *path)
{
	if (stack >= paths->by_stack.count)
		TRY(vector_resize(&paths->by_stack, (size_t)stack + 1));
	*path = paths->by_stack.items[stack];
	if (*path)
		return 0;
	if (!paths->all.count)
		TRY(vector_resize(&paths->all, 1));
	TRY(profile_stack_path(paths->profile, stack, &paths->labels));
	vector_for_each(label, &paths->labels.labels)
		TRY(descend(paths, path, *label));
	paths->by_stack.items[stack] = *path;
	return 0;
}

uint32_t call_paths_common(const struct call_paths *paths, uint32_t a, uint32_t b)
{
	/* A path has a higher number than its parent. */
	while (a != b) {
		uint32_t *higher = a > b ? &a : &b;
		*higher = paths->all.items[*higher].parent;
	}
	return a;
}

void call_paths_deinit(struct call_paths *paths)
{
	vector_deinit(&paths->all);
	vector_deinit(&paths->by_stack);
	id_map_deinit(&paths->functions);
	id_map_deinit(&paths->children);
	profile_path_deinit(&paths->labels);
}
