#include "report/views/command_rows.h"

#include "base/shell.h"

json_t *command_rows_argv(const struct command *command)
{
	if (!command || !command->line)
		return json_null();
	AUTO_VALUE json_t *words = json_array();
	CLEANUP(buffer_deinit) struct buffer word = {0};
	for (const char *rest = command->line; shell_next_word(&rest, &word);)
		if (word.failed ||
		    value_append(words, word.size ? value_from_buffer(&word) : json_string("")) < 0)
			return NULL;
	return word.failed ? NULL : TAKE(words);
}

json_t *command_rows_short(const struct command *command)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	if (command)
		command_add_short(&text, command);
	return value_from_buffer(&text);
}

static json_t *title_text(const char *title)
{
	CLEANUP(buffer_deinit) struct buffer word = {0};
	CLEANUP(buffer_deinit) struct buffer text = {0};
	while (!word.failed && shell_next_word(&title, &word))
		buffer_printf(&text, "%s%s", text.size ? " " : "", buffer_text(&word));
	return word.failed ? NULL : value_from_buffer(&text);
}

json_t *command_rows_titles(const struct command *command)
{
	if (!command || !command->line)
		return json_null();
	AUTO_VALUE json_t *titles = json_array();
	vector_for_each(title, &command->titles)
		if (value_append(titles, title_text(*title)) < 0)
			return NULL;
	return TAKE(titles);
}
