#include "record/target/attach.h"

#include <sys/resource.h>

#include "base/units.h"
#include "record/procfs.h"

enum {
	/*
	 * Only a process that never stops making threads gets this far, and its new threads inherit
	 * the events anyway.
	 */
	ROUNDS_MAX = 16,
	SPARE_DESCRIPTORS = 64, /* for the output and for mapped files */
	/* A plan is cut back before the limit is reached, since threads and files may yet come. */
	HEADROOM_DIVISOR = 8,
};

void attach_raise_limit(void)
{
	struct rlimit limit;
	if (getrlimit(RLIMIT_NOFILE, &limit))
		return;
	/* Root may raise the hard limit too, up to the default of fs.nr_open. */
	rlim_t highest = MAX(limit.rlim_max, 1 << 20);
	if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){highest, highest})) {
		limit.rlim_cur = limit.rlim_max;
		(void)setrlimit(RLIMIT_NOFILE, &limit);
	}
}

static size_t descriptors_needed(const struct events *events, size_t threads, unsigned scopes)
{
	return events->open.count + threads * events_per_thread(events, scopes) +
	       RING_KIND_COUNT * events->rings->pairs.count + SPARE_DESCRIPTORS;
}

static size_t descriptors_wanted(const struct events *events, size_t threads, size_t siblings)
{
	size_t needed = descriptors_needed(events, threads, SCOPE_TARGET_ANYWHERE) +
			siblings * events_per_thread(events, SCOPE_SIBLINGS);
	return needed + needed / HEADROOM_DIVISOR;
}

int attach_fit_plan(struct plan *plan, struct rings *rings, size_t threads, size_t siblings)
{
	const struct events events = {.plan = plan, .rings = rings};
	CLEANUP(buffer_deinit) struct buffer costs = {0};
	struct rlimit limit;
	if (getrlimit(RLIMIT_NOFILE, &limit))
		return 0;
	if (descriptors_wanted(&events, threads, siblings) > limit.rlim_cur)
		plan_shed_tracepoint(plan);
	size_t wanted = 0;
	for (;;) {
		size_t needed = descriptors_wanted(&events, threads, siblings);
		wanted = MAX(wanted, needed);
		const char *cost = needed > limit.rlim_cur ? plan_open_fewer(plan) : NULL;
		if (!cost)
			break;
		buffer_printf(&costs, "%s%s", costs.size ? ", or " : "", cost);
	}
	TRY(buffer_status(&costs));
	if (!costs.size)
		return 0;
	return notes_add(
		&plan->notes,
		"recording without %s: descriptors are short for %s threads; raise their limit ('ulimit -n %zu' as root), or use -G",
		buffer_text(&costs), units_count(threads + siblings).text, wanted);
}

int attach_check_limit(const struct events *events, size_t threads, unsigned scopes,
		       struct error *error)
{
	struct rlimit limit;
	size_t needed = descriptors_needed(events, threads, scopes);
	if (getrlimit(RLIMIT_NOFILE, &limit) || needed <= limit.rlim_cur)
		return 0;
	return error_set(
		error, EMFILE,
		"attaching to %s threads takes %s descriptors, and the hard limit is %s; raise it ('ulimit -n %zu' as root), or use -G",
		units_count(threads).text, units_count(needed).text,
		units_count(limit.rlim_cur).text, needed);
}

static int list_new_threads(uint32_t pid, const struct id_map *attached, struct id_list *threads)
{
	threads->ids.count = 0;
	if (procfs_list_threads(pid, threads) == -ENOMEM)
		return -ENOMEM;
	size_t kept = 0;
	vector_for_each(tid, &threads->ids)
		if (!id_map_find(attached, *tid))
			threads->ids.items[kept++] = *tid;
	threads->ids.count = kept;
	return 0;
}

/* The threads that the first round finds may have inherited events only if `is_descendant`. */
static int attach(struct events *events, uint32_t pid, unsigned scopes, bool is_descendant,
		  struct id_map *attached, struct duplicates *duplicates, struct error *error)
{
	AUTO_VECTOR struct id_list threads = {0};
	for (int round = 0; round < ROUNDS_MAX; round++) {
		TRY(list_new_threads(pid, attached, &threads));
		if (!threads.ids.count)
			break;
		TRY(attach_check_limit(events, threads.ids.count, scopes, error));
		vector_for_each(tid, &threads.ids) {
			int result = events_open_thread(events, *tid, scopes, error);
			if (result != -ESRCH)
				TRY(result);
			error->message[0] = '\0';
			TRY(id_map_set(attached, *tid, pid));
			if ((round > 0 || is_descendant) && scopes & SCOPE_TARGET)
				TRY(duplicates_suspect(duplicates, *tid));
		}
	}
	return 0;
}

int attach_process(struct events *events, uint32_t pid, unsigned scopes, struct id_map *attached,
		   struct duplicates *duplicates, struct error *error)
{
	return attach(events, pid, scopes, false, attached, duplicates, error);
}

int attach_descendant(struct events *events, uint32_t pid, struct id_map *attached,
		      struct duplicates *duplicates, struct error *error)
{
	return attach(events, pid, SCOPE_TARGET_ANYWHERE, true, attached, duplicates, error);
}
