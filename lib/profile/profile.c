#include "profile/profile.h"

void profile_deinit(struct profile *profile)
{
	vector_deinit(&profile->inputs);
	vector_deinit(&profile->info);
	vector_deinit(&profile->tallies);
	vector_deinit(&profile->notes);
	vector_deinit(&profile->sources);
	vector_deinit(&profile->threads);
	vector_deinit(&profile->entries);
	vector_deinit(&profile->values);
	vector_deinit(&profile->readings);
	vector_deinit(&profile->samples);
	vector_deinit(&profile->intervals);
	vector_deinit(&profile->modules);
	stack_table_deinit(&profile->stacks);
	vector_deinit(&profile->labels);
	vector_deinit(&profile->frame_names);
	vector_deinit(&profile->frame_labels);
	vector_deinit(&profile->naming_notes);
	string_pool_deinit(&profile->strings);
}

const char *profile_info(const struct profile *profile, const char *key)
{
	vector_for_each(info, &profile->info)
		if (strcmp(info->key, key) == 0)
			return info->value;
	return NULL;
}

const char *profile_module_name(const struct profile *profile, uint32_t module)
{
	return module ? basename(profile_module(profile, module)->path) : "";
}

uint64_t profile_thread_life(const struct profile_thread *thread)
{
	uint64_t life = 0;
	for (size_t state = 0; state < TASK_STATE_COUNT; state++)
		life += thread->time[state];
	return life;
}

int profile_stack_path(const struct profile *profile, uint32_t stack, struct profile_path *path)
{
	path->labels.count = 0;
	for (; stack; stack = stack_table_stack(&profile->stacks, stack)->parent) {
		uint32_t frame = stack_table_stack(&profile->stacks, stack)->frame;
		struct profile_frame_names names = profile->frame_names.items[frame];
		while (names.count--)
			TRY(vector_append(&path->labels,
					  profile->frame_labels.items[names.first + names.count]));
	}
	uint32_t *labels = path->labels.items;
	for (size_t low = 0, high = path->labels.count; low + 1 < high; low++, high--) {
		uint32_t inner = labels[low];
		labels[low] = labels[high - 1];
		labels[high - 1] = inner;
	}
	return 0;
}

void profile_path_deinit(struct profile_path *path)
{
	vector_deinit(&path->labels);
}

const char *label_kind_name(enum label_kind kind)
{
	static const char *const names[] = {"program", "library", "kernel", "jit", "unknown",
					    "marker",  "wait",	  "thread", "root"};
	return names[kind];
}
