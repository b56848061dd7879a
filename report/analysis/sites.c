#include "report/analysis/sites.h"

static const struct profile_label *label_at(const struct site_finder *finder, size_t depth)
{
	return &finder->profile->labels.items[finder->path.labels.items[depth]];
}

static enum wait_cause cause_at(struct site_finder *finder, size_t depth)
{
	uint8_t *known = &finder->label_causes.items[finder->path.labels.items[depth]];
	if (!*known) {
		const struct profile_label *label = label_at(finder, depth);
		*known = 1 + cause_of_function(label->function, label->kind == LABEL_KERNEL);
	}
	return *known - 1;
}

static bool starts_with_any(const char *text, const char *const *prefixes)
{
	for (; *prefixes; prefixes++)
		if (!strncmp(text, *prefixes, strlen(*prefixes)))
			return true;
	return false;
}

/* Whether the frame is the C or C++ library's. In a static program only its name can tell. */
static bool is_system_library(struct site_finder *finder, size_t depth)
{
	static const char *const modules[] = {"libc.so", "libc-",     "libpthread",
					      "librt.",	 "libstdc++", "libc++",
					      "ld-",	 "[vdso]",    NULL};
	static const char *const names[] = {"__", "std::", "futex_", "lll_", "syscall", NULL};
	const struct profile_label *label = label_at(finder, depth);
	return starts_with_any(recording_module_name(finder->profile->recording, label->module),
			       modules) ||
	       starts_with_any(label->function, names) || cause_at(finder, depth) != CAUSE_OTHER;
}

/* The cause of the innermost frame that has one, among those from `first` up to `end`. */
static enum wait_cause innermost_cause(struct site_finder *finder, size_t first, size_t end)
{
	while (end-- > first)
		if (cause_at(finder, end) != CAUSE_OTHER)
			return cause_at(finder, end);
	return CAUSE_OTHER;
}

/* Makes the innermost frame that is not the scheduler's the site's `call`, if there is one. */
static void find_kernel_call(const struct site_finder *finder, struct site *site)
{
	for (uint32_t depth = (uint32_t)finder->path.labels.count; depth-- && !site->call;) {
		const struct profile_label *label = label_at(finder, depth);
		if (!strstr(label->function, "sched") && !strstr(label->function, "wake_up"))
			*site = (struct site){NULL, label->name, site->cause, depth};
	}
}

/* A stack is the program's frames, then the library's, then the kernel's; any may be absent. */
static struct site read_path(struct site_finder *finder)
{
	size_t end = finder->path.labels.count, kernel = end;
	while (kernel && label_at(finder, kernel - 1)->kind == LABEL_KERNEL)
		kernel--;
	size_t library = kernel;
	while (library && is_system_library(finder, library - 1))
		library--;

	struct site site = {.cause = innermost_cause(finder, kernel, end)};
	enum wait_cause library_cause = innermost_cause(finder, library, kernel);
	/* The kernel's frames show joining a thread as a futex wait. Only the library's tell. */
	if (site.cause == CAUSE_OTHER || (site.cause == CAUSE_LOCK && library_cause == CAUSE_CHILD))
		site.cause = library_cause;
	if (kernel)
		site.depth = (uint32_t)(library ? library : kernel) - 1;
	if (library)
		site.function = label_at(finder, library - 1)->name;
	if (library < kernel)
		site.call = label_at(finder, library ? library : kernel - 1)->name;
	else if (!kernel)
		find_kernel_call(finder, &site);
	return site;
}

int site_of_stack(struct site_finder *finder, uint32_t stack, struct site *site)
{
	*site = (struct site){.cause = CAUSE_UNKNOWN};
	if (!stack)
		return 0;
	const uint32_t *known = id_map_find(&finder->by_stack, stack);
	if (known) {
		*site = finder->sites.items[*known];
		return 0;
	}
	TRY(vector_resize(&finder->label_causes, finder->profile->labels.count));
	TRY(profile_stack_path(finder->profile, stack, &finder->path));
	*site = read_path(finder);
	TRY(vector_append(&finder->sites, *site));
	return id_map_set(&finder->by_stack, stack, (uint32_t)finder->sites.count - 1);
}

int site_of_wait(struct site_finder *finder, enum task_state state, uint32_t stack,
		 struct site *site)
{
	if (state != TASK_RUNNABLE && state != TASK_STOPPED)
		return site_of_stack(finder, stack, site);
	*site = (struct site){.cause = state == TASK_RUNNABLE ? CAUSE_CPU : CAUSE_STOPPED};
	return 0;
}

static int compare_names(const char *a, const char *b)
{
	return a == b ? 0 : strcmp(a ? a : "", b ? b : "");
}

int site_compare(const struct site *a, const struct site *b)
{
	if (a->cause != b->cause)
		return COMPARE(a->cause, b->cause);
	int order = compare_names(a->function, b->function);
	return order ? order : compare_names(a->call, b->call);
}

void site_finder_deinit(struct site_finder *finder)
{
	profile_path_deinit(&finder->path);
	vector_deinit(&finder->sites);
	id_map_deinit(&finder->by_stack);
	vector_deinit(&finder->label_causes);
}
