#include "lib/pack/redactor.h"

#include <ctype.h>

#include "event/info.h"

/* The characters that may come just before a path in a name or a sentence. */
#define PATH_OPENERS " \t:(['\"`=@<,"
#define AFTER_FILE_NAME ": )"

/* What a text is, which decides whether a word such as "a/b" in it is a path. */
enum text_kind {
	TEXT_NAME,	  /* it is not, since Java's and Go's package names have slashes too */
	TEXT_SCRIPT_NAME, /* it is if it names a script */
	TEXT_SENTENCE,	  /* it is */
};

static bool is_among(const char *text, size_t length, const char *const *list, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (strlen(list[i]) == length && memcmp(text, list[i], length) == 0)
			return true;
	return false;
}

int redactor_learn(struct redactor *redactor, const struct event_info *info)
{
	bool is_name = strcmp(info->key, INFO_HOST) == 0 || strcmp(info->key, INFO_USER) == 0;
	const char *name = info->value;
	/* "root" identifies no one, and has to stay in the notes that advise running as root. */
	if (!is_name || !*name || strcmp(name, "root") == 0 ||
	    is_among(name, strlen(name), redactor->names.items, redactor->names.count))
		return 0;
	return vector_append(&redactor->names, name);
}

/* What follows the last slash or backslash. */
static const char *file_name(const char *path)
{
	const char *name = basename(path);
	const char *backslash = strrchr(name, '\\');
	return backslash ? backslash + 1 : name;
}

/* The dot before the ending of the file's name, which a line number may follow; or NULL. */
static const char *find_ending(const char *file)
{
	return memrchr(file, '.', strcspn(file, AFTER_FILE_NAME));
}

static bool is_script(const char *file)
{
	static const char *const endings[] = {"js", "mjs", "cjs", "jsx", "ts",	"tsx",
					      "py", "rb",  "lua", "php", "pl",	"pm",
					      "jl", "erl", "ex",  "exs", "wasm"};
	const char *dot = find_ending(file);
	return dot &&
	       is_among(dot + 1, strcspn(dot + 1, AFTER_FILE_NAME), endings, ARRAY_LENGTH(endings));
}

static bool is_kernel_setting(const char *path)
{
	return strncmp(path, "/proc/sys/", 10) == 0 || strncmp(path, "/sys/kernel/", 12) == 0;
}

/* Whether the separator follows a drive such as "C:". In Python's "py::f:/a.py", it does not. */
static bool follows_drive(const char *text, const char *separator)
{
	ptrdiff_t before = separator - text;
	if (before < 2 || separator[-1] != ':' || !isalpha((unsigned char)separator[-2]))
		return false;
	return before == 2 ||
	       (strchr(PATH_OPENERS, separator[-3]) && (separator[-3] != ':' || *separator != '/'));
}

/*
 * Whether the name after the last backslash has an ending. A space may be part of a directory's
 * name, but an opening bracket after one begins the next part of a frame's name.
 */
static bool leads_to_file(const char *path)
{
	size_t length = (size_t)((strstr(path, " (") ?: path + strlen(path)) - path);
	const char *name = (const char *)memrchr(path, '\\', length) + 1;
	return memchr(name, '.', length - (size_t)(name - path));
}

/*
 * A word that starts with "/", "~", "./" or "../" is a path in any text. PHP's namespaces have
 * backslashes, so a word with those must lead to a name with an ending.
 */
static bool starts_path(const char *start, const char *separator, enum text_kind kind)
{
	if (start == separator && *separator == '/')
		return separator[1] && separator[1] != ' ' && !is_kernel_setting(separator);
	if (start < separator &&
	    (*start == '~' || strspn(start, ".") == (size_t)(separator - start)))
		return true;
	if (*separator == '\\')
		return (start == separator && separator[1] == '\\') || *start == '%' ||
		       leads_to_file(separator);
	if (kind != TEXT_SCRIPT_NAME)
		return kind == TEXT_SENTENCE;
	return is_script(basename(separator)) || is_script(file_name(separator));
}

