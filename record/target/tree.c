#include "record/target/tree.h"

#include "base/clock.h"
#include "base/units.h"
#include "record/events/permission.h"
#include "record/target/attach.h"

#define FORK_TIME_MAX NS_PER_S
#define POLL_INTERVAL (5 * NS_PER_MS)

enum {
	/* Only a line of processes that each fork as fast as we attach gets this far. */
	ROUNDS_MAX = 32,
	NAMED_MAX = 8, /* of the refused processes, in the note */
	/* Most forks end at once, so the interval grows to this part of the time since attaching.
	 */
	POLL_DIVISOR = 8,
};

static int adopt(struct tree *tree, const struct relative *process, struct family *added,
		 struct family *refused, struct error *error)
{
	size_t first = tree->events->open.count;
	int result = attach_descendant(tree->events, process->pid, tree->attached, tree->duplicates,
				       error);
	events_start_tracking(tree->events, first);
	if (!permission_denied(result))
		TRY(result);
	error->message[0] = '\0';
	return vector_append(&(result ? refused : added)->members, *process)
		       ? error_no_memory(error)
		       : 0;
}

/* Replaces `parents` with the processes of `found` that are new, and attaches to those. */
static int adopt_new(struct tree *tree, const struct family *found, struct id_list *parents,
		     struct family *added, struct family *refused, struct error *error)
{
	parents->ids.count = 0;
	vector_for_each(process, &found->members) {
		if (id_map_find(&tree->tried, process->pid))
			continue;
		if (id_map_set(&tree->tried, process->pid, 0) ||
		    vector_append(&parents->ids, process->pid))
			return error_no_memory(error);
		TRY(adopt(tree, process, added, refused, error));
	}
	return 0;
}

static int report_doubt(struct tree *tree, const char *reason, struct error *error)
{
	if (tree->told_of_doubt)
		return 0;
	tree->told_of_doubt = true;
	return note_announce(tree->events->capture, error,
			     "processes that started while attaching may be missing: %s", reason);
}

static int report_refused(struct tree *tree, const struct family *refused, struct error *error)
{
	size_t count = refused->members.count;
	if (!count)
		return 0;
	CLEANUP(buffer_deinit) struct buffer names = {0};
	for (size_t i = 0; i < MIN(count, NAMED_MAX); i++)
		buffer_printf(&names, "%s%s (pid %u)", i ? ", " : "",
			      refused->members.items[i].leader.comm, refused->members.items[i].pid);
	if (count > NAMED_MAX)
		buffer_printf(&names, " and %s more", units_count(count - NAMED_MAX).text);
	if (names.failed)
		return error_no_memory(error);
	return note_announce(
		tree->events->capture, error,
		"-p leaves out %s, since %s to another user or %s not dumpable; use sudo",
		buffer_text(&names), count == 1 ? "it belongs" : "they belong",
		count == 1 ? "is" : "are");
}

/* Attaches to `found`, then to the children that those had by then, and so on. Changes `found`. */
static int adopt_all(struct tree *tree, struct family *found, struct family *added,
		     struct error *error)
{
	AUTO_VECTOR struct family refused = {0};
	AUTO_VECTOR struct id_list parents = {0};
	for (int round = 0; found->members.count && round < ROUNDS_MAX; round++) {
		TRY(adopt_new(tree, found, &parents, added, &refused, error));
		found->members.count = 0;
		if (parents.ids.count)
			TRY(family_find(&parents, found, error));
	}
	if (found->members.count)
		TRY(report_doubt(tree, "they fork too fast; record their cgroup with -G", error));
	return report_refused(tree, &refused, error);
}

/* These may well have inherited the events, so a lack of descriptors does not end the recording. */
static int adopt_newborn(struct tree *tree, struct family *found, struct family *added,
			 struct error *error)
{
	int result = adopt_all(tree, found, added, error);
	if (result != -EMFILE && result != -ENFILE)
		return result;
	error->message[0] = '\0';
	return report_doubt(tree, "descriptors are short; raise 'ulimit -n'", error);
}

static int find_below(struct tree *tree, const struct id_list *roots, struct family *found,
		      struct error *error)
{
	vector_for_each(pid, &roots->ids)
		if (id_map_set(&tree->tried, *pid, 0))
			return error_no_memory(error);
	return family_find(roots, found, error);
}

int tree_attach(struct tree *tree, const struct id_list *roots, struct family *added,
		struct error *error)
{
	AUTO_VECTOR struct family found = {0};
	TRY(find_below(tree, roots, &found, error));
	TRY(attach_check_limit(tree->events, family_threads(&found), SCOPE_TARGET_ANYWHERE, error));
	return adopt_all(tree, &found, added, error);
}

int tree_attach_newborn(struct tree *tree, const struct id_list *roots,
			const struct family *earlier, struct family *added, struct error *error)
{
	AUTO_VECTOR struct family found = {0};
	TRY(find_below(tree, roots, &found, error));
	if (family_remove(&found, earlier))
		return error_no_memory(error);
	return adopt_newborn(tree, &found, added, error);
}

void tree_start_sampling(struct tree *tree, size_t first, const struct family *added)
{
	events_start_sampling(tree->events, first);
	uint64_t now = clock_now();
	if (!tree->began)
		tree->began = now;
	vector_for_each(process, &added->members)
		*id_map_find(&tree->tried, process->pid) =
			(uint32_t)MIN(now - tree->began, FORK_TIME_MAX);
}

/* By this time, every fork that we overtook has ended. */
static uint64_t settled_at(const struct tree *tree)
{
	return tree->began ? tree->began + FORK_TIME_MAX : 0;
}

static uint64_t enabled_at(const struct tree *tree, uint32_t pid)
{
	const uint32_t *delay = id_map_find(&tree->tried, pid);
	return tree->began + (delay ? *delay : 0);
}

int tree_take_fork(struct tree *tree, const struct perf_record *record, struct family *added,
		   struct error *error)
{
	uint32_t parent = record->family.parent_tid;
	if (record->time >= settled_at(tree) || !id_map_find(tree->attached, parent) ||
	    id_map_find(&tree->has_forked, parent))
		return 0;
	if (record->time > enabled_at(tree, record->family.parent_pid) &&
	    id_map_set(&tree->has_forked, parent, 0))
		return error_no_memory(error);
	/* A new thread's record has the id of its process, which has been tried already. */
	struct relative child = {.pid = record->pid};
	if (procfs_read_thread(child.pid, &child.leader))
		return 0;
	AUTO_VECTOR struct family found = {0};
	if (vector_append(&found.members, child))
		return error_no_memory(error);
	return adopt_newborn(tree, &found, added, error);
}

uint64_t tree_deadline(const struct tree *tree)
{
	uint64_t now = clock_now();
	if (now >= settled_at(tree))
		return CLOCK_NEVER;
	return now + MAX(POLL_INTERVAL, (now - tree->began) / POLL_DIVISOR);
}

void tree_deinit(struct tree *tree)
{
	id_map_deinit(&tree->tried);
	id_map_deinit(&tree->has_forked);
}
