#include "event/texts.h"

#include <stdarg.h>

int event_keep_text(struct string_pool *pool, const char **text)
{
	*text = string_pool_copy(pool, *text ? *text : "");
	return *text ? 0 : -ENOMEM;
}

int event_keep_texts(struct string_pool *pool, struct event *event)
{
	const struct record_type *type = &record_types[event->type];
	for (size_t i = 0; i < type->field_count; i++)
		if (type->fields[i].kind == FIELD_STRING)
			TRY(event_keep_text(pool,
					    (void *)((char *)event + type->fields[i].offset)));
	return 0;
}

int event_send_note(const struct event_sink *sink, struct error *error, const char *format, ...)
{
	char text[1024];
	va_list arguments;
	va_start(arguments, format);
	(void)vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	return event_send(sink, &(struct event){.type = EVENT_NOTE, .note.text = text}, error);
}
