#include "report/analysis/fd_sums.h"

#include "profile/matcher.h"

static int compare_keys(const void *first, const void *second)
{
	const struct fd_sum *a = first, *b = second;
	return a->fd != b->fd ? COMPARE(a->fd, b->fd) : strcmp(a->comm, b->comm);
}

static int compare_for_listing(const void *first, const void *second)
{
	const struct fd_sum *a = first, *b = second;
	if (a->idle != b->idle)
		return COMPARE(a->idle, b->idle);
	return a->ns != b->ns ? COMPARE(b->ns, a->ns) : compare_keys(a, b);
}

static void merge_alike(struct fd_sums *sums)
{
	vector_sort(&sums->sums, compare_keys);
	struct fd_sum *last = NULL;
	size_t kept = 0;
	vector_for_each(sum, &sums->sums) {
		if (last && !compare_keys(last, sum)) {
			last->idle &= sum->idle;
			last->ns = add_saturating(last->ns, sum->ns);
			last->count += sum->count;
		} else {
			last = &sums->sums.items[kept++];
			*last = *sum;
		}
	}
	sums->sums.count = kept;
}

int fd_sums_build(struct fd_sums *sums, const struct profile *profile)
{
	CLEANUP(profile_matcher_deinit) struct profile_matcher matcher = {0};
	TRY(profile_matcher_init(&matcher, profile));
	vector_for_each(wait, &profile->fd_waits) {
		const struct profile_thread *thread = &profile->threads.items[wait->thread];
		if (thread->unwatched ||
		    !profile_matcher_keeps(&matcher, wait->thread, wait->state, wait->stack, 0))
			continue;
		TRY(vector_append(&sums->sums, (struct fd_sum){wait->comm, wait->fd, thread->idle,
							       wait->ns, wait->count}));
		sums->total_ns = add_saturating(sums->total_ns, wait->ns);
		if (!fd_kind_is_named(
			    recording_fds_get(&profile->recording->fds, wait->fd)->is.kind))
			sums->unknown_ns = add_saturating(sums->unknown_ns, wait->ns);
	}
	merge_alike(sums);
	vector_sort(&sums->sums, compare_for_listing);
	return 0;
}
