/*
 * The one error convention. A function that can fail returns a negative errno and fills the
 * caller's `struct error` with a sentence: what failed, why, and the command that mends it.
 * A function that takes no `struct error` can fail only as its header says, usually with -ENOMEM.
 */
#pragma once

#include <errno.h>

#include "base/macros.h"

struct error {
	char message[1024];
};

void error_format(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* Puts "context: " before the message that is already there. */
void error_prefix(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* Like error_format, but appends ": " and the text of errno. Returns errno. */
int error_format_errno(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* Negates an errno. The result is never 0, so a static analyser can see that it is a failure. */
static inline int error_negative(int number)
{
	return number > 0 ? -number : -EIO;
}

/* Each fills `error` and evaluates to the negative errno to return. */
#define error_set(error, number, ...) (error_format(error, __VA_ARGS__), error_negative(number))
#define error_from_errno(error, ...) error_negative(error_format_errno(error, __VA_ARGS__))
#define error_no_memory(error) error_set(error, ENOMEM, "out of memory")

/* Returns the message in `error`, or the text of the errno `result` if no call has filled it in. */
const char *error_message(const struct error *error, int result);
