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
	page->continues |= page->text.size != 0;
	buffer_clear(&page->text);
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
	struct item_list list;
	struct report *report;
	struct page *page;
	FILE *out;
	struct error *error;
};

struct list_visit {
	const struct list_printer *printer;
	void (*visit)(void *context, json_t *item);
	void *context;
};

static int take_item(void *context, json_t *item)
{
	const struct list_visit *visit = context;
	if (!item)
		return -ENOMEM;
	visit->visit(visit->context, item);
	json_decref(item);
	return flush_page(visit->printer->page, visit->printer->out);
}

static int visit_items(const struct item_list *list, void (*visit)(void *context, json_t *item),
		       void *context)
{
	const struct list_printer *printer = (const struct list_printer *)list;
	const struct item_sink sink = {take_item, &(struct list_visit){printer, visit, context}};
	return view_chosen(printer->report)->stream.produce(printer->report, &sink, printer->error);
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
	const struct list_printer printer = {{visit_items}, report, &page, out, error};
	if (view->stream.key)
		TRY(view->stream.print(&page, result, &printer.list));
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
