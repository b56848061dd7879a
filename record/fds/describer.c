#include "record/fds/describer.h"

#include "base/clock.h"
#include "base/id_map.h"
#include "base/units.h"

/* A pipe changes hands most when it is new, so an answer is kept for as long as it is old. */
#define FRESH_MIN (2 * NS_PER_MS)
#define FRESH_MAX NS_PER_S

static int describe_anew(struct describer *describer, const struct descriptor *descriptor,
			 struct description *description)
{
	CLEANUP(buffer_deinit) struct buffer name = {0};
	struct event_wait_fd found = {0};
	uint64_t now = clock_now();
	description->fresh_until =
		now + MIN(MAX(now - description->first_seen, FRESH_MIN), FRESH_MAX);
	if (descriptor->kind == FD_TCP || descriptor->kind == FD_UDP) {
		sockets_add_addresses(&describer->sockets, descriptor, &name);
		bool is_settled = descriptor->kind == FD_TCP && name.size;
		description->fresh_until = is_settled ? CLOCK_NEVER : now + FRESH_MAX;
	} else if (descriptor->kind == FD_UNIX) {
		uint64_t peer = sockets_add_unix_path(&describer->sockets, descriptor, &name);
		if (peer)
			TRY(peers_find(describer->capture, descriptor, peer, &found));
	} else {
		TRY(peers_find(describer->capture, descriptor, 0, &found));
	}
	description->peer_pid = found.peer_pid;
	description->other_peers = found.other_peers;
	free(description->name);
	description->name = strdup(name.size ? buffer_text(&name) : descriptor->link);
	return description->name ? buffer_status(&name) : -ENOMEM;
}

int describer_describe(struct describer *describer, const struct descriptor *descriptor,
		       struct event_wait_fd *found, uint64_t *fresh_until)
{
	static const char anonymous[] = "anon_inode:";
	uint64_t now = clock_now();
	*found = (struct event_wait_fd){.kind = descriptor->kind, .name = descriptor->link};
	*fresh_until = now + FRESH_MAX;
	if (!strncmp(found->name, anonymous, strlen(anonymous)))
		found->name += strlen(anonymous);
	if (found->kind == FD_OTHER || found->kind == FD_FILE || found->kind == FD_DEVICE)
		return 0;
	/* The inode of a FIFO that has been deleted may go to another. */
	uint64_t key = hash_pair(hash_pair(descriptor->device, descriptor->inode),
				 hash_pair(id_map_key(descriptor->pid, descriptor->can_write),
					   hash_bytes(descriptor->link, strlen(descriptor->link))));
	struct description *description = &describer->kept[key % DESCRIBER_KEPT];
	if (description->key != key || !description->name) {
		free(description->name);
		*description = (struct description){.key = key, .first_seen = now};
	}
	/* A UDP socket can be connected to another address at any time. */
	if (description->fresh_until <= now || descriptor->kind == FD_UDP)
		TRY(describe_anew(describer, descriptor, description));
	found->name = description->name;
	found->peer_pid = description->peer_pid;
	found->other_peers = description->other_peers;
	*fresh_until = MIN(*fresh_until, description->fresh_until);
	return 0;
}

void describer_deinit(struct describer *describer)
{
	buffer_deinit(&describer->sockets.text);
	for (size_t i = 0; i < DESCRIBER_KEPT; i++)
		free(describer->kept[i].name);
}
