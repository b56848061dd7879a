#include "report/text/width.h"

#include <ctype.h>
#include <limits.h>
#include <locale.h>
#include <wchar.h>

struct extent {
	size_t bytes;
	size_t columns;
};

static struct extent first_character(const char *text)
{
	if (isascii(*text))
		return (struct extent){1, 1};
	static locale_t utf8;
	if (!utf8)
		utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	locale_t previous = uselocale(utf8);
	wchar_t character;
	ssize_t bytes =
		(ssize_t)mbrtowc(&character, text, strnlen(text, MB_LEN_MAX), &(mbstate_t){0});
	int columns = bytes > 0 ? wcwidth(character) : -1;
	uselocale(previous);
	if (columns >= 0)
		return (struct extent){(size_t)bytes, (size_t)columns};
	/* A character that the library does not know takes one column, for its first byte. */
	return (struct extent){1, (*text & 0xc0) != 0x80};
}

/* The longest start of `text` that fits in `room` columns. */
static struct extent fit(const char *text, size_t room)
{
	struct extent taken = {0};
	while (text[taken.bytes]) {
		struct extent next = first_character(text + taken.bytes);
		if (taken.columns + next.columns > room)
			break;
		taken.bytes += next.bytes;
		taken.columns += next.columns;
	}
	return taken;
}

size_t width_of(const char *text)
{
	return fit(text, SIZE_MAX).columns;
}

size_t width_add_fitted(struct buffer *out, const char *text, size_t room, const char *ellipsis)
{
	struct extent kept = fit(text, room);
	if (text[kept.bytes])
		kept = fit(text, room - MIN(room, width_of(ellipsis)));
	else
		ellipsis = "";
	buffer_add(out, text, kept.bytes);
	buffer_add_text(out, ellipsis);
	return kept.columns + width_of(ellipsis);
}

size_t width_wrap(const char *text, size_t room)
{
	/* Any character fits in two columns, so each line makes progress. */
	size_t size = fit(text, MAX(room, 2)).bytes;
	if (!text[size])
		return size;
	const char *space = memrchr(text + 1, ' ', size);
	return space ? (size_t)(space - text) : size;
}
