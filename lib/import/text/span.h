/*
 * A piece of a line that borrows its text, and the steps of scanning one that base/text_line.h does
 * not have. Unlike a cursor, a span cannot fail and fits in two registers, so the parsers can try
 * one reading after another on copies of it, for every line, without going through memory.
 */
#pragma once

#include "base/text_line.h"

struct span {
	const char *at;
	size_t size;
};

static inline bool is_blank(char c)
{
	return c == ' ' || c == '\t' || c == '\r' || c == '\f';
}

static inline bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline bool is_one_of(char c, const char *set)
{
	return c && strchr(set, c);
}

/* The value of a lower-case hexadecimal digit, or -1. */
static inline int hex_digit(char c)
{
	if (is_digit(c))
		return c - '0';
	return c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

static inline struct span span_of(const char *text)
{
	return (struct span){text, strlen(text)};
}

static inline struct cursor span_cursor(struct span span)
{
	return cursor_over(span.at, span.size);
}

static inline struct span span_from(struct span span, size_t start)
{
	return (struct span){span.at + start, span.size - start};
}

static inline struct span span_before(struct span span, const char *end)
{
	return (struct span){span.at, (size_t)(end - span.at)};
}

static inline struct span span_after(struct span span, const char *start)
{
	return span_from(span, (size_t)(start - span.at));
}

static inline struct span span_trim_start(struct span span)
{
	while (span.size && is_blank(*span.at))
		span = span_from(span, 1);
	return span;
}

static inline struct span span_trim_end(struct span span)
{
	while (span.size && is_blank(span.at[span.size - 1]))
		span.size--;
	return span;
}

#define span_starts(span, text) text_line_starts_with(span_cursor(span), text)
#define span_ends(span, text) text_line_ends_with(span_cursor(span), text)
#define span_is(span, text) text_line_is(span_cursor(span), text)

static inline bool span_starts_any(struct span span, const char *const *texts, size_t count)
{
	while (count--)
		if (span_starts(span, texts[count]))
			return true;
	return false;
}

/* These return the first and the last place where `text` occurs, or NULL. */
static inline const char *span_find(struct span span, const char *text)
{
	return span.size ? memmem(span.at, span.size, text, strlen(text)) : NULL;
}

static inline const char *span_find_last(struct span span, const char *text)
{
	for (; span.size; span.size--)
		if (span_ends(span, text))
			return span.at + span.size - strlen(text);
	return NULL;
}

/* What follows the last `mark`, or the whole span if it has none. */
static inline struct span span_after_last(struct span span, char mark)
{
	size_t start = span.size;
	while (start && span.at[start - 1] != mark)
		start--;
	return span_from(span, start);
}

/* Each span_take function moves past what it reads. If it returns false, it has not moved. */
static inline bool span_take(struct span *span, const char *text)
{
	if (!span_starts(*span, text))
		return false;
	*span = span_from(*span, strlen(text));
	return true;
}

static inline bool span_take_end(struct span *span, const char *text)
{
	if (!span_ends(*span, text))
		return false;
	span->size -= strlen(text);
	return true;
}

static inline struct span span_take_word(struct span *span)
{
	struct span rest = span_trim_start(*span), word = {rest.at, 0};
	while (word.size < rest.size && !is_blank(rest.at[word.size]))
		word.size++;
	*span = span_from(rest, word.size);
	return word;
}

/* A decimal number of up to 19 digits, which always fits in 64 bits. */
static inline bool span_take_number(struct span *span, uint64_t *number)
{
	size_t digits = 0;
	uint64_t value = 0;
	for (; digits < span->size && digits < 19 && is_digit(span->at[digits]); digits++)
		value = value * 10 + (uint64_t)(span->at[digits] - '0');
	if (!digits || (digits < span->size && is_digit(span->at[digits])))
		return false;
	*span = span_from(*span, digits);
	*number = value;
	return true;
}

/* Whether the whole span is such a number. */
static inline bool span_is_number(struct span span, uint64_t *number)
{
	return span_take_number(&span, number) && !span.size;
}

/* A number such as "12" or "12.5", in billionths. Digits after the ninth decimal are dropped. */
static inline bool span_take_decimal(struct span *span, __uint128_t *billionths)
{
	uint64_t whole, scale = 1000000000;
	if (!span_take_number(span, &whole))
		return false;
	*billionths = (__uint128_t)whole * scale;
	if (span_take(span, "."))
		for (; span->size && is_digit(*span->at); *span = span_from(*span, 1))
			*billionths += (scale /= 10) * (uint64_t)(*span->at - '0');
	return true;
}
