#include "profile/sites.h"

#include "lib/profile/python/waits.h"
#include "lib/profile/waits/hints.h"
#include "profile/python.h"
#include "profile/roles.h"

static const struct profile_label *label_at(const struct site_finder *finder, size_t depth)
{
	return &finder->profile->labels.items[finder->path.labels.items[depth]];
}

/* In a static program, only their names tell the C library's functions. */
static bool has_library_name(const char *name)
{
	static const char *const prefixes[] = {"__", "futex_", "lll_", "syscall"};
	for (size_t i = 0; i < ARRAY_LENGTH(prefixes); i++)
		if (!strncmp(name, prefixes[i], strlen(prefixes[i])))
			return true;
	return false;
}

static struct site_clue clue_at(struct site_finder *finder, size_t depth)
{
	struct site_clue *clue = &finder->clues.items[finder->path.labels.items[depth]];
	if (clue->known)
		return *clue;
	const struct profile_label *label = label_at(finder, depth);
	clue->known = true;
	if (label_is_script(label)) {
		clue->cause = CAUSE_OTHER;
		return *clue;
	}
	clue->cause = cause_of_function(label->function, label->kind == LABEL_KERNEL);
	clue->hint = label->unnamed ? HINT_NONE : hint_of_function(label->function);
	clue->is_library = clue->cause != CAUSE_OTHER || has_library_name(label->function) ||
			   label_is_system_library(finder->profile, label);
	return *clue;
}

/* The cause of the innermost frame that has one, among those from `first` up to `end`. */
static enum wait_cause innermost_cause(struct site_finder *finder, size_t first, size_t end)
{
	while (end-- > first)
		if (clue_at(finder, end).cause != CAUSE_OTHER)
			return clue_at(finder, end).cause;
	return CAUSE_OTHER;
}

/* Makes the innermost frame that is not the scheduler's the site's `call`, if there is one. */
static void find_kernel_call(const struct site_finder *finder, struct site *site)
{
	for (uint32_t depth = (uint32_t)finder->path.labels.count; depth-- && !site->call;) {
		const struct profile_label *label = label_at(finder, depth);
		if (!strstr(label->function, "sched") && !strstr(label->function, "wake_up"))
			*site = (struct site){
				.call = label->name, .cause = site->cause, .depth = depth};
	}
}

bool site_is_telling_caller(const struct profile_label *label)
{
	/* The JVM enters Java code through one of its StubRoutines. */
	if (label->kind == LABEL_JIT)
		return !label->unnamed && !strstr(label->function, "StubRoutines");
	return label->kind != LABEL_MARKER && !label_is_startup(label);
}

bool site_is_nameless(const struct profile_label *label)
{
	return label->unnamed ||
	       (label->kind == LABEL_JIT && !strcmp(label->function, "Interpreter"));
}

/*
 * Walks outwards through the library's frames and the program's wrappers, and sets the site's
 * `origin`. Gives the hints that it met, as bits.
 */
static unsigned read_wrappers(struct site_finder *finder, size_t library, size_t kernel,
			      struct site *site)
{
	unsigned hints = 0;
	for (size_t depth = kernel; depth-- && depth + SITE_WRAPPERS_MAX >= site->depth;) {
		const struct profile_label *label = label_at(finder, depth);
		if (!site_is_telling_caller(label))
			break;
		struct site_clue clue = clue_at(finder, depth);
		/* The C library's own names have given the cause already. */
		if (clue.cause == CAUSE_OTHER)
			hints |= 1U << clue.hint;
		if (depth >= library || site_is_nameless(label) || clue.is_library)
			continue;
		site->origin = (uint32_t)depth;
		if (clue.hint == HINT_NONE || clue.hint == HINT_GO_SCHEDULER)
			break;
	}
	return hints;
}

/*
 * Gives the site to the innermost of the Python functions that are nearest to the user's own. One
 * that only waits for its caller, such as Event.wait, gives way to that caller.
 */
