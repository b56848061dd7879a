#include "lib/profile/fd_waits.h"

int profile_add_fd_wait(struct profile *profile, struct hash_index *index,
			const struct sched_interval *sleep)
{
	uint64_t ns = sleep->end - sleep->start;
	uint64_t hash = hash_pair(hash_pair(id_map_key(sleep->thread, sleep->stack),
					    id_map_key(sleep->fd, sleep->state)),
				  (uintptr_t)sleep->comm);
	hash_index_for_each(probe, index, hash) {
		struct profile_fd_wait *sum = &profile->fd_waits.items[probe.id];
		if (sum->thread == sleep->thread && sum->stack == sleep->stack &&
		    sum->fd == sleep->fd && sum->state == sleep->state &&
		    sum->comm == sleep->comm) {
			sum->count++;
			sum->ns = add_saturating(sum->ns, ns);
			return 0;
		}
	}
	TRY(vector_append(&profile->fd_waits,
			  (struct profile_fd_wait){sleep->comm, sleep->thread, sleep->stack,
						   sleep->fd, sleep->state, 1, ns,
						   sleep->end - 1}));
	return hash_index_add(index, hash, (uint32_t)profile->fd_waits.count - 1);
}
