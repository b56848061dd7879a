#include "record/notes.h"

#include <stdarg.h>

#include "record/console.h"

enum {
	NOTE_SIZE_MAX = 1536
};

int note_announce(struct capture *capture, struct error *error, const char *format, ...)
{
	char note[NOTE_SIZE_MAX];
	va_list arguments;
	va_start(arguments, format);
	(void)vsnprintf(note, sizeof(note), format, arguments);
	va_end(arguments);
	console_say("%s", note);
	return capture_note(capture, note, error);
}

int note_announce_once(struct capture *capture, bool *announced, const char *note,
		       struct error *error)
{
	if (*announced)
		return 0;
	*announced = true;
	return note_announce(capture, error, "%s", note);
}

int notes_add(struct notes *notes, const char *format, ...)
{
	char text[NOTE_SIZE_MAX];
	va_list arguments;
	va_start(arguments, format);
	(void)vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	/* The pool gives equal texts the same pointer. */
	const char *note = string_pool_copy(&notes->strings, text);
	vector_for_each(known, &notes->texts)
		if (notes->skips_repeats && *known == note)
			return 0;
	return note ? vector_append(&notes->texts, note) : -ENOMEM;
}

int notes_announce(const struct notes *notes, struct capture *capture, struct error *error)
{
	vector_for_each(note, &notes->texts)
		TRY(note_announce(capture, error, "%s", *note));
	return 0;
}

void notes_deinit(struct notes *notes)
{
	vector_deinit(&notes->texts);
	string_pool_deinit(&notes->strings);
}
