#include "event/texts.h"

#include <stdarg.h>

int event_keep_text(struct string_pool *pool, const char **text)
{
	*text = string_pool_copy(pool, *text ? *text : "");
	return *text ? 0 : -ENOMEM;
}

int event_keep_source_texts(struct string_pool *pool, struct event_source *source)
{
	TRY(event_keep_text(pool, &source->name));
	TRY(event_keep_text(pool, &source->scale));
	return event_keep_text(pool, &source->label);
}

int event_keep_texts(struct string_pool *pool, struct event *event)
{
	switch (event->type) {
	case EVENT_INFO:
		TRY(event_keep_text(pool, &event->info.key));
		return event_keep_text(pool, &event->info.value);
	case EVENT_SOURCE:
		return event_keep_source_texts(pool, &event->source);
	case EVENT_NOTE:
		return event_keep_text(pool, &event->note.text);
	case EVENT_TALLY:
		return event_keep_text(pool, &event->tally.name);
	case EVENT_TASK:
		return event_keep_text(pool, &event->task.comm);
	default:
		return 0;
	}
}

int event_send_note(const struct event_sink *sink, struct error *error, const char *format, ...)
{
	char text[1024];
	va_list arguments;
	va_start(arguments, format);
	(void)vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	return event_send(sink, &(struct event){.type = EVENT_NOTE, .note = {text}}, error);
}
