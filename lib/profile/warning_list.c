/* Keeps warnings printable, and keeps them and their advice from being repeated. */
#include <stdarg.h>

#include "base/text.h"
#include "profile/warnings.h"

/* Whether the sentence is about this problem, with or without advice after it. */
static bool states_problem(const char *sentence, const char *problem)
{
	size_t length = strlen(problem);
	return !strncmp(sentence, problem, length) &&
	       (!sentence[length] || sentence[length] == ';');
}

static bool ends_with(const char *sentence, const char *end)
{
	size_t length = strlen(sentence);
	return length >= strlen(end) && !strcmp(sentence + length - strlen(end), end);
}

PRINTF_LIKE(3, 0)
static int add_warning(struct profile_warnings *warnings, const char *remedy, const char *format,
		       va_list arguments)
{
	char *raw;
	if (vasprintf(&raw, format, arguments) < 0)
		return -ENOMEM;
	CLEANUP(buffer_deinit) struct buffer problem = {0}, advice = {0};
	text_add_printable(&problem, raw);
	free(raw);
	if (*remedy) {
		buffer_add_text(&advice, "; ");
		text_add_printable(&advice, remedy);
	}
	const char *text = buffer_text(&problem);
	const char *end = buffer_text(&advice);
	TRY(buffer_status(&problem));
	TRY(buffer_status(&advice));
	vector_for_each(sentence, &warnings->sentences) {
		if (states_problem(*sentence, text))
			return 0;
		if (ends_with(*sentence, end))
			end = "";
	}
	TRY(vector_reserve(&warnings->sentences, warnings->sentences.count + 1));
	char *whole;
	if (asprintf(&whole, "%s%s", text, end) < 0)
		return -ENOMEM;
	warnings->sentences.items[warnings->sentences.count++] = whole;
	return 0;
}

int profile_warnings_add(struct profile_warnings *warnings, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	int result = add_warning(warnings, "", format, arguments);
	va_end(arguments);
	return result;
}

int profile_warnings_advise(struct profile_warnings *warnings, const char *remedy,
			    const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	int result = add_warning(warnings, remedy, format, arguments);
	va_end(arguments);
	return result;
}

void profile_warnings_deinit(struct profile_warnings *warnings)
{
	vector_for_each(sentence, &warnings->sentences)
		free(*sentence);
	vector_deinit(&warnings->sentences);
}
