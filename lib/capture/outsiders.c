#include "lib/capture/outsiders.h"

#include "base/units.h"
#include "proc/tasks.h"

/* We see no forks or execs outside the target, so a name is read again after this long. */
#define NAME_LIFETIME (100 * NS_PER_MS)

enum {
	OUTSIDERS_MAX = 4096
};

void outsiders_clear(struct outsiders *outsiders)
{
	id_map_clear(&outsiders->by_tid);
	outsiders->list.count = 0;
}

static struct outsider *find_outsider(struct outsiders *outsiders, uint32_t tid)
{
	const uint32_t *index = id_map_find(&outsiders->by_tid, tid);
	if (index)
		return &outsiders->list.items[*index];
	if (outsiders->list.count == OUTSIDERS_MAX)
		outsiders_clear(outsiders);
	uint32_t added = (uint32_t)outsiders->list.count;
	if (vector_append(&outsiders->list, (struct outsider){0}) < 0 ||
	    id_map_set(&outsiders->by_tid, tid, added) < 0)
		return NULL;
	return vector_last(&outsiders->list);
}

int outsiders_name(struct outsiders *outsiders, const struct capture_probe *probe,
		   struct sender *sender, const struct perf_record *record, uint32_t *tid,
		   struct error *error)
{
	if (!record->tid || record->tid == PERF_NO_TASK || !probe->read_comm)
		return 0;
	struct outsider *outsider = find_outsider(outsiders, record->tid);
	if (!outsider)
		return error_no_memory(error);
	if (!outsider->named_at || record->time > outsider->named_at + NAME_LIFETIME) {
		char comm[PROC_COMM_SIZE];
		outsider->named_at = record->time;
		outsider->has_name = probe->read_comm(probe->context, record->pid, record->tid,
						      comm, sizeof(comm));
		struct event event = {
			.type = EVENT_TASK,
			.tid = record->tid,
			.cpu = EVENT_NO_CPU,
			.time = record->time,
			.task = {.reason = TASK_OUTSIDE, .pid = record->pid, .comm = comm},
		};
		if (outsider->has_name)
			TRY(sender_send(sender, &event, error));
	}
	if (outsider->has_name)
		*tid = record->tid;
	return 0;
}
