#include "lib/import/text/script_line.h"

#include "event/event.h"

enum {
	/* A thread's name has at most 15 bytes, and so at most 8 words. */
	COMM_WORDS_MAX = 8,
	ADDRESS_COLUMNS = 16,
};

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

static bool read_period(struct span word, struct script_heading *heading)
{
	uint64_t period;
	if (!span_take_number(&word, &period) || word.size)
		return false;
	heading->period = period;
	return true;
}

static bool read_event(struct span word, struct script_heading *heading)
{
	struct script_heading scratch;
	bool is_record = span_starts(word, "PERF_RECORD_");
	if (!is_record && (word.size < 2 || !span_ends(word, ":") || read_time(word, &scratch)))
		return false;
	heading->event = (struct span){word.at, word.size - !is_record};
	return true;
}

/* Moves past the next word if `read` accepts it. */
static void take_field(struct span *rest, bool (*read)(struct span, struct script_heading *),
		       struct script_heading *heading)
{
	struct span after = *rest;
	if (read(span_take_word(&after), heading))
		*rest = after;
}

bool script_parse_heading(struct span line, struct script_heading *heading)
{
	line = span_trim_start(line);
	struct span rest = line;
	span_take_word(&rest);
	for (int words = 0; words < COMM_WORDS_MAX && rest.size; words++) {
		*heading = (struct script_heading){span_before(line, rest.at), .cpu = EVENT_NO_CPU,
						   .event = {"", 0}};
		if (!read_ids(span_take_word(&rest), heading))
			continue;
		struct span fields = rest;
		take_field(&fields, read_cpu, heading);
		take_field(&fields, read_time, heading);
		take_field(&fields, read_period, heading);
		take_field(&fields, read_event, heading);
		heading->rest = span_trim_start(fields);
		if (script_heading_is_certain(heading) || !fields.size)
			return true;
	}
	return false;
}

static int hex_digit(char c)
{
	if (is_digit(c))
		return c - '0';
	return c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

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

static struct span without_offset(struct span symbol)
{
	struct span start = symbol;
	while (start.size && hex_digit(start.at[start.size - 1]) >= 0)
		start.size--;
	return start.size < symbol.size && span_ends(start, "+0x")
		       ? (struct span){start.at, start.size - 3}
		       : symbol;
}

void script_split_place(struct span place, struct span *symbol, struct span *module)
{
	*symbol = place;
	*module = (struct span){"", 0};
	if (span_ends(place, ")")) {
		struct span inside = {place.at, place.size - 1};
		if (span_ends(inside, " (deleted)"))
			inside.size -= strlen(" (deleted)");
		const char *opening = span_find_last(inside, " (");
		if (opening) {
			*symbol = span_trim_end(span_before(place, opening));
			*module = span_after(inside, opening + 2);
		} else if (span_starts(place, "(/") || span_starts(place, "([")) {
			symbol->size = 0;
			*module = span_from(inside, 1);
		}
	}
	*symbol = without_offset(*symbol);
}
