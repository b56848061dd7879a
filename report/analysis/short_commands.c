#include "report/analysis/short_commands.h"

#include <fnmatch.h>

#include "base/shell.h"
#include "base/text.h"
#include "base/vector.h"

enum {
	WHOLE_MAX = 48, /* bytes of a command that is shown whole */
	SHORT_MAX = 72,
	SOURCES_MAX = 2,
	OPERANDS_MAX = 3,
};

/* What a word is to its command, from least to most telling. */
enum role {
	ROLE_OPTION,
	ROLE_OPERAND,
	ROLE_OUTPUT, /* "-o" or the file after it */
	ROLE_SOURCE,
	ROLE_COUNT,
};

struct word {
	size_t start; /* in the texts */
	enum role role;
};

struct words {
	struct buffer texts; /* each ends in a NUL */
	VECTOR(struct word) all;
	size_t counts[ROLE_COUNT];
};

static void words_deinit(struct words *words)
{
	buffer_deinit(&words->texts);
	vector_deinit(&words->all);
}

static const char *word_at(const struct words *words, size_t index)
{
	return (const char *)words->texts.bytes + words->all.items[index].start;
}

static bool matches(const char *pattern, const char *text)
{
	return !fnmatch(pattern, text, FNM_EXTMATCH);
}

static bool is_source(const char *word)
{
	const char *dot = strrchr(word, '.');
	/* GCC hands assembly to `as` in a file with a random name. */
	return dot && dot != word && strlen(dot) <= strlen(".swift") &&
	       matches(".@(c|cc|cpp|cxx|c++|C|m|mm|s|S|asm|cu|rs|go|java|kt|scala|swift|zig|f|f90|F90|"
		       "hs|ml|ts|tsx|proto|y|l)",
		       dot) &&
	       fnmatch("*/cc??????.s", word, 0) != 0;
}

/* These options take the next word, which is then no operand. */
static bool takes_value(const char *option)
{
	static const char *const options[] = {
		"-I",	       "-D",	  "-L",	       "-x",	     "-MD",
		"-MMD",	       "-MF",	  "-MT",       "-MQ",	     "-include",
		"-isystem",    "-iquote", "-dumpbase", "-dumpdir",   "-main-file-name",
		"-imultiarch", "-plugin", "-cp",       "-classpath",
	};
	for (size_t i = 0; i < ARRAY_LENGTH(options); i++)
		if (!strcmp(option, options[i]))
			return true;
	return false;
}

static enum role role_of(const char *word, const char *before)
{
	if (!strcmp(word, "-o") || !strcmp(before, "-o"))
		return ROLE_OUTPUT;
	/* To the compiler proper -MD names a file, and to its driver it is only a switch. */
	if (is_source(word) && *word != '-' &&
	    (!takes_value(before) || !strcmp(before, "-MD") || !strcmp(before, "-MMD")))
		return ROLE_SOURCE;
	return *word == '-' || takes_value(before) ? ROLE_OPTION : ROLE_OPERAND;
}

/* Appends the words of `line`. The script of a shell's -c counts as more of them. */
static int split(struct words *words, const char *line, bool is_script)
{
	CLEANUP(buffer_deinit) struct buffer word = {0};
	while (shell_next_word(&line, &word)) {
		size_t count = words->all.count;
		const char *before = count ? word_at(words, count - 1) : "";
		const char *text = buffer_text(&word);
		TRY(buffer_status(&word));
		if (!is_script && count == 2 && matches("-?(e)c", before) &&
		    fnmatch("*sh", word_at(words, 0), 0) == 0) {
			TRY(split(words, text, true));
			continue;
		}
		enum role role = count ? role_of(text, before) : ROLE_OPTION;
		TRY(vector_append(&words->all, (struct word){words->texts.size, role}));
		words->counts[role]++;
		buffer_add(&words->texts, text, strlen(text) + 1);
		TRY(buffer_status(&words->texts));
	}
	return buffer_status(&word);
}

/* A title, such as "nginx: master process /usr/sbin/nginx", has no folder to leave out. */
static const char *program_of(const char *word)
{
	const char *slash = memrchr(word, '/', strcspn(word, " "));
	return slash && slash[1] ? slash + 1 : word;
}

static enum role most_telling(const struct words *words)
{
	const size_t *counts = words->counts;
	if (counts[ROLE_SOURCE] && (counts[ROLE_SOURCE] <= SOURCES_MAX || !counts[ROLE_OUTPUT]))
		return ROLE_SOURCE;
	return counts[ROLE_OUTPUT]    ? ROLE_OUTPUT
	       : counts[ROLE_OPERAND] ? ROLE_OPERAND
				      : ROLE_OPTION;
}

/* A long path keeps its end, which has the file's name. */
static void add_word(struct buffer *text, const char *word)
{
	const char *end = word;
	while (strlen(end) > WHOLE_MAX && !strchr(word, ' ') && strchr(end + 1, '/'))
		end = strchr(end + 1, '/');
	buffer_printf(text, " %s%s", end == word ? "" : "...", end);
}

static void spell(struct buffer *text, const struct words *words, bool truncated)
{
	const char *program = program_of(word_at(words, 0));
	bool is_title = fnmatch("*:", program, 0) == 0;
	bool is_whole = is_title ||
			words->texts.size - (size_t)(program - word_at(words, 0)) <= WHOLE_MAX + 1;
	enum role wanted = most_telling(words);
	size_t left = wanted == ROLE_OPERAND || wanted == ROLE_OPTION ? OPERANDS_MAX : SOURCES_MAX;
	bool skipped = false;
	buffer_add_text(text, program);
	for (size_t i = 1; i < words->all.count; i++) {
		if (!is_whole && (words->all.items[i].role != wanted || !left)) {
			skipped = true;
			continue;
		}
		buffer_add_text(text, skipped ? " ..." : "");
		add_word(text, word_at(words, i));
		skipped = false;
		left -= !is_whole;
	}
	bool has_more = wanted != ROLE_SOURCE && wanted != ROLE_OUTPUT
				? skipped
				: words->counts[wanted] > SOURCES_MAX && skipped;
	buffer_add_text(text, truncated || has_more ? " ..." : "");
}

void short_command_add(struct buffer *out, const char *line, bool truncated)
{
	CLEANUP(words_deinit) struct words words = {0};
	CLEANUP(buffer_deinit) struct buffer text = {0};
	CLEANUP(buffer_deinit) struct buffer printable = {0};
	out->failed |= split(&words, line, false) < 0;
	if (words.all.count && !out->failed)
		spell(&text, &words, truncated);
	text_add_printable(&printable, buffer_text(&text));
	size_t size = printable.size;
	if (size > SHORT_MAX) {
		/* It is valid UTF-8 by now, and is cut before the first byte of a character. */
		for (size = SHORT_MAX - strlen("..."); (printable.bytes[size] & 0xc0) == 0x80;)
			size--;
	}
	buffer_add(out, printable.bytes, size);
	buffer_add_text(out, size < printable.size ? "..." : "");
	out->failed |= text.failed || printable.failed;
}
