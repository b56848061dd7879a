#include "lib/import/text/script_line.h"

#include "event/event.h"

enum {
	COMM_SIZE_MAX = 15,
	COMM_WORDS_MAX = 8,
	/* The widths in which perf aligns fields. Ids had 5 columns at first, and now have 7. */
	ID_COLUMNS_MIN = 5,
	ID_COLUMNS_MAX = 7,
	COMM_COLUMNS = 16,
	CPU_COLUMNS = 3,
	PERIOD_COLUMNS = 10,
	ADDRESS_COLUMNS = 16,
	ADDRESS_DIGITS_MIN = 6,
	FLAGS_COLUMNS_MIN = 19,
};

bool script_take_address(struct span *line, uint64_t *address)
{
	struct span rest = span_trim_start(*line);
	size_t digits = 0;
	*address = 0;
	for (int digit; digits < rest.size && (digit = hex_digit(rest.at[digits])) >= 0; digits++)
		*address = *address << 4 | (uint64_t)digit;
	if (!digits || digits > 16 || (digits < rest.size && !is_blank(rest.at[digits])))
		return false;
	*line = span_trim_start(span_from(rest, digits));
	return true;
}

/* Comparing these gives all ones or all zeros in each byte. */
typedef int8_t column_bytes __attribute__((vector_size(ADDRESS_COLUMNS)));

bool script_skip_aligned_address(struct span *line)
{
	if (line->size <= ADDRESS_COLUMNS + 2 || line->at[0] != '\t' ||
	    line->at[ADDRESS_COLUMNS + 1] != ' ')
		return false;
	column_bytes text;
	memcpy(&text, line->at + 1, sizeof(text));
	column_bytes spaces = text == ' ';
	column_bytes valid =
		spaces | ((text >= '0') & (text <= '9')) | ((text >= 'a') & (text <= 'f'));
	__uint128_t padding, all;
	memcpy(&padding, &spaces, sizeof(padding));
	memcpy(&all, &valid, sizeof(all));
	/* All bytes must be valid, all spaces must be at the start, and there must be a digit. */
	if (~all || (padding & (padding + 1)) || !~padding)
		return false;
	*line = span_trim_start(span_from(*line, ADDRESS_COLUMNS + 2));
	return true;
}

bool script_starts_with_data_field(struct span line)
{
	uint64_t value;
	struct span field = {line.at, MIN(line.size, ADDRESS_COLUMNS)};
	return field.size == ADDRESS_COLUMNS && *line.at != '\t' &&
	       (line.size == ADDRESS_COLUMNS || line.at[ADDRESS_COLUMNS] == ' ') &&
	       !is_blank(field.at[ADDRESS_COLUMNS - 1]) && script_take_address(&field, &value) &&
	       !field.size;
}

/* Drops what -F +data_page_size and +code_page_size print last: "4K", "2M" or "N/A". */
static struct span without_page_sizes(struct span text)
{
	for (int sizes = 0; sizes < 2; sizes++) {
		struct span word = span_after_last(text, ' '), unit = word;
		uint64_t size;
		bool is_size = span_take_number(&unit, &size) && unit.size == 1 &&
			       is_one_of(*unit.at, "BKMG");
		if (word.size < text.size && (is_size || span_is(word, "N/A")))
			text.size -= word.size + 1;
	}
	return text;
}

/* How the fields start that may follow a frame: registers, instruction, branches and IPC. */
static const char *const trailers[] = {" ABI:", " ilen:", " insn:", " 0x", " \t IPC:"};

