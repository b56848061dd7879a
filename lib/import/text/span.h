/* A piece of a line, and the small steps of scanning one. A span borrows its text. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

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

static inline bool span_starts(struct span span, const char *text)
{
	return span.size >= strlen(text) && !memcmp(span.at, text, strlen(text));
}

static inline bool span_ends(struct span span, const char *text)
{
	return span.size >= strlen(text) &&
	       span_starts(span_from(span, span.size - strlen(text)), text);
}

static inline bool span_is(struct span span, const char *text)
{
	return span.size == strlen(text) && span_starts(span, text);
}

/* Each gives NULL if it is not there. */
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

/* All of it, if `mark` is not there. */
static inline struct span span_after_last(struct span span, char mark)
{
	size_t start = span.size;
	while (start && span.at[start - 1] != mark)
		start--;
	return span_from(span, start);
}

/* The takers move past what they read, and only if it is there. */
static inline bool span_take(struct span *span, const char *text)
{
	if (!span_starts(*span, text))
		return false;
	*span = span_from(*span, strlen(text));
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

/* Up to 19 digits, which always fit. */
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

/* "12" or "12.5", in billionths. Further digits are dropped. */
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
