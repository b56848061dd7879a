#include "base/sorter.h"

#include "base/file.h"

struct sorted_run {
	uint8_t *room; /* its share of the memory, into which it is read piece by piece */
	size_t room_size;
	const uint8_t *item;
	const uint8_t *items_end;
	uint64_t unread; /* these two are offsets in the file */
	uint64_t end;
};

size_t sorter_memory = 4 << 20;

static size_t run_size(const struct sorter *sorter)
{
	return MAX(sorter->memory / sorter->item_size, 1) * sorter->item_size;
}

static void sort_held(struct sorter *sorter)
{
	if (sorter->items.size)
		qsort(sorter->items.bytes, sorter->items.size / sorter->item_size,
		      sorter->item_size, sorter->compare);
}

static int spill(struct sorter *sorter, struct error *error)
{
	if (!sorter->spilled && (sorter->fd = file_create_temporary()) < 0)
		return file_explain_temporary(sorter->fd, error);
	sort_held(sorter);
	sorter->spilled += sorter->items.size;
	int result = file_write_all(sorter->fd, sorter->items.bytes, sorter->items.size);
	buffer_clear(&sorter->items);
	return result < 0 ? file_explain_temporary(result, error) : 0;
}

int sorter_add(struct sorter *sorter, const void *item, struct error *error)
{
	if (sorter->items.size == run_size(sorter))
		TRY(spill(sorter, error));
	buffer_add(&sorter->items, item, sorter->item_size);
	sorter->count++;
	return buffer_status(&sorter->items);
}

static int refill(const struct sorter *sorter, struct sorted_run *run, struct error *error)
{
	size_t size = (size_t)MIN(run->room_size, run->end - run->unread);
	ssize_t got = pread(sorter->fd, run->room, size, (off_t)run->unread);
	if (got != (ssize_t)size)
		return file_explain_temporary(got < 0 ? -errno : -EIO, error);
	run->unread += size;
	run->item = run->room;
	run->items_end = run->room + size;
	return 0;
}

static void sift_down(struct sorter *sorter, size_t at)
{
	struct sorted_run *runs = sorter->runs.items;
	for (size_t child; (child = 2 * at + 1) < sorter->runs.count; at = child) {
		if (child + 1 < sorter->runs.count &&
		    sorter->compare(runs[child + 1].item, runs[child].item) < 0)
			child++;
		if (sorter->compare(runs[at].item, runs[child].item) <= 0)
			return;
		struct sorted_run parent = runs[at];
		runs[at] = runs[child];
		runs[child] = parent;
	}
}

static int open_runs(struct sorter *sorter, struct error *error)
{
	if (sorter->items.size)
		TRY(spill(sorter, error));
	size_t size = run_size(sorter), count = (size_t)((sorter->spilled - 1) / size + 1);
	size_t share = MAX(size / sorter->item_size / count, 1) * sorter->item_size;
	uint8_t *room = buffer_room(&sorter->items, count * share);
	if (!room)
		return -ENOMEM;
	for (uint64_t start = 0; start < sorter->spilled; start += size, room += share) {
		struct sorted_run run = {room, share, .unread = start,
					 .end = MIN(start + size, sorter->spilled)};
		TRY(refill(sorter, &run, error));
		TRY(vector_append(&sorter->runs, run));
	}
	for (size_t at = count / 2; at--;)
		sift_down(sorter, at);
	return 0;
}

int sorter_rewind(struct sorter *sorter, struct error *error)
{
	sorter->runs.count = 0;
	if (sorter->spilled)
		return open_runs(sorter, error);
	if (!sorter->count)
		return 0;
	sort_held(sorter);
	const uint8_t *items = sorter->items.bytes;
	return vector_append(&sorter->runs, (struct sorted_run){
						    .item = items,
						    .items_end = items + sorter->items.size,
					    });
}

const void *sorter_item(const struct sorter *sorter)
{
	return sorter->runs.count ? sorter->runs.items[0].item : NULL;
}

int sorter_step(struct sorter *sorter, struct error *error)
{
	struct sorted_run *run = &sorter->runs.items[0];
	run->item += sorter->item_size;
	if (run->item == run->items_end && run->unread < run->end)
		TRY(refill(sorter, run, error));
	else if (run->item == run->items_end)
		*run = sorter->runs.items[--sorter->runs.count];
	sift_down(sorter, 0);
	return 0;
}

void sorter_deinit(struct sorter *sorter)
{
	if (sorter->spilled)
		close(sorter->fd);
	buffer_deinit(&sorter->items);
	vector_deinit(&sorter->runs);
}