bool script_is_trailer(struct span line)
{
	struct span rest = without_page_sizes(line);
	uint64_t address;
	if (!rest.size || span_starts_any(line, trailers, ARRAY_LENGTH(trailers)))
		return true;
	/* +srccode, and then the branches of +brstacksym. */
	if ((line.size > 1 && *line.at == '|' && is_digit(line.at[1])) || span_find(line, "/-/-/"))
		return true;
	/* +brstackinsn has a label for each function, and a tab after each address. */
	if (*line.at == '\t')
		return span_ends(line, ":") ||
		       (line.size > ADDRESS_COLUMNS + 1 && hex_digit(line.at[1]) >= 0 &&
			line.at[ADDRESS_COLUMNS + 1] == '\t');
	/* +phys_addr is all that is left. */
	return rest.size == ADDRESS_COLUMNS && script_take_address(&rest, &address) && !rest.size;
}

/* Cuts off the fields that follow a frame on its heading's line. */
static struct span without_trailers(struct span text)
{
	for (size_t i = 0; i < ARRAY_LENGTH(trailers); i++) {
		const char *trailer = span_find(text, trailers[i]);
		text = trailer ? span_before(text, trailer) : text;
	}
	text = without_page_sizes(text);
	/* A physical address fills 16 columns, with no space before them. */
	if (text.size > ADDRESS_COLUMNS) {
		struct span last = span_from(text, text.size - ADDRESS_COLUMNS);
		uint64_t address;
		if (*last.at == ' ' && script_take_address(&last, &address) && !last.size)
			text.size -= ADDRESS_COLUMNS;
	}
	return span_trim_end(text);
}

/*
 * Finds the frame among the fields that follow the event's name. It starts at the last address that
 * perf aligned in 16 columns after a space. An earlier one is the address of the data.
 */
static struct span find_aligned_frame(struct span fields)
{
	struct span frame = {"", 0};
	if (fields.size <= ADDRESS_COLUMNS)
		return frame;
	for (struct span rest = without_trailers(fields); rest.size;) {
		const char *start = rest.at;
		struct span word = span_take_word(&rest), digits = word;
		uint64_t address;
		if (rest.size && rest.at - start > ADDRESS_COLUMNS && !is_blank(rest.at[1]) &&
		    script_take_address(&digits, &address))
			frame = (struct span){word.at, word.size + rest.size};
	}
	return frame;
}

static bool take_id(struct span *word, uint32_t *id)
{
	uint64_t number = 0;
	if (!span_take(word, "-1") && (!span_take_number(word, &number) || number > INT32_MAX))
		return false;
	*id = (uint32_t)number;
	return true;
}

static bool read_ids(struct span word, struct script_heading *heading)
{
	if (!take_id(&word, &heading->tid))
		return false;
	if (!span_take(&word, "/"))
		return !word.size;
	heading->pid = heading->tid;
	return take_id(&word, &heading->tid) && !word.size;
}

static bool read_cpu(struct span word, struct script_heading *heading)
{
	uint64_t cpu = EVENT_NO_CPU;
	if (!span_is(word, "[-01]") &&
	    !(span_take(&word, "[") && span_take_number(&word, &cpu) && span_is(word, "]")))
		return false;
	heading->cpu = (uint32_t)MIN(cpu, EVENT_NO_CPU);
	return true;
}

static bool read_time(struct span word, struct script_heading *heading)
{
	__uint128_t ns;
	if (!memchr(word.at, '.', word.size) || !span_take_decimal(&word, &ns) ||
	    !span_is(word, ":") || ns > UINT64_MAX)
		return false;
	heading->time_is_placeholder = ns > INT64_MAX;
	heading->time = heading->time_is_placeholder ? 0 : (uint64_t)ns;
	return heading->has_time = true;
}

/* The letters of -F +misc, such as "U" for user code and "Sp" for a preemption. */
static bool is_misc(struct span word)
{
	for (size_t i = 0; i < word.size; i++)
		if (!is_one_of(word.at[i], "KUHGgMESp"))
			return false;
	return word.size > 0;
}

/* The first of the two words of -F +tod: "2026-01-31 23:59:59.000001". */
static bool is_date(struct span word)
{
	return word.size == strlen("2026-01-31") && is_digit(*word.at) && word.at[4] == '-' &&
	       word.at[7] == '-';
}

