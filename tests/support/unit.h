/* cmocka with the headers that it needs, and checks for our error convention. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "base/error.h"

#define TEST(name) static void name(void **state UNUSED)

/* Fails with the error's sentence if `call` gives a negative errno. */
#define assert_ok(call, error)                                         \
	do {                                                           \
		int result_ = (call);                                  \
		if (result_ < 0)                                       \
			fail_msg("%s", error_message(error, result_)); \
	} while (0)

#define assert_contains(text, part)                                         \
	do {                                                                \
		if (!strstr(text, part))                                    \
			fail_msg("'%s' does not contain '%s'", text, part); \
	} while (0)
