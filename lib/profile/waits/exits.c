#include "lib/profile/waits/exits.h"

#include "lib/profile/sums.h"

/* The relatives whose exit may end a wait that is not expressly for one. */
static unsigned relatives_that_end(const struct site *site, bool has_wakers)
{
	/* A thread signals the others before it exits, and --wakers would have shown that. */
	unsigned signalling = has_wakers ? 0 : EXIT_OF_THREAD;
	switch (site->cause) {
	case CAUSE_PIPE:
	case CAUSE_IO:
		return EXIT_OF_CHILD | EXIT_OF_SIBLING | signalling;
	case CAUSE_POLL:
		return EXIT_OF_CHILD | signalling;
	case CAUSE_SIGNAL:
		return EXIT_OF_CHILD;
	case CAUSE_FUTEX:
		return EXIT_OF_THREAD;
	case CAUSE_CONDITION:
		return signalling;
	case CAUSE_LOCK:
		/* Some runtimes, such as Python, join a thread by taking a lock that it holds. */
		return site->guessed ? signalling : 0;
	case CAUSE_UNKNOWN:
	case CAUSE_OTHER:
		return EXIT_AWAITED_BY_CREATOR;
	default:
		return 0;
	}
}

enum exit_verdict exit_judge(const struct recording *recording, unsigned clues,
			     const struct site *site)
{
	if (site->cause == CAUSE_CHILD && (clues & (EXIT_OF_CHILD | EXIT_OF_THREAD)))
		return clues & EXIT_PROMPT ? EXIT_CERTAIN : EXIT_GUESSED;
	return (clues & EXIT_PROMPT) && (clues & relatives_that_end(site, recording->has_wakers))
		       ? EXIT_GUESSED
		       : EXIT_UNRELATED;
}

static int define_stack(struct profile *profile, enum label_marker marker, uint32_t *stack,
			struct error *error)
{
	struct stack_table *table = &profile->recording->stacks;
	uint32_t frame;
	/* The address keeps it apart from an imported function of the same name. */
	TRY(stack_table_add_frame(table, 0, MARKER_COUNT, label_of_marker(marker).name, &frame,
				  error));
	TRY(stack_table_add_stack(table, 0, frame, stack, error));
	return 0;
}

int exits_define_stacks(struct profile *profile, struct error *error)
{
	TRY(define_stack(profile, LABEL_MARKER_EXIT, &profile->exit_stacks.certain, error));
	return define_stack(profile, LABEL_MARKER_GUESSED_EXIT, &profile->exit_stacks.guessed,
			    error);
}

int exits_settle(struct site_finder *finder, uint32_t stack, struct sched_waker *waker)
{
	const struct profile *profile = finder->profile;
	struct site site;
	TRY(site_of_stack(finder, stack, &site));
	enum exit_verdict verdict = exit_judge(profile->recording, waker->exit, &site);
	if (verdict == EXIT_UNRELATED) {
		*waker = (struct sched_waker){.thread = SCHED_NO_THREAD};
		return 0;
	}
	waker->exit &= ~EXIT_PROMPT;
	waker->stack = verdict == EXIT_CERTAIN ? profile->exit_stacks.certain
					       : profile->exit_stacks.guessed;
	return 0;
}

int exits_settle_entries(struct profile *profile)
{
	if (!profile->exit_stacks.certain)
		return 0;
	CLEANUP(site_finder_deinit) struct site_finder finder = {.profile = profile};
	/* Entries that differed only in the exit that they were offered become one. */
	CLEANUP(sums_deinit) struct sums merged = {0};
	size_t kept = 0;
	vector_for_each(entry, &profile->entries) {
		/* The single waits of a timeline have no borrowed stacks to be judged by. */
		if (entry->waker.exit)
			TRY(exits_settle(&finder, entry->estimated ? 0 : entry->stack,
					 &entry->waker));
		if (entry->waker.kind == SCHED_WAKER_UNSEEN)
			entry->waker_comm = "";
		if (entry->kind == ENTRY_WAITS &&
		    (entry->waker.exit || entry->waker.kind == SCHED_WAKER_UNSEEN))
			TRY(sums_add(&merged, &(struct sum){.entry = *entry}, NULL));
		else
			profile->entries.items[kept++] = *entry;
	}
	vector_for_each(sum, &merged.all)
		profile->entries.items[kept++] = sum->entry;
	profile->entries.count = kept;
	return 0;
}
