#include <sys/ioctl.h>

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
	return 0;
}

static void page_deinit(struct page *page)
{
	buffer_deinit(&page->text);
}

static int write_text(struct report *report, FILE *out, struct error *error)
{
	const struct view *view = view_chosen(report);
	AUTO_VALUE json_t *result = NULL;
	TRY(view_compute(view, report, &result, error));
	CLEANUP(page_deinit)
	struct page page = {.width = page_width(out), .clip_names = report->to_terminal};
	view->print(&page, result);
	TRY(flush_page(&page, out));
	report->warnings_shown = view->prints_warnings && report->to_terminal;
	while (view->stream.key) {
		AUTO_VALUE json_t *item = NULL;
		TRY(view->stream.next(report, &item));
		if (!item)
			break;
		view->stream.print(&page, item);
		TRY(flush_page(&page, out));
	}
	return 0;
}

const struct output_format output_format_text = {
	.name = "text",
	.ending = ".txt",
	.purpose = "the view as tables (default)",
	.shows_view = true,
	.write = write_text,
};
