#include "lib/profile/python/hiding.h"

#include "lib/profile/python/waits.h"
#include "profile/python.h"
#include "profile/roles.h"

bool python_has_frames_to_hide(const struct profile *profile)
{
	bool has_script = false, has_interpreter = false;
	vector_for_each(label, &profile->labels) {
		has_script |= label_is_script(label);
		has_interpreter |= label_is_interpreter(label);
	}
	return has_script && has_interpreter;
}

struct profile_label python_gil_label(void)
{
	return (struct profile_label){.name = "[gil]",
				      .function = "[gil]",
				      .file = "",
				      .raw = "",
				      .kind = LABEL_UNKNOWN,
				      .python = PYTHON_INTERPRETER};
}

/*
 * Whether a function of the C library does the interpreter's routine work: it allocates, copies or
 * compares. A stripped library has no names for most of those.
 */
static bool is_routine_work(const struct profile_label *label)
{
	static const char *const parts[] = {"alloc", "free", "mem", "str", "wcs", "tls_get_addr"};
	for (size_t i = 0; i < ARRAY_LENGTH(parts); i++)
		if (strstr(label->function, parts[i]))
			return true;
	return label->unnamed;
}

static const struct profile_label *label_at(const struct profile *profile,
					    const struct profile_path *path, size_t depth)
{
	return &profile->labels.items[path->labels.items[depth]];
}

/* The length of the path without the routine work at its end, if the interpreter asked for that. */
static size_t cut_routine_work(const struct profile *profile, const struct profile_path *path)
{
	size_t end = path->labels.count, first = end;
	while (first && !label_at(profile, path, first - 1)->python &&
	       label_is_system_library(profile, label_at(profile, path, first - 1)))
		first--;
	bool is_cut = first && first < end && label_at(profile, path, first - 1)->python &&
		      is_routine_work(label_at(profile, path, first));
	return is_cut ? first : end;
}

/* The depth of the outermost Python function, or SIZE_MAX. A folded line's waker does not count. */
static size_t find_script(const struct profile *profile, const struct profile_path *path)
{
	for (size_t depth = 0; depth < path->labels.count; depth++) {
		if (label_at(profile, path, depth)->marker == LABEL_MARKER_SEPARATOR)
			break;
		if (label_is_script(label_at(profile, path, depth)))
			return depth;
	}
	return SIZE_MAX;
}

/*
 * Where the C stack is cut, the script's outer frames follow the marker, with no evaluator. The
 * marker then stands only for frames that are hidden anyway, unless a second one says that more are
 * missing.
 */
static bool stands_for_hidden(const struct profile *profile, const struct profile_path *path,
			      size_t depth)
{
	const struct profile_label *outer = depth ? label_at(profile, path, depth - 1) : NULL;
	enum label_marker marker = label_at(profile, path, depth)->marker;
	return (marker == LABEL_MARKER_TRUNCATED || marker == LABEL_MARKER_GAP) &&
	       label_at(profile, path, depth + 1)->kind == LABEL_PYTHON &&
	       (!outer || (outer->kind != LABEL_MARKER && outer->python != PYTHON_EVALUATOR));
}

void python_hide_frames(const struct profile *profile, struct profile_path *path,
			uint32_t gil_label)
{
	size_t script = find_script(profile, path);
	if (script == SIZE_MAX)
		return;
	size_t gil = python_find_gil_wait(profile, path), end = cut_routine_work(profile, path);
	size_t kept = 0;
	bool is_collecting = false;
	uint32_t *labels = path->labels.items;
	for (size_t depth = 0; depth < end; depth++) {
		const struct profile_label *label = label_at(profile, path, depth);
		bool is_start_up = depth < script && (label_is_startup(label) ||
						      label_is_system_library(profile, label));
		is_start_up |= depth + 1 == script && stands_for_hidden(profile, path, depth);
		/* A collection is no part of the function that it interrupts, so it keeps a frame.
		 */
		bool starts_collection = label->python == PYTHON_COLLECTOR && !is_collecting;
		is_collecting = label_is_interpreter(label) && (is_collecting || starts_collection);
		if (depth + 1 == gil)
			labels[kept++] = gil_label;
		else if (starts_collection || !(is_start_up || label_is_interpreter(label)))
			labels[kept++] = labels[depth];
	}
	path->labels.count = kept;
}
