#include "report/text/markup.h"

#include "base/cleanup.h"
#include "base/text.h"

void markup_add_text(struct buffer *out, const char *text)
{
	static const char special[] = "&<>\"'";
	static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
	CLEANUP(buffer_deinit) struct buffer printable = {0};
	text_add_printable(&printable, text);
	for (const char *rest = buffer_text(&printable); *rest;) {
		size_t plain = strcspn(rest, special);
		buffer_add(out, rest, plain);
		rest += plain;
		if (*rest)
			buffer_add_text(out, entities[strchr(special, *rest++) - special]);
	}
	out->failed |= printable.failed;
}
