#include "profile/profile.h"

#include "lib/profile/refiner.h"
#include "profile/critical_path.h"
#include "profile/reshape.h"

void profile_deinit(struct profile *profile)
{
	vector_deinit(&profile->sources);
	vector_deinit(&profile->threads);
	vector_deinit(&profile->entries);
	vector_deinit(&profile->values);
	vector_deinit(&profile->wakes);
	vector_deinit(&profile->fd_waits);
	refiner_destroy(profile->refiner);
	vector_deinit(&profile->labels);
	vector_deinit(&profile->frame_names);
	vector_deinit(&profile->frame_labels);
	vector_deinit(&profile->naming_notes);
	identity_list_deinit(&profile->identities);
	reshaper_destroy(profile->reshaper);
	if (profile->path)
		critical_path_deinit(profile->path);
	free(profile->path);
}

uint64_t profile_frame(const struct profile *profile, uint32_t id, struct event_frame *frame)
{
	return jit_dates_frame(&profile->refiner->dates, id, frame);
}

const struct profile_label *profile_leaf_label(const struct profile *profile, uint32_t stack)
{
	if (profile->reshaper)
		return &profile->labels.items[reshaper_leaf(profile->reshaper, stack)];
	uint32_t frame = profile_stack(profile, stack)->frame;
	return profile_frame_label(profile, frame, profile->frame_names.items[frame].count - 1);
}

uint64_t profile_thread_life(const struct profile_thread *thread)
{
	uint64_t life = 0;
	for (size_t state = 0; state < TASK_STATE_COUNT; state++)
		life += thread->time[state];
	return life;
}

int profile_recorded_path(const struct profile *profile, uint32_t stack, struct profile_path *path)
{
	path->labels.count = 0;
	for (; stack; stack = profile_stack(profile, stack)->parent) {
		uint32_t frame = profile_stack(profile, stack)->frame;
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

int profile_stack_path(const struct profile *profile, uint32_t stack, struct profile_path *path)
{
	TRY(profile_recorded_path(profile, stack, path));
	if (profile->reshaper)
		reshaper_apply(profile->reshaper, path);
	return 0;
}

void profile_path_deinit(struct profile_path *path)
{
	vector_deinit(&path->labels);
}

const char *label_kind_name(enum label_kind kind)
{
	static const char *const names[] = {"program", "library", "kernel", "jit",    "python",
					    "unknown", "marker",  "wait",   "thread", "root"};
	return names[kind];
}
