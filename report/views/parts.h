/*
 * The JSON objects that several views have in their results, and the text that those are printed
 * as. A function that gives a value gives a new reference, or NULL when memory runs out.
 */
#pragma once

#include "profile/warnings.h"
#include "report/text/page.h"
#include "report/text/value.h"
#include "tree/tree.h"

/* Describes what a tree's numbers count. The three functions after it print such an object. */
json_t *parts_weight(const struct profile_tree *tree);
const char *parts_weight_title(const json_t *weight);		       /* "Running" */
void parts_add_weight_total(struct buffer *out, const json_t *weight); /* "12 samples of..." */
void parts_print_weight(struct page *page, const json_t *weight);      /* both, as a heading */

/* One of the tree's amounts in whole units, even if the tree keeps fractions. */
json_t *parts_amount(const struct profile_tree *tree, uint64_t amount);

/* What a graph calls its amounts: "samples", "us", or "units" if their meaning is unknown. */
const char *parts_unit_name(const struct profile_weights *weights);

/* `amount` of the tree's unit in nanoseconds, or null if the unit is no time. */
json_t *parts_time(const struct profile_tree *tree, uint64_t amount);

/* An array of the warnings' sentences. */
json_t *parts_warnings(const struct profile_warnings *warnings);

/* Nanoseconds since the recording began, as --time counts them. */
json_t *parts_moment(const struct profile *profile, uint64_t time);

/* Who a thread is: pid, tid and comm. */
json_t *parts_thread(const struct profile *profile, uint32_t thread);

/* What ended a wait: a thread or an interrupt. Null if that was not seen. */
json_t *parts_waker(const struct profile *profile, const struct sched_waker *waker);

/* What that is made of. A waker that is no known thread has a marker for its name, and no ids. */
const char *parts_waker_kind(const struct sched_waker *waker);
struct profile_thread parts_waker_thread(const struct profile *profile,
					 const struct sched_waker *waker);

/* Appends "worker/1234" or "[interrupt]", for an object from parts_thread() or parts_waker(). */
void parts_add_thread_name(struct buffer *out, const json_t *thread);

/* A module's build id in hexadecimal, or "". It is returned by value, for use in an expression. */
struct build_id_text {
	char text[2 * EVENT_BUILD_ID_MAX + 1];
};
struct build_id_text parts_build_id(const struct event_module *module);

/* A stack's names, outermost first; null for stack 0. */
json_t *parts_stack(const struct profile *profile, uint32_t stack);
const char *parts_stack_name(const json_t *stack, size_t depth); /* "-" for an empty name */

/* Prints the recorded command, and a line on how long and where it ran. */
void parts_print_recording(struct page *page, const json_t *result);

/* Says how many rows a list lacks, if `count_key` is more than it has. */
void parts_print_omitted(struct page *page, const json_t *result, const char *list_key,
			 const char *count_key);
void parts_print_unlisted(struct page *page, uint64_t count);