static bool read_event(struct span word, struct script_heading *heading)
{
	struct script_heading scratch;
	bool is_record = span_starts(word, "PERF_RECORD_");
	if (!is_record && (word.size < 2 || !span_ends(word, ":") || read_time(word, &scratch)))
		return false;
	/* These label what follows a frame. */
	if (span_is(word, "insn:") || span_is(word, "ilen:") || span_is(word, "IPC:"))
		return false;
	heading->event = (struct span){word.at, word.size - !is_record};
	return true;
}

/* Goes through the words of a line. */
struct words {
	struct span word;
	size_t columns;	  /* of the word and its padding, less the space after the field before */
	struct span from; /* the text from that space on */
	struct span after;
};

static void next_word(struct words *words)
{
	words->from = words->after;
	words->word = span_take_word(&words->after);
	words->columns = words->from.size - words->after.size - 1;
}

/*
 * Whether the word is an address, or a number of -F data_src or weight. It may have no letter in
 * it, but is aligned further than any id or period, and no time or event follows it.
 */
static bool is_wide_number(const struct words *words)
{
	struct span word = words->word;
	uint64_t number;
	if (words->columns < ADDRESS_COLUMNS || !script_take_address(&word, &number))
		return false;
	struct span after = without_trailers(words->after);
	return !span_find(after, ": ") && !span_ends(after, ":");
}

/* The fields before the time. Returns how many there were. */
static int read_origin(struct words *words, struct script_heading *heading, size_t *id_columns)
{
	int count = 0;
	uint64_t number;
	if (!is_wide_number(words) && read_ids(words->word, heading)) {
		*id_columns = heading->pid ? ID_COLUMNS_MAX : words->columns;
		heading->has_ids = true;
		count++;
		next_word(words);
	} else {
		heading->pid = heading->tid = 0;
	}
	/* `perf script -L` prints the CPU without its brackets. */
	bool is_plain_cpu = *id_columns >= ID_COLUMNS_MIN && words->columns == CPU_COLUMNS &&
			    span_is_number(words->word, &number);
	if (is_plain_cpu)
		heading->cpu = (uint32_t)number;
	if (is_plain_cpu || read_cpu(words->word, heading)) {
		count++;
		next_word(words);
	}
	if ((count || heading->comm.size) && is_misc(words->word)) {
		count++;
		next_word(words);
	}
	if (is_date(words->word)) {
		count++;
		next_word(words);
		next_word(words);
	}
	return count;
}

/* How well the words after a thread's name fit a heading, from worst to best. */
enum fit {
	FIT_NONE,
	FIT_NAME,
	FIT_FIELDS,	 /* they have no time or event, and only wide numbers and a frame follow */
	FIT_EVENT_ALONE, /* which may as well be part of a name, as in "tmux: server" */
	FIT_EVENT,
	FIT_TIME,
};

/*
 * Whether a line that has no other heading is a whole sample. Its frame has one space where a frame
 * of a stack has a tab, or comes after the blank columns of -F flags, or after a wide number.
 */
static bool is_lone_frame(struct words words)
{
	/* A padded name has as many columns, and "dd" or "cc1" is a number too, but a short one. */
	if (words.columns == ADDRESS_COLUMNS && is_wide_number(&words) &&
	    (is_digit(*words.word.at) || words.word.size >= ADDRESS_DIGITS_MIN))
		return *words.from.at == ' ' && find_aligned_frame(words.after).size;
	return *words.from.at == ' ' && find_aligned_frame(words.from).size &&
	       (words.columns == ADDRESS_COLUMNS + 1 ||
		words.columns > FLAGS_COLUMNS_MIN + ADDRESS_COLUMNS);
}

