#include "recording/fds.h"

#include "base/id_map.h"
#include "event/texts.h"

static uint64_t hash_of(const struct recording_fd *fd)
{
	const struct event_wait_fd *is = &fd->is;
	return hash_pair(hash_pair(hash_bytes(is->name, strlen(is->name)),
				   hash_bytes(is->call, strlen(is->call))),
			 hash_pair(id_map_key(is->kind, is->other_peers),
				   id_map_key(fd->peer, is->peer_pid)));
}

static uint32_t find(const struct recording_fds *fds, const struct recording_fd *fd)
{
	hash_index_for_each(probe, &fds->index, hash_of(fd)) {
		const struct recording_fd *known = &fds->all.items[probe.id];
		if (known->is.kind == fd->is.kind && known->peer == fd->peer &&
		    known->is.peer_pid == fd->is.peer_pid &&
		    known->is.other_peers == fd->is.other_peers &&
		    !strcmp(known->is.name, fd->is.name) && !strcmp(known->is.call, fd->is.call))
			return probe.id + 1;
	}
	return 0;
}

int recording_fds_add(struct recording_fds *fds, struct recording_fd fd, uint32_t *id)
{
	*id = 0;
	if (fd.is.kind == FD_NONE)
		return 0;
	fd.is.name = fd.is.name ?: "";
	fd.is.call = fd.is.call ?: "";
	*id = find(fds, &fd);
	if (!*id &&
	    (fds->all.count >= RECORDING_FDS_MAX || fds->text_size >= RECORDING_FD_TEXT_MAX)) {
		fd = (struct recording_fd){{fd.is.kind, .call = "", .name = ""}, UINT32_MAX};
		*id = find(fds, &fd);
	}
	if (*id)
		return 0;
	fds->text_size += strlen(fd.is.name) + strlen(fd.is.call);
	TRY(event_keep_text(&fds->strings, &fd.is.name));
	TRY(event_keep_text(&fds->strings, &fd.is.call));
	TRY(vector_append(&fds->all, fd));
	*id = (uint32_t)fds->all.count;
	return hash_index_add(&fds->index, hash_of(&fd), *id - 1);
}

void recording_fds_deinit(struct recording_fds *fds)
{
	vector_deinit(&fds->all);
	hash_index_deinit(&fds->index);
	string_pool_deinit(&fds->strings);
}
