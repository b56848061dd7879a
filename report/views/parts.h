/* Objects that several views' results share, and how they read. Makers follow report/text/value.h. */
#pragma once

#include "tree/tree.h"
#include "report/text/page.h"
#include "report/text/value.h"

/* What a tree's numbers count. */
json_t *parts_weight(const struct profile_tree *tree);
const char *parts_weight_title(const json_t *weight);		       /* "Running time" */
void parts_add_weight_total(struct buffer *out, const json_t *weight); /* "12 samples of..." */
void parts_print_weight(struct page *page, const json_t *weight);      /* both, as a heading */

/* `amount` of the tree's unit in nanoseconds, or null if the unit is no time. */
json_t *parts_time(const struct profile_tree *tree, uint64_t amount);

/* Nanoseconds since the recording began, as --time counts them. */
json_t *parts_moment(const struct profile *profile, uint64_t time);

/* Who a thread is: pid, tid and comm. */
json_t *parts_thread(const struct profile *profile, uint32_t thread);

/* What ended a wait: a thread or an interrupt. Null if that was not seen. */
json_t *parts_waker(const struct profile *profile, const struct sched_waker *waker);

/* "worker/1234", or "[interrupt]", for an object from either of those. */
void parts_add_thread_name(struct buffer *out, const json_t *thread);

/* In hexadecimal; "" if it has none. Returned by value, for use in one expression. */
struct build_id_text {
	char text[2 * EVENT_BUILD_ID_MAX + 1];
};
struct build_id_text parts_build_id(const struct event_module *module);

/* A stack's names, outermost first; null for stack 0. */
json_t *parts_stack(const struct profile *profile, uint32_t stack);

/* The command, and a line on when and where it ran. */
void parts_print_recording(struct page *page, const json_t *result);

/* Says how many rows a list lacks, if `count_key` is more than it has. */
void parts_print_omitted(struct page *page, const json_t *result, const char *list_key,
			 const char *count_key);
