#include "report/views/worst_waits.h"

#include "report/views/fd_rows.h"
#include "report/views/parts.h"
#include "report/views/wait_rows.h"

enum {
	CALLERS_SHOWN = 2
};

/*
 * Describes the stack of a wait or of a waker. Text shows only the frames nearest to the site, so
 * it also gets "site_depth", which is not a part of the JSON schema.
 */
static json_t *place_of(const struct report *report, struct site_finder *finder, uint32_t stack)
{
	struct site site;
	if (site_of_stack(finder, stack, &site) < 0)
		return NULL;
	return json_pack("{so so so*}", "where", wait_rows_where_of_stack(finder, stack), "stack",
			 parts_stack(finder->profile, stack), "site_depth",
			 report->as_text ? value_count(site.in_script ? site.origin : site.depth)
					 : NULL);
}

static json_t *wait_row(const struct report *report, struct site_finder *finder,
			const struct wait *whole)
{
	const struct profile *profile = finder->profile;
	const struct sched_interval *wait = &whole->interval;
	struct site site;
	if (site_of_wait(finder, wait->state, wait->stack, &site) < 0)
		return NULL;
	json_t *waker = json_null();
	if (wait->waker.kind != SCHED_WAKER_UNSEEN && wait->state != TASK_RUNNABLE)
		waker = value_join(parts_waker(profile, &wait->waker),
				   place_of(report, finder, wait->waker.stack));
	json_t *row =
		json_pack("{so so so sb so ss ss}", "thread", parts_thread(profile, wait->thread),
			  "start_ns", parts_moment(profile, wait->start), "duration_ns",
			  value_count(wait_length(whole)), "unfinished", wait->unfinished,
			  "queued_ns", value_measured(whole->queued, whole->queued), "state",
			  task_state_name(wait->state), "cause", cause_name(site.cause));
	return value_join(value_join(row, place_of(report, finder, wait->stack)),
			  json_pack("{so so}", "waker", waker, "waited_on",
				    wait->fd ? fd_rows_describe(profile, wait->fd) : json_null()));
}

static json_t *wait_with_chain(const struct report *report, struct site_finder *finder,
			       const struct wait_chain *chain)
{
	AUTO_VALUE json_t *links = json_array();
	vector_for_each(link, &chain->links) {
		json_t *overlap = json_pack("{so}", "overlap_ns", value_count(link->overlap));
		if (value_append(links,
				 value_join(wait_row(report, finder, &link->wait), overlap)) < 0)
			return NULL;
	}
	return value_join(wait_row(report, finder, &chain->first),
			  json_pack("{so}", "chain", TAKE(links)));
}

int worst_waits_add(const struct report *report, const struct longest_waits *longest,
		    struct site_finder *finder, json_t *result)
{
	json_t *rows = value_add_array(result, "worst_waits");
	vector_for_each(chain, &longest->chains)
		TRY(value_append(rows, wait_with_chain(report, finder, chain)));
	return rows ? 0 : -ENOMEM;
}

/* Prints the site of a wait or a waker, after its nearest callers. A whole stack is too long. */
static void print_place(struct page *page, const json_t *holder)
{
	if (!value_at(holder, "where"))
		return;
	const json_t *stack = value_at(holder, "stack");
	const char *where = value_text_at(holder, "where");
	size_t depth = value_count_at(holder, "site_depth");
	CLEANUP(buffer_deinit) struct buffer callers = {0};
	for (size_t i = depth - MIN(depth, CALLERS_SHOWN); i < depth; i++)
		buffer_printf(&callers, "%s > ", parts_stack_name(stack, i));
	page_paragraph(page, "        in ", "%s%s", buffer_text(&callers), where);
	page->text.failed |= callers.failed;
}

/* Ends the line that introduces the wait, then says where it was and what ended it. */
static void print_details(struct page *page, const json_t *wait)
{
	page_printf(page, " (%s, %s)", value_text_at(wait, "state"), value_text_at(wait, "cause"));
	if (json_is_true(value_at(wait, "unfinished")))
		page_printf(page, ", still waiting when last seen");
	if (value_at(wait, "queued_ns"))
		page_printf(page, ", then queued for %s",
			    page_number(wait, "queued_ns", STYLE_DURATION).text);
	page_printf(page, "\n");
	print_place(page, wait);
	if (json_is_true(value_at(wait, "waited_on.known"))) {
		page_printf(page, "        on ");
		fd_rows_add_text(&page->text, value_at(wait, "waited_on"));
		page_printf(page, "\n");
	}
	if (!value_at(wait, "waker"))
		return;
	page_printf(page, "      woken by ");
	parts_add_thread_name(&page->text, value_at(wait, "waker"));
	page_printf(page, "\n");
	print_place(page, value_at(wait, "waker"));
}

void worst_waits_print(struct page *page, const json_t *result)
{
	const json_t *waits = value_at(result, "worst_waits");
	if (json_array_size(waits))
		page_heading(page, "Worst waits");
	for (size_t i = 0; i < json_array_size(waits); i++) {
		const json_t *wait = json_array_get(waits, i);
		page_printf(page, "%3zu. ", i + 1);
		parts_add_thread_name(&page->text, value_at(wait, "thread"));
		page_printf(page, " waited %s from %s s",
			    page_number(wait, "duration_ns", STYLE_DURATION).text,
			    page_number(wait, "start_ns", STYLE_TIME).text);
		print_details(page, wait);
		const json_t *chain = value_at(wait, "chain");
		for (size_t j = 0; j < json_array_size(chain); j++) {
			const json_t *link = json_array_get(chain, j);
			page_printf(page, "      which was itself waiting for %s of that",
				    page_number(link, "overlap_ns", STYLE_DURATION).text);
			print_details(page, link);
		}
	}
}
