#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void append_clause(struct error *error, const char *clause)
{
	size_t used = strlen(error->message);
	size_t room = sizeof(error->message) - used;
	if (room > 3)
		(void)snprintf(error->message + used, room, ": %.*s", (int)(room - 3), clause);
}

void error_format(struct error *error, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	(void)vsnprintf(error->message, sizeof(error->message), format, arguments);
	va_end(arguments);
}

void error_prefix(struct error *error, const char *format, ...)
{
	struct error cause = *error;
	va_list arguments;
	va_start(arguments, format);
	(void)vsnprintf(error->message, sizeof(error->message), format, arguments);
	va_end(arguments);
	append_clause(error, cause.message);
}

int error_format_errno(struct error *error, const char *format, ...)
{
	int number = errno;
	va_list arguments;
	va_start(arguments, format);
	(void)vsnprintf(error->message, sizeof(error->message), format, arguments);
	va_end(arguments);
	append_clause(error, strerror(number));
	return number;
}

const char *error_message(const struct error *error, int result)
{
	if (error->message[0])
		return error->message;
	return result == -ENOMEM ? "out of memory" : strerror(-result);
}
