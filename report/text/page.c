#include "report/text/page.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>

#include "report/text/value.h"
#include "report/text/width.h"

enum {
	BAR_COLUMNS = 30
};

/* The formatted text, which the caller frees; NULL marks the page as failed. */
PRINTF_LIKE(2, 0) static char *expand(struct page *page, const char *format, va_list arguments)
{
	char *text;
	if (vasprintf(&text, format, arguments) >= 0)
		return text;
	page->text.failed = true;
	return NULL;
}

void page_paragraph(struct page *page, const char *label, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *text = expand(page, format, arguments);
	va_end(arguments);
	size_t indent = strlen(label);
	size_t room = page->width - MIN(indent, page->width / 2);
	for (const char *rest = text; rest && *rest; label = "") {
		size_t size = width_wrap(rest, room);
		page_printf(page, "%-*s%.*s\n", (int)indent, label, (int)size, rest);
		rest += size + (rest[size] == ' ');
	}
}

void page_line(struct page *page, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *text = expand(page, format, arguments);
	va_end(arguments);
	if (text)
		width_add_fitted(&page->text, text, page->clip_names ? page->width : SIZE_MAX,
				 "...");
	buffer_add_u8(&page->text, '\n');
}

static struct units_text percent_text(double percent)
{
	struct units_text result = {"<0.1%"};
	if (percent == 0 || percent >= 0.05)
		(void)snprintf(result.text, sizeof(result.text), "%.1f%%", percent);
	return result;
}

static struct units_text bar_text(double percent)
{
	struct units_text result = {0};
	memset(result.text, '#', (size_t)ceil(fmin(fmax(percent, 0), 100) * BAR_COLUMNS / 100));
	return result;
}

struct units_text page_number(const json_t *object, const char *path, enum style style)
{
	struct units_text result = {"-"};
	const json_t *value = value_at(object, path);
	if (!json_is_number(value))
		return result;
	uint64_t count = (uint64_t)json_integer_value(value);
	switch (style) {
	case STYLE_COUNT:
		return units_count(count);
	case STYLE_PERCENT:
		return percent_text(json_number_value(value));
	case STYLE_RATIO:
		(void)snprintf(result.text, sizeof(result.text), "%.2f", json_number_value(value));
		return result;
	case STYLE_BAR:
		return bar_text(json_number_value(value));
	case STYLE_DURATION:
		return count ? units_duration(count) : (struct units_text){"0"};
	case STYLE_TIME:
		(void)snprintf(result.text, sizeof(result.text), "%llu.%06llu", count / NS_PER_S,
			       count % NS_PER_S / NS_PER_US);
		return result;
	default:
		(void)snprintf(result.text, sizeof(result.text), "%" PRIu64, count);
		return result;
	}
}
