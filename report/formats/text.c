#include <sys/ioctl.h>
#include <sys/stat.h>

#include "report/formats/output_format.h"
#include "report/views/view.h"

enum {
	WIDTH_USUAL = 100,
	WIDTH_MIN = 40,
};

static size_t page_width(FILE *out)
{
	struct winsize window;
	if (ioctl(fileno(out), TIOCGWINSZ, &window) < 0 || !window.ws_col)
		return WIDTH_USUAL;
	return MAX(window.ws_col, WIDTH_MIN);
}

static int flush_page(struct page *page, FILE *out)
{
	(void)fputs(buffer_text(&page->text), out);
	TRY(buffer_status(&page->text));
	buffer_clear(&page->text);
	page->continues = true;
	return 0;
}

static void page_deinit(struct page *page)
{
	buffer_deinit(&page->text);
}

/* Where the warnings go, for a view that can print them itself. */
enum warnings_place {
	WARNINGS_IN_PAGE,
	WARNINGS_ON_STDERR,
	WARNINGS_IN_BOTH,
};

/*
 * Whoever reads both streams in one place should see each warning once. If standard error is a
 * terminal, then a pipe most likely leads to a pager on it. Scripts that join the two streams keep
 * the lines of standard error, which are not wrapped.
 */
static enum warnings_place place_warnings(const struct report *report, FILE *out)
{
	struct stat page;
	struct stat messages;
	if (report->to_terminal)
		return WARNINGS_IN_PAGE;
	if (fstat(fileno(out), &page) < 0 || fstat(STDERR_FILENO, &messages) < 0)
		return WARNINGS_IN_BOTH;
	if (page.st_dev == messages.st_dev && page.st_ino == messages.st_ino)
		return WARNINGS_ON_STDERR;
	return S_ISFIFO(page.st_mode) && isatty(STDERR_FILENO) ? WARNINGS_IN_PAGE
							       : WARNINGS_IN_BOTH;
}

struct list_printer {
	const struct view *view;
	const json_t *result;
	json_t *items;
	struct page *page;
	FILE *out;
};

static int print_items(const struct list_printer *printer)
{
	if (json_array_size(printer->items))
		printer->view->stream.print(printer->page, printer->result, printer->items);
	json_array_clear(printer->items);
	return flush_page(printer->page, printer->out);
}

static int take_item(void *context, json_t *item)
{
	const struct list_printer *printer = context;
	TRY(value_append(printer->items, item));
	return json_array_size(printer->items) < printer->view->stream.at_once
		       ? 0
		       : print_items(printer);
}

static int write_text(struct report *report, FILE *out, struct error *error)
{
	const struct view *view = view_chosen(report);
	AUTO_VALUE json_t *result = NULL;
	TRY(view_compute(view, report, &result, error));
	CLEANUP(page_deinit)
	struct page page = {.width = page_width(out), .clip_names = report->to_terminal};
	enum warnings_place place = place_warnings(report, out);
	if (place == WARNINGS_ON_STDERR)
		json_object_del(result, "warnings");
	if (!view->stream.is_first)
		view->print(&page, result);
	AUTO_VALUE json_t *items = json_array();
	struct list_printer printer = {view, result, items, &page, out};
	if (view->stream.key)
		TRY(view->stream.produce(report, &(struct item_sink){take_item, &printer}, error));
	TRY(print_items(&printer));
	if (view->stream.is_first)
		view->print(&page, result);
	TRY(flush_page(&page, out));
	report->warnings_shown = view->prints_warnings && place == WARNINGS_IN_PAGE;
	return 0;
}

const struct output_format output_format_text = {
	.name = "text",
	.ending = ".txt",
	.purpose = "the view as tables (default)",
	.shows_view = true,
	.write = write_text,
};