/*
 * A directory's name may hold spaces or any other character, so there is no telling where a path
 * ends. Everything from the start of the first path to the text's last slash is removed, or to a
 * later backslash unless that is more likely to be part of a function's name.
 */
static void add_without_directories(struct buffer *out, const char *text, enum text_kind kind)
{
	for (const char *from = text, *separator; (separator = strpbrk(from, "/\\"));) {
		const char *start = separator;
		while (start > from && !strchr(PATH_OPENERS, start[-1]))
			start--;
		bool has_drive = follows_drive(text, separator);
		if (has_drive || starts_path(start, separator, kind)) {
			buffer_add(out, text,
				   (size_t)(start - text) - (has_drive ? strlen("C:") : 0));
			const char *name = file_name(separator);
			bool is_windows = has_drive || *separator == '\\' || find_ending(name);
			text = is_windows ? name : basename(separator);
			break;
		}
		from = separator + strcspn(separator, PATH_OPENERS);
	}
	buffer_add_text(out, text);
}

static bool is_word_part(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

static void add_without_word(struct buffer *out, const char *text, const char *word)
{
	size_t length = strlen(word);
	const char *from = text;
	for (const char *at = text; (at = strstr(at, word)); at += length) {
		if ((at > text && is_word_part(at[-1])) || is_word_part(at[length]))
			continue;
		buffer_add(out, from, (size_t)(at - from));
		buffer_add_text(out, "[redacted]");
		from = at + length;
	}
	buffer_add_text(out, from);
}

static int scrub_paths(struct redactor *redactor, const char **text, enum text_kind kind)
{
	if (!*text)
		return 0;
	buffer_clear(&redactor->text);
	add_without_directories(&redactor->text, *text, kind);
	*text = buffer_text(&redactor->text);
	return buffer_status(&redactor->text);
}

static int scrub_sentence(struct redactor *redactor, const char **text)
{
	TRY(scrub_paths(redactor, text, TEXT_SENTENCE));
	vector_for_each(name, &redactor->names) {
		struct buffer result = redactor->spare;
		buffer_clear(&result);
		add_without_word(&result, *text, *name);
		redactor->spare = redactor->text;
		redactor->text = result;
		*text = buffer_text(&redactor->text);
		TRY(buffer_status(&redactor->text));
	}
	return 0;
}

/* The input that a note quotes is often a pasted shell prompt, with its user, host and command. */
static int take_note(struct redactor *redactor, struct event event, struct error *error)
{
	AUTO_FREE char *unquoted = event.note.quote_offset
					   ? strndup(event.note.text, event.note.quote_offset)
					   : strdup(event.note.text);
	if (!unquoted)
		return -ENOMEM;
	event.note = (struct event_note){.text = unquoted};
	TRY(scrub_sentence(redactor, &event.note.text));
	return event_send(redactor->next, &event, error);
}

/* A key that is not known to be harmless is dropped. */
static int take_info(struct redactor *redactor, struct event event, struct error *error)
{
	static const char *const harmless[] = {
		INFO_PRODUCER, INFO_ARCH,	 INFO_KERNEL,	    INFO_CPU_MODEL,  INFO_CPUS,
		INFO_TARGET,   INFO_CPU_FILTER,	 INFO_CLOCK_ANCHOR, INFO_CALL_GRAPH, INFO_SCHED,
		INFO_WAKERS,   INFO_EXIT_STATUS, INFO_OWN_CGROUP,
	};
	const char *key = event.info.key;
	if (strcmp(key, INFO_PROGRAM) == 0)
		event.info.value = file_name(event.info.value);
	else if (!is_among(key, strlen(key), harmless, ARRAY_LENGTH(harmless)))
		return 0;
	return event_send(redactor->next, &event, error);
}

static int scrub_module(struct redactor *redactor, struct event_module *module)
{
	if (module->id >= redactor->holds_scripts.count)
		TRY(vector_resize(&redactor->holds_scripts, module->id + 1ULL));
	redactor->holds_scripts.items[module->id] =
		module->kind == MODULE_JIT || (module->flags & MODULE_NAMES_FINAL);
	module->path = file_name(module->path);
	return 0;
}

static enum text_kind kind_of_names(const struct redactor *redactor, uint32_t module)
{
	return !module || redactor->holds_scripts.items[module] ? TEXT_SCRIPT_NAME : TEXT_NAME;
}

static int take_lines(struct redactor *redactor, struct event event, struct error *error)
{
	struct event_line levels[EVENT_LINES_MAX];
	const struct event_line *old = event.lines.levels;
	buffer_clear(&redactor->text);
	for (uint32_t i = 0; i < event.lines.count; i++) {
		add_without_directories(&redactor->text, old[i].function ? old[i].function : "",
					kind_of_names(redactor, event.lines.module));
		buffer_add_u8(&redactor->text, 0);
	}
	const char *function = buffer_text(&redactor->text);
	TRY(buffer_status(&redactor->text));
	for (uint32_t i = 0; i < event.lines.count; i++, function += strlen(function) + 1)
		levels[i] = (struct event_line){
			.function = function,
			.file = file_name(old[i].file ?: ""),
			.line = old[i].line,
			.decl_line = old[i].decl_line,
			.decl_file = old[i].decl_line ? file_name(old[i].decl_file) : NULL,
		};
	event.lines.levels = levels;
	return event_send(redactor->next, &event, error);
}

/*
 * A new type of event may hold private data, so it must not pass by default: this file fails to
 * compile until the switch below names it, whatever the warning flags.
 */
#pragma GCC diagnostic error "-Wswitch"
#pragma GCC diagnostic error "-Wswitch-enum"

int redactor_take(void *context, const struct event *event, struct error *error)
{
	struct redactor *redactor = context;
	struct event copy = *event;
	switch (event->type) {
	case EVENT_INFO:
		return take_info(redactor, copy, error);
	case EVENT_LINES:
		return take_lines(redactor, copy, error);
	case EVENT_SEGMENT:
		TRY(event_send(redactor->next, event, error));
		copy = (struct event){.type = EVENT_INFO, .info = {INFO_REDACTED, "yes"}};
		break;
	case EVENT_NOTE:
		return take_note(redactor, copy, error);
	case EVENT_MODULE:
		TRY(scrub_module(redactor, &copy.module));
		break;
	case EVENT_FRAME:
		TRY(scrub_paths(redactor, &copy.frame.name,
				kind_of_names(redactor, copy.frame.module)));
		break;
	case EVENT_SYMBOL:
		/* The other names of folded code may be of functions that never ran. */
		if (!copy.symbol.size)
			copy.symbol.name = "";
		TRY(scrub_paths(redactor, &copy.symbol.name,
				kind_of_names(redactor, copy.symbol.module)));
		break;
	case EVENT_TASK:
		TRY(scrub_paths(redactor, &copy.task.comm, TEXT_NAME));
		break;
	case EVENT_ARGV:
	case EVENT_LINE_TEXT:
	case EVENT_WAIT_FD:
		return 0;
	/* These hold only numbers, and the names of perf events and of our own tallies. */
	case EVENT_SOURCE:
	case EVENT_STACK:
	case EVENT_TALLY:
	case EVENT_EXIT:
	case EVENT_SAMPLE:
	case EVENT_SWITCH_OUT:
	case EVENT_SWITCH_IN:
	case EVENT_WAIT_STACK:
	case EVENT_WAKE:
	case EVENT_TASK_TIMES:
	case EVENT_COUNTER:
	case EVENT_LOSS:
	case EVENT_MARK:
	case EVENT_END:
	case EVENT_TYPE_COUNT:
		break;
	}
	return event_send(redactor->next, &copy, error);
}

void redactor_deinit(struct redactor *redactor)
{
	vector_deinit(&redactor->names);
	vector_deinit(&redactor->holds_scripts);
	buffer_deinit(&redactor->text);
	buffer_deinit(&redactor->spare);
}
