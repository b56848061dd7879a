#include "base/shell.h"

void shell_add_word(struct buffer *out, const char *word)
{
	static const char plain[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_@%+=:,./-";
	if (*word && !word[strspn(word, plain)]) {
		buffer_add_text(out, word);
		return;
	}
	buffer_add_u8(out, '\'');
	for (; *word; word++) {
		if (*word == '\'')
			buffer_add_text(out, "'\\'");
		buffer_add_u8(out, (uint8_t)*word);
	}
	buffer_add_u8(out, '\'');
}

bool shell_next_word(const char **text, struct buffer *word)
{
	const char *at = *text + strspn(*text, " ");
	if (!*at)
		return false;
	buffer_clear(word);
	for (bool quoted = false; *at && (quoted || *at != ' '); at++) {
		if (*at == '\'') {
			quoted = !quoted;
			continue;
		}
		at += !quoted && *at == '\\' && at[1];
		buffer_add_u8(word, (uint8_t)*at);
	}
	*text = at;
	return true;
}
