#include "record/target/duplicates.h"

int duplicates_suspect(struct duplicates *duplicates, uint32_t tid)
{
	if (id_map_find(&duplicates->places, tid))
		return 0;
	TRY(vector_reserve(&duplicates->threads, duplicates->threads.count + 1));
	TRY(id_map_set(&duplicates->places, tid, (uint32_t)duplicates->threads.count));
	return vector_append(&duplicates->threads, (struct suspect_thread){.tid = tid});
}

static void forget(struct duplicates *duplicates, uint32_t place)
{
	struct suspect_thread *thread = &duplicates->threads.items[place];
	uint32_t tid = thread->tid;
	id_map_deinit(&thread->chosen);
	*thread = *vector_last(&duplicates->threads);
	duplicates->threads.count--;
	*id_map_find(&duplicates->places, thread->tid) = place;
	id_map_remove(&duplicates->places, tid);
}

int duplicates_admit(struct duplicates *duplicates, const struct perf_record *record,
		     bool *admitted)
{
	*admitted = true;
	/* A name or a mapping may come from another thread's event, and does no harm twice. */
	bool forked = record->type == PERF_RECORD_FORK, exited = record->type == PERF_RECORD_EXIT;
	if (!forked && !exited && record->type != PERF_RECORD_SAMPLE &&
	    record->type != PERF_RECORD_SWITCH)
		return 0;
	uint32_t *place =
		id_map_find(&duplicates->places, forked ? record->family.parent_tid : record->tid);
	if (!place)
		return 0;
	if (exited) { /* a duplicate exit is then of an unknown thread, which is harmless */
		forget(duplicates, *place);
		return 0;
	}
	struct id_map *chosen = &duplicates->threads.items[*place].chosen;
	uint64_t key = id_map_key(record->cpu, record->event);
	const uint32_t *id = id_map_find(chosen, key);
	*admitted = !id || *id == (uint32_t)record->stream;
	if (!id)
		TRY(id_map_set(chosen, key, (uint32_t)record->stream));
	return forked && *admitted ? duplicates_suspect(duplicates, record->tid) : 0;
}

void duplicates_deinit(struct duplicates *duplicates)
{
	vector_for_each(thread, &duplicates->threads)
		id_map_deinit(&thread->chosen);
	vector_deinit(&duplicates->threads);
	id_map_deinit(&duplicates->places);
}