/* Reads the fields that follow `heading->comm`. */
static enum fit read_fields(struct words words, struct script_heading *heading)
{
	size_t id_columns = 0;
	int count = read_origin(&words, heading, &id_columns);
	if (read_time(words.word, heading))
		next_word(&words);
	/* With no time, only their widths say which numbers are the id and the period. */
	bool is_untimed_id = !heading->has_time && count == 1 && id_columns;
	if (!is_wide_number(&words) && span_is_number(words.word, &heading->period)) {
		if (is_untimed_id && id_columns < ID_COLUMNS_MIN &&
		    (words.columns == ID_COLUMNS_MIN || words.columns == ID_COLUMNS_MAX))
			return FIT_NONE;
		count++;
		next_word(&words);
	} else if (is_untimed_id && id_columns == PERIOD_COLUMNS) {
		heading->period = heading->tid;
		heading->tid = 0;
	}
	if (read_event(words.word, heading))
		next_word(&words);
	heading->rest = words.from;
	if (heading->has_time)
		return FIT_TIME;
	if (heading->event.size)
		return count ? FIT_EVENT : FIT_EVENT_ALONE;
	bool has_fields = count || heading->comm.size;
	if (words.word.size) {
		bool fits = has_fields ? words.columns >= ADDRESS_COLUMNS &&
						 (is_wide_number(&words) ||
						  find_aligned_frame(words.from).size)
				       : is_lone_frame(words);
		return fits ? FIT_FIELDS : FIT_NONE;
	}
	return count ? FIT_FIELDS : heading->comm.size <= COMM_SIZE_MAX ? FIT_NAME : FIT_NONE;
}

/* A thread's name may hold spaces and numbers, so each length is tried until one fits well. */
static enum fit find_best_fit(struct span line, struct script_heading *heading)
{
	struct words words = {.after = line};
	next_word(&words);
	words.columns++; /* No field ends before the first. */
	/* These come first in the samples of a virtual machine. */
	while (span_starts(words.word, "VM:") || span_starts(words.word, "VCPU:")) {
		if (span_is(words.word, "VM:"))
			next_word(&words);
		next_word(&words);
	}
	struct span comm = {words.word.at, 0};
	enum fit best = FIT_NONE;
	for (int count = 0; count <= COMM_WORDS_MAX; count++) {
		struct script_heading tried = {comm, .cpu = EVENT_NO_CPU, .event = {"", 0}};
		/* Most words cannot start a field, and are passed over quickly. */
		char first = words.word.size ? *words.word.at : '0';
		bool may_fit = count || is_digit(first) || first == '-' || first == '[' ||
			       span_ends(words.word, ":") || words.columns >= ADDRESS_COLUMNS;
		/* Without -g, perf pads the name, so a word that ends in that column is part of it.
		 */
		may_fit &= !comm.size || *line.at != ' ' ||
			   words.after.at - line.at != COMM_COLUMNS || !is_digit(first);
		enum fit fit = may_fit ? read_fields(words, &tried) : FIT_NONE;
		if (fit > best) {
			best = fit;
			*heading = tried;
		}
		comm.size = (size_t)(words.after.at - comm.at);
		if (best == FIT_TIME || !words.word.size || (best && comm.size > COMM_SIZE_MAX))
			break;
		next_word(&words);
	}
	return best;
}

enum heading_form script_parse_heading(struct span line, struct script_heading *heading)
{
	enum fit fit = find_best_fit(line, heading);
	if (fit == FIT_NONE) {
		heading->frame = span_of("");
		return HEADING_NONE;
	}
	uint64_t address;
	heading->frame = find_aligned_frame(heading->rest);
	struct span place = heading->rest = span_trim_start(heading->rest);
	/* Pasting may have lost the alignment. */
	if (!heading->frame.size && script_take_address(&place, &address) && place.size &&
	    !is_digit(*place.at))
		heading->frame = without_trailers(heading->rest);
	int signs = (heading->comm.size > 0) + heading->has_ids + (heading->period > 0) +
		    (heading->event.size > 0);
	if ((fit == FIT_TIME && (heading->has_ids || heading->event.size)) ||
	    (fit == FIT_EVENT && signs >= 3))
		return HEADING_CERTAIN;
	return fit == FIT_NAME ? HEADING_NAME : HEADING_BARE;
}
