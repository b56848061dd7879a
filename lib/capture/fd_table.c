#include "lib/capture/fd_table.h"

enum {
	SLOTS_MAX = 1 << 16
};

struct fd_name *fd_name_create(const struct event_wait_fd *found)
{
	size_t size = strlen(found->name) + 1;
	struct fd_name *name = malloc(sizeof(*name) + size);
	if (!name)
		return NULL;
	name->references = 1;
	name->is = *found;
	name->is.name = memcpy(name->text, found->name, size);
	return name;
}

void fd_name_assign(struct fd_name **place, struct fd_name *name)
{
	if (name)
		name->references++;
	if (*place && --(*place)->references == 0)
		free(*place);
	*place = name;
}

void fd_table_destroy(struct fd_table *table)
{
	if (!table)
		return;
	vector_for_each(slot, &table->slots)
		fd_name_release(&slot->name);
	vector_deinit(&table->slots);
	id_map_deinit(&table->by_fd);
	free(table);
}

static struct fd_slot *find_slot(const struct fd_table *table, uint32_t fd)
{
	const uint32_t *index = id_map_find(&table->by_fd, fd);
	return index ? &table->slots.items[*index] : NULL;
}

/* Gives NULL in `slot` if the table is full. Slots are never removed, so that stays so. */
static int get_slot(struct fd_table *table, uint32_t fd, struct fd_slot **slot)
{
	*slot = find_slot(table, fd);
	size_t count = table->slots.count;
	if (*slot || count == SLOTS_MAX)
		return 0;
	TRY(vector_resize(&table->slots, count + 1));
	*slot = &table->slots.items[count];
	return id_map_set(&table->by_fd, fd, (uint32_t)count);
}

static void note_change(struct fd_changes *changes, bool begins, uint64_t time,
			uint64_t traced_from)
{
	/* The end of a change that began before a gap in the records may lie in that gap. */
	if (changes->latest < traced_from)
		changes->under_way = 0;
	changes->latest = time;
	if (begins)
		changes->under_way++;
	else if (changes->under_way)
		changes->under_way--;
}

int fd_table_change(struct fd_table *table, enum fd_call_role role, uint32_t fd, bool begins,
		    uint64_t time, uint64_t traced_from)
{
	table->is_hidden |= role == FD_CALL_HIDES;
	/* Closing a descriptor takes it out of its epoll sets. */
	note_change(&table->members, begins, time, traced_from);
	if (role == FD_CALL_EDITS_EPOLL)
		return 0;
	struct fd_slot *slot = NULL;
	if (role == FD_CALL_CLOSES)
		TRY(get_slot(table, fd, &slot));
	note_change(slot ? &slot->changes : &table->all, begins, time, traced_from);
	return 0;
}

static bool is_quiet(const struct fd_changes *changes, uint64_t since, uint64_t traced_from)
{
	return changes->latest < traced_from || (changes->latest < since && !changes->under_way);
}

bool fd_table_is_steady(const struct fd_table *table, uint32_t fd, uint64_t since,
			uint64_t traced_from)
{
	const struct fd_slot *slot = find_slot(table, fd);
	return !table->is_hidden && since >= traced_from &&
	       is_quiet(&table->all, since, traced_from) &&
	       (!slot || is_quiet(&slot->changes, since, traced_from));
}

int fd_table_remember(struct fd_table *table, uint32_t fd, struct fd_name *name,
		      const struct fd_sighting *sighting)
{
	struct fd_slot *slot;
	TRY(get_slot(table, fd, &slot));
	if (!slot)
		return 0;
	fd_name_assign(&slot->name, name);
	slot->lists_members = sighting->lists_members;
	slot->seen_at = sighting->began;
	slot->fresh_until = sighting->fresh_until;
	return 0;
}

const struct fd_slot *fd_table_find(const struct fd_table *table, uint32_t fd, uint64_t entered,
				    uint64_t traced_from)
{
	const struct fd_slot *slot = find_slot(table, fd);
	if (!slot || !slot->name)
		return NULL;
	uint64_t since = MIN(entered, slot->seen_at);
	if (slot->lists_members && !is_quiet(&table->members, since, traced_from))
		return NULL;
	bool may_have_moved = slot->lists_members || slot->name->is.kind == FD_UDP;
	if (may_have_moved && table->connected_at >= since)
		return NULL;
	return fd_table_is_steady(table, fd, since, traced_from) ? slot : NULL;
}