static void find_script(const struct site_finder *finder, size_t library, struct site *site)
{
	enum python_role best = PYTHON_EVALUATOR;
	bool is_wrapper = false;
	for (size_t depth = library; depth-- && best < PYTHON_OWN;) {
		const struct profile_label *label = label_at(finder, depth);
		/* Outside a marker, the function that is wanted may be among the missing ones. */
		if (site->in_script && (label->kind == LABEL_MARKER || label->starts_process))
			break;
		if (label->python < best + !is_wrapper)
			continue;
		is_wrapper = python_is_wait_wrapper(label);
		best = label->python;
		site->function = label->name;
		site->origin = (uint32_t)depth;
		site->in_script = true;
	}
}

/* Corrects the cause of a wait in a call that programs use for many ends. */
static void guess_cause(struct site *site, unsigned hints)
{
	enum wait_cause cause = site->cause;
	bool is_bare = cause == CAUSE_FUTEX || cause == CAUSE_OTHER;
	if (!is_bare && cause != CAUSE_CONDITION && cause != CAUSE_POLL)
		return;
	bool has_limit = site->call && (strstr(site->call, "timed") || strstr(site->call, "clock"));
	if ((hints & 1U << HINT_LOCK) && !(hints & 1U << HINT_ANY_USE))
		site->cause = CAUSE_LOCK;
	else if ((hints & 1U << HINT_SLEEP) && cause == CAUSE_CONDITION && has_limit)
		site->cause = CAUSE_TIMER;
	else if ((hints & 1U << HINT_CONDITION) && is_bare)
		site->cause = CAUSE_CONDITION;
	site->guessed = site->cause != cause;
}

/* A stack is the program's frames, then the library's, then the kernel's; any may be absent. */
static struct site read_path(struct site_finder *finder)
{
	size_t end = finder->path.labels.count, kernel = end;
	while (kernel && label_at(finder, kernel - 1)->kind == LABEL_KERNEL)
		kernel--;
	size_t library = kernel;
	while (library && clue_at(finder, library - 1).is_library)
		library--;

	struct site site = {.cause = innermost_cause(finder, kernel, end)};
	enum wait_cause library_cause = innermost_cause(finder, library, kernel);
	/* To the kernel, a mutex, a condition variable and a join are all futexes. */
	bool is_futex = library_cause == CAUSE_LOCK || library_cause == CAUSE_CONDITION ||
			library_cause == CAUSE_CHILD;
	if (site.cause == CAUSE_OTHER || (site.cause == CAUSE_FUTEX && is_futex))
		site.cause = library_cause;
	if (kernel)
		site.depth = (uint32_t)(library ? library : kernel) - 1;
	if (library)
		site.function = label_at(finder, library - 1)->name;
	if (library < kernel)
		site.call = label_at(finder, library ? library : kernel - 1)->name;
	else if (!kernel)
		find_kernel_call(finder, &site);
	site.origin = site.depth;
	unsigned hints = read_wrappers(finder, library, kernel, &site);
	if (!python_settle_cause(finder->profile, &finder->path, library, &site))
		guess_cause(&site, hints);
	find_script(finder, library, &site);
	site.in_go_scheduler = hints & 1U << HINT_GO_SCHEDULER && site.cause != CAUSE_LOCK;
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
	TRY(vector_resize(&finder->clues, finder->profile->labels.count));
	TRY(profile_recorded_path(finder->profile, stack, &finder->path));
	*site = read_path(finder);
	/* Flags such as --hide change the frames that name the place, but not its cause. */
	if (finder->profile->reshaper) {
		struct site recorded = *site;
		TRY(profile_stack_path(finder->profile, stack, &finder->path));
		*site = read_path(finder);
		site->cause = recorded.cause;
		site->guessed = recorded.guessed;
		site->in_go_scheduler = recorded.in_go_scheduler;
	}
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
	vector_deinit(&finder->clues);
}
