/* Functions with their weights, as `top`, `callers` and the summary list them. */
#pragma once

#include "report/report.h"
#include "report/text/page.h"
#include "report/text/value.h"
#include "tree/functions.h"

/* Zeroed is empty. It must not move once it is filled. */
struct function_rows {
	struct profile_tree tree;
	struct function_table table;
};

/* Sums the query's stacks over all threads, and sets the result's "weight". */
int function_rows_build(struct function_rows *rows, struct report *report,
			const struct profile_query *query, json_t *result, struct error *error);
void function_rows_deinit(struct function_rows *rows);

/* Lists the functions that fit --function best, heaviest first; all for NULL. Fails if none does.
 */
int function_rows_choose(const struct function_rows *rows, const char *name,
			 struct function_list *chosen, struct error *error);

/* Which function it is: its name, those that tell it from its namesakes, its module and kind. */
json_t *function_rows_identity(const struct function_sum *sum);

/* The same, with its self and total weights. */
json_t *function_rows_row(const struct function_rows *rows, const struct function_sum *sum);

/* Sets the result's "functions" to the heaviest, and "function_count". Gives 0 or -ENOMEM. */
int function_rows_add(const struct function_rows *rows, size_t limit, json_t *result);

/* Prints the result's weight and functions. */
void function_rows_print(struct page *page, const json_t *result);
